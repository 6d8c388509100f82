package engine_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dovetail/dovetail/internal/slt"
	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/vector"
)

var updatePending = flag.Bool("update-pending", false, "rewrite testdata/pending.txt for the files that run")

const pendingHeader = `# Cases that wait for a feature, by file and line. Each must fail with an error, never with
# wrong rows, and one that passes fails the test. To rewrite the list:
#   go test ./internal/engine -run TestConformance -update-pending
`

// caseTimeout turns a hang into a failure that names its case.
const caseTimeout = 2 * time.Minute

// A suite is every .slt file under testdata, by its path from there.
type suite struct {
	root    string
	files   map[string][]slt.Record
	pending slt.Pending
}

func TestConformance(t *testing.T) {
	s := loadSuite(t)
	maps.DeleteFunc(s.pending, func(c slt.Case, _ string) bool {
		stale := !slices.ContainsFunc(s.files[c.File], func(r slt.Record) bool { return r.Line == c.Line })
		if stale && !*updatePending {
			t.Errorf("pending.txt lists %s, which is no case", c)
		}
		return stale
	})
	for i, mode := range modes {
		t.Run(mode.name, func(t *testing.T) { s.runMode(t, mode, i == 0) })
	}
	if *updatePending {
		noError(t, os.WriteFile(filepath.Join(s.root, "pending.txt"), []byte(pendingHeader+s.pending.String()), 0o644))
	}
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func loadSuite(t *testing.T) *suite {
	root, err := filepath.Abs("../../testdata")
	noError(t, err)
	s := &suite{root: root, files: map[string][]slt.Record{}}
	list, err := os.ReadFile(filepath.Join(root, "pending.txt"))
	noError(t, err)
	s.pending, err = slt.ParsePending(string(list))
	noError(t, err)
	noError(t, fs.WalkDir(os.DirFS(root), ".", func(file string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(file) != ".slt" {
			return err
		}
		text, err := os.ReadFile(filepath.Join(root, file))
		if err == nil {
			s.files[file], err = slt.Parse(string(text), s.folder(file))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		return nil
	}))
	return s
}

func (s *suite) folder(file string) string { return filepath.Dir(filepath.Join(s.root, file)) }

func (s *suite) runMode(t *testing.T, m mode, unforced bool) {
	if m.long && testing.Short() {
		t.Skip("a long mode")
	}
	seen, left := facts{}, len(s.files)
	for _, file := range slices.Sorted(maps.Keys(s.files)) {
		t.Run(file, func(t *testing.T) {
			if left--; m.takes(file, s.files[file]) {
				s.runFile(t, file, m, unforced, seen)
			}
		})
	}
	if left == 0 { // Or else -run has picked some files.
		m.check(t, seen)
	}
}

func (s *suite) runFile(t *testing.T, file string, m mode, unforced bool, seen facts) {
	t.Chdir(s.folder(file))
	t.Setenv("TZ", "UTC")
	run := fileRun{client: m.connect(t), seen: seen}
	// A few cases record what Spark does to a join key that an implicit cast damages.
	run.set("dovetail.join.allowLossyKeyCast=true")
	for _, record := range s.files[file] {
		if record.Kind == slt.Plan && !unforced {
			continue
		}
		c := slt.Case{File: file, Line: record.Line}
		v := run.judge(t.Context(), record)
		if *updatePending && unforced {
			if s.pending[c] = v.waitsFor; v.waitsFor == "" {
				delete(s.pending, c)
			}
		}
		switch _, listed := s.pending[c]; {
		case v.problem == "" && listed:
			t.Errorf("%s passes; take it off the list with -update-pending", c)
		case v.problem != "" && (!listed || v.waitsFor == ""):
			t.Errorf("%s: %s\n%s", c, v.problem, record.SQL)
		}
		run.checkIdle(c.String())
	}
}

// A verdict is how a case went. The zero verdict is a pass.
type verdict struct {
	problem  string
	waitsFor string // the missing feature that explains the problem; "" for a bug, which cannot be pending
}

// A fileRun is a session on its way through a file.
type fileRun struct {
	*client
	seen facts
	// What the last failed statement of each sort waits for. One that would only have added a name
	// explains later errors. Any other leaves a state unlike Spark's, and so explains wrong rows too.
	missingName, divergedState string
}

func (f *fileRun) judge(ctx context.Context, r slt.Record) verdict {
	ctx, cancel := context.WithTimeout(ctx, caseTimeout)
	defer cancel()
	got, err := f.answer(ctx, r)
	switch {
	case r.Kind == slt.Error && err != nil && sqlerr.Class(err) == r.Condition:
		return verdict{}
	case err != nil:
		v := verdict{"got the error " + err.Error(), f.explain(err)}
		if r.Kind == slt.Statement {
			f.noteFailed(r.SQL, v.waitsFor)
		}
		return v
	case r.Kind == slt.Error:
		return verdict{"succeeded, and should fail with " + r.Condition, f.divergedState}
	case r.Kind == slt.Statement || slices.Equal(got, r.Want):
		return verdict{}
	case r.Kind == slt.Plan:
		return verdict{difference(got, r.Want), "Spark's choice of join strategy"}
	}
	return verdict{difference(got, r.Want), f.divergedState}
}

func (f *fileRun) noteFailed(sql, waitsFor string) {
	if regexp.MustCompile(`(?i)^CREATE (TEMP|TABLE|VIEW)`).MatchString(sql) {
		f.missingName = waitsFor
	} else {
		f.divergedState = waitsFor
	}
}

// explain returns the missing feature behind an error, or "" if the error is a bug.
func (f *fileRun) explain(err error) string {
	e, ok := errors.AsType[*sqlerr.Error](err)
	if !ok {
		return ""
	}
	if _, feature, ok := strings.Cut(e.Message, "dovetail does not support "); ok {
		return feature[:strings.IndexAny(feature+";", ";\n")]
	}
	if sqlerr.Class(err) == "TABLE_OR_VIEW_NOT_FOUND" && f.missingName != "" {
		return f.missingName
	}
	return f.divergedState
}

// answer runs a record, and returns the lines that would follow its "----".
func (f *fileRun) answer(ctx context.Context, r slt.Record) ([]string, error) {
	if r.Kind == slt.Plan {
		return f.plan(ctx, r.SQL)
	}
	lines, err := f.query(ctx, r.SQL)
	if err == nil && r.Kind == slt.RowSort {
		slices.Sort(lines[1:])
	}
	return lines, err
}

func (f *fileRun) plan(ctx context.Context, sql string) (summary []string, err error) {
	for key, value := range map[string]string{"spark.sql.adaptive.enabled": "false", "dovetail.planner": "spark"} {
		if err := f.session.Set(key, value); err != nil {
			return nil, err
		}
		defer func() {
			_, resetErr := f.query(ctx, "RESET "+key)
			err = errors.Join(err, resetErr)
		}()
	}
	lines, err := f.query(ctx, "EXPLAIN "+sql)
	return slt.SummarizePlan(strings.Join(lines, "\n")), err
}

// query returns the schema line and the rows.
func (f *fileRun) query(ctx context.Context, sql string) ([]string, error) {
	q, err := f.prepare(ctx, sql)
	if err != nil {
		return nil, err
	}
	var columns []string
	for _, field := range q.Fields() {
		columns = append(columns, field.Name+" "+field.Type.String())
	}
	lines := []string{"schema: " + strings.Join(columns, ", ")}
	err = q.AsText().Run(ctx, func(b *vector.Batch) error {
		f.seen[longBatches] = f.seen[longBatches] || b.Len > tinyBatchRows
		vectors, err := b.LoadAll(nil)
		for row := 0; row < b.Len && err == nil; row++ {
			lines = append(lines, rowLine(vectors, row))
		}
		return err
	})
	if p := q.Profile(); p != nil {
		f.seen.addPlan(p.Plan)
		checkReasons(f.t, p)
	}
	return lines, err
}

func rowLine(vectors []*vector.Vector, row int) string {
	cells := make([]string, len(vectors))
	for i, v := range vectors {
		switch value := v.Value(row); {
		case value.Null:
			cells[i] = "NULL"
		case value.Str == "":
			cells[i] = "(empty)"
		default:
			cells[i] = value.Str
		}
	}
	return strings.Join(cells, "\t")
}

// difference shows a few lines of each answer, from the first that differs.
func difference(got, want []string) string {
	const shown = 4
	same := 0
	for same < min(len(got), len(want)) && got[same] == want[same] {
		same++
	}
	return fmt.Sprintf("got %d lines and want %d; from line %d:\n   got %q\n  want %q", len(got), len(want), same+1,
		got[same:min(len(got), same+shown)], want[same:min(len(want), same+shown)])
}
