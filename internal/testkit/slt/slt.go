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
package slt

import (
	"fmt"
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
	lines := append(strings.Split(text, "\n"), "")
	for i := 0; i < len(lines); i++ {
		if lines[i] == "" || strings.HasPrefix(lines[i], "#") {
			continue
		}
		block := lines[i : i+slices.Index(lines[i:], "")]
		record, ok := parseRecord(block)
		if !ok {
			return nil, fmt.Errorf("line %d: malformed or unrecorded record %q", i+1, block[0])
		}
		record.Line, record.SQL = i+1, strings.ReplaceAll(record.SQL, "${env:PWD}", folder)
		records = append(records, record)
		i += len(block)
	}
	return records, nil
}

func parseRecord(block []string) (Record, bool) {
	r, sql := Record{Kind: Kind(block[0])}, block[1:]
	if cut := slices.Index(sql, "----"); cut >= 0 {
		sql, r.Want = sql[:cut], sql[cut+1:]
	}
	r.SQL = strings.Join(sql, "\n")
	if condition, ok := strings.CutPrefix(block[0], string(Error)+" "); ok {
		r.Kind, r.Condition = Error, condition
	}
	switch r.Kind {
	case Statement:
		return r, r.SQL != "" && len(r.Want) == 0
	case Error:
		return r, r.SQL != "" && r.Condition != ""
	case RowSort, NoSort, Plan:
		return r, r.SQL != "" && len(r.Want) > 0
	}
	return r, false
}

// SummarizePlan reduces the text of EXPLAIN to the lines of a plan record.
func SummarizePlan(text string) []string {
	var (
		treeDrawing = regexp.MustCompile(`^[ :|+-]*(\*\(\d+\) |\* ?)?`)
		operator    = regexp.MustCompile(`^(BroadcastHashJoin|ShuffledHashJoin|SortMergeJoin|BroadcastNestedLoopJoin|CartesianProduct)\b`)
		joinType    = regexp.MustCompile(`\b(Inner|Cross|LeftOuter|RightOuter|FullOuter|LeftSemi|LeftAnti|LeftSingle|ExistenceJoin)\b`)
		buildSide   = regexp.MustCompile(`\bBuild(Left|Right)\b`)
		exchange    = regexp.MustCompile(`^(ReusedExchange .*)?Exchange hashpartitioning\(`)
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
