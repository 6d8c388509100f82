// Package slt reads the files of SQL and of Spark's recorded answers that testdata holds.
//
// Records are separated by a blank line, and may begin with # comments. After its first line and
// its SQL, a record has:
//
//	statement ok                  nothing; it must succeed
//	query rowsort, query nosort   "----", "schema: name type, name type", and a line for each row
//	query error CONDITION         nothing; it must fail with this top-level condition
//	plan                          "----", a line for each join from the top, and "exchanges: N"
//
// Values are cast to STRING and separated by tabs, with NULL for null and (empty) for the empty
// string. Rows of rowsort are sorted bytewise. ${env:PWD} in SQL stands for the file's folder.
// The command in ../record writes the answers.
package slt

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
)

// A Kind is what a record checks.
type Kind string

// The kinds, as the first line spells them.
const (
	Statement Kind = "statement ok"
	RowSort   Kind = "query rowsort"
	NoSort    Kind = "query nosort"
	Error     Kind = "query error"
	Plan      Kind = "plan"
)

// A Record is one case.
type Record struct {
	Line      int // of its first line after the comments, from 1
	Kind      Kind
	Condition string // for Error
	SQL       string
	Want      []string // the lines after "----"
}

// Parse returns the records of a file that lies in folder.
func Parse(text, folder string) ([]Record, error) {
	var records []Record
	for start, block := range blocks(strings.Split(text, "\n")) {
		r, ok := parseRecord(block, start, folder)
		if !ok || !r.isAnswered() {
			return nil, fmt.Errorf("line %d: malformed or unrecorded record %q", r.Line, block[0])
		}
		records = append(records, r)
	}
	return records, nil
}

// Rewrite returns a file with each record's answer, if it has one yet, replaced by what answer gives it.
// Its comments and its SQL stay as they are.
func Rewrite(text, folder string, answer func(Record) Record) (string, error) {
	lines := strings.Split(text, "\n")
	var out []string
	done := 0
	for start, block := range blocks(lines) {
		r, ok := parseRecord(block, start, folder)
		if !ok {
			return "", fmt.Errorf("line %d: malformed record %q", r.Line, block[0])
		}
		r = answer(r)
		sql, _ := cutAnswer(block[1:])
		out = append(out, lines[done:start]...)
		out = append(out, strings.TrimSpace(string(r.Kind)+" "+r.Condition))
		out = append(out, sql...)
		if len(r.Want) > 0 {
			out = append(out, separator)
			out = append(out, r.Want...)
		}
		done = start + len(block)
	}
	return strings.Join(append(out, lines[done:]...), "\n"), nil
}

const separator = "----"

// blocks yields the lines of each record after its comments, and the index of the first.
func blocks(lines []string) iter.Seq2[int, []string] {
	return func(yield func(int, []string) bool) {
		for start := 0; start < len(lines); start++ {
			if lines[start] == "" || strings.HasPrefix(lines[start], "#") {
				continue
			}
			end := start
			for end < len(lines) && lines[end] != "" {
				end++
			}
			if !yield(start, lines[start:end]) {
				return
			}
			start = end
		}
	}
}

func cutAnswer(lines []string) (sql, answer []string) {
	if at := slices.Index(lines, separator); at >= 0 {
		return lines[:at], lines[at+1:]
	}
	return lines, nil
}

func parseRecord(block []string, start int, folder string) (_ Record, ok bool) {
	sql, want := cutAnswer(block[1:])
	r := Record{Line: start + 1, Kind: Kind(block[0]), Want: want}
	r.SQL = strings.ReplaceAll(strings.Join(sql, "\n"), "${env:PWD}", folder)
	if condition, isError := strings.CutPrefix(block[0], string(Error)+" "); isError {
		r.Kind = Error
		r.Condition = condition
	}
	return r, r.SQL != "" && slices.Contains([]Kind{Statement, RowSort, NoSort, Error, Plan}, r.Kind)
}

func (r Record) isAnswered() bool {
	switch r.Kind {
	case Statement:
		return len(r.Want) == 0
	case Error:
		return r.Condition != ""
	default:
		return len(r.Want) > 0
	}
}

// SummarizePlan reduces the text of EXPLAIN to the lines of a plan record.
func SummarizePlan(text string) []string {
	var (
		treeDrawing = regexp.MustCompile(`^[ :|+-]*(\*\(\d+\) |\* ?)?`)
		operator    = regexp.MustCompile(
			`^(BroadcastHashJoin|ShuffledHashJoin|SortMergeJoin|BroadcastNestedLoopJoin|CartesianProduct)\b`)
		joinType = regexp.MustCompile(
			`\b(Inner|Cross|LeftOuter|RightOuter|FullOuter|LeftSemi|LeftAnti|LeftSingle|ExistenceJoin)\b`)
		buildSide = regexp.MustCompile(`\bBuild(Left|Right)\b`)
		exchange  = regexp.MustCompile(`^(ReusedExchange .*)?Exchange hashpartitioning\(`)
	)
	var joins []string
	exchanges := 0
	for line := range strings.Lines(text) {
		node := treeDrawing.ReplaceAllString(line, "")
		if name := operator.FindString(node); name != "" {
			words := strings.Fields(name + " " + joinType.FindString(node) + " " + buildSide.FindString(node))
			joins = append(joins, strings.Join(words, " "))
		} else if exchange.MatchString(node) {
			exchanges++
		}
	}
	return append(joins, fmt.Sprint("exchanges: ", exchanges))
}
