// Package plantest runs files of queries with their plans. A slower plan gives the same rows, so only such a
// file notices one. The format is that of github.com/cockroachdb/datadriven:
//
//	# Why the plan should be so.
//	optimized
//	SELECT * FROM a JOIN b USING (k)
//	----
//	the plan
//
// The first line is a command, and may have settings for that case, as in `physical dovetail.planner=spark`.
//
//	exec        runs statements, which end with semicolons
//	bound       the plan that the binder gives, in which subqueries are joins already
//	optimized   the optimized plan
//	cost        the same, with the estimate of each node
//	physical    the first physical plan, with the reasons for its choices
//	outline     only the joins, exchanges and scans of that, for a long plan
//	run         runs the query, and shows its stages, their rows, and what changed on the way
//
// Each file has a session of its own, with a fixed budget and number of threads. Columns are numbered in the order
// that they are shown. To write or change the plans, run the test with -update, and read the difference.
package plantest

import (
	"flag"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/run/profile"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/vector"
)

var update = flag.Bool("update", false, "write the plans in the test's files")

// Run runs a file, or each file in a folder.
func Run(t *testing.T, path string) { RunWith(t, path, strings.TrimSpace) }

// RunWith is Run for files that do not spell their SQL out. The function returns it, given the text of a case.
func RunWith(t *testing.T, path string, sqlOf func(text string) string) {
	if *update {
		noError(t, flag.Set("rewrite", "true")) // as datadriven calls it
	}
	datadriven.Walk(t, path, func(t *testing.T, file string) {
		s := newSession(t)
		datadriven.RunTest(t, file, func(t *testing.T, c *datadriven.TestData) string {
			defer s.setFor(t, c.CmdArgs)()
			text := s.answer(t, c.Cmd, sqlOf(c.Input))
			return renumber(strings.ReplaceAll(text, s.warehouse, "WAREHOUSE"))
		})
	})
}

type session struct {
	*engine.Session
	warehouse string
	profile   *profile.Profile // of the last query that ran
}

func newSession(t *testing.T) *session {
	s := &session{warehouse: t.TempDir()}
	e, err := engine.New(engine.Options{
		Memory: 256 << 20, Threads: 4, Warehouse: s.warehouse, Scratch: t.TempDir(),
		Testing: engine.Testing{ValidatePlans: true},
	})
	noError(t, err)
	s.Session = e.NewSession()
	t.Cleanup(func() {
		s.Close()
		noError(t, e.Close())
	})
	noError(t, s.Set("spark.sql.session.timeZone", "UTC"))
	s.Observe(func(p *profile.Profile) { s.profile = p })
	return s
}

// setFor makes the settings of one case, and returns what resets them.
func (s *session) setFor(t *testing.T, settings []datadriven.CmdArg) (reset func()) {
	for _, setting := range settings {
		s.text(t, fmt.Sprintf("SET %s=%s", setting.Key, strings.Join(setting.Vals, ",")))
	}
	return func() {
		for _, setting := range settings {
			s.text(t, "RESET "+setting.Key)
		}
	}
}

func (s *session) answer(t *testing.T, command, sql string) string {
	switch command {
	case "exec":
		for _, statement := range syntax.Split(sql) {
			s.text(t, sql[statement.Start:statement.End])
		}
		return ""
	case "bound":
		withSchema := section(s.text(t, "EXPLAIN EXTENDED "+sql), "Analyzed Logical Plan")
		_, plan, _ := strings.Cut(withSchema, "\n")
		return plan
	case "optimized":
		return section(s.text(t, "EXPLAIN EXTENDED "+sql), "Optimized Logical Plan")
	case "cost":
		return section(s.text(t, "EXPLAIN COST "+sql), "Optimized Logical Plan")
	case "physical":
		return section(s.text(t, "EXPLAIN "+sql), "Physical Plan")
	case "outline":
		return outline(section(s.text(t, "EXPLAIN "+sql), "Physical Plan"))
	case "run":
		s.text(t, sql)
		return stages(s.profile)
	}
	t.Fatalf("there is no command %q", command)
	return ""
}

// text runs a statement, and returns the first value of its first row.
func (s *session) text(t *testing.T, sql string) (first string) {
	q, err := s.Prepare(t.Context(), sqlerr.Span{Text: sql, End: len(sql)}, engine.Params{})
	noError(t, err)
	noError(t, q.AsText().Run(t.Context(), func(batch *vector.Batch) error {
		columns, err := batch.LoadAll(nil)
		if first == "" && batch.Len > 0 && len(columns) > 0 && err == nil {
			first = columns[0].Value(0).Str
		}
		return err
	}))
	return first
}

// section returns what EXPLAIN has under a heading.
func section(text, heading string) string {
	_, text, _ = strings.Cut(text, "== "+heading+" ==\n")
	text, _, _ = strings.Cut(text, "\n\n")
	return text
}

// renumber keeps a plan's text from changing with how many ids were used up on the way to it.
func renumber(text string) string {
	numbers := map[string]int{}
	return regexp.MustCompile(`#\d+`).ReplaceAllStringFunc(text, func(id string) string {
		if numbers[id] == 0 {
			numbers[id] = len(numbers) + 1
		}
		return "#" + strconv.Itoa(numbers[id])
	})
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%.1000s", err) // A rule's panic is named first, and its long trace is of no use.
	}
}
