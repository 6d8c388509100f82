package engine_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/testkit/slt"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// caseTimeout turns a hang into a failure that names its case.
const caseTimeout = 2 * time.Minute

// A suite is every .slt file under testdata, by its path from there.
type suite struct {
	root  string
	files map[string][]slt.Record
}

func TestConformance(t *testing.T) {
	s := loadSuite(t)
	for i, mode := range modes {
		t.Run(mode.name, func(t *testing.T) { s.runMode(t, mode, i == 0) })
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
			left--
			if m.takes(file, s.files[file]) {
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
		place := fmt.Sprintf("%s:%d", file, record.Line)
		if problem := run.judge(t.Context(), record); problem != "" {
			t.Errorf("%s: %s\n%s", place, problem, record.SQL)
		}
		run.checkIdle(place)
	}
}

// A fileRun is a session on its way through a file.
type fileRun struct {
	*client
	seen facts
}

// judge returns what is wrong with the answer to a record, if anything is.
func (f *fileRun) judge(ctx context.Context, r slt.Record) string {
	ctx, cancel := context.WithTimeout(ctx, caseTimeout)
	defer cancel()
	got, err := f.answer(ctx, r)
	switch {
	case r.Kind == slt.Error && err != nil && sqlerr.Class(err) == r.Condition:
		return ""
	case err != nil:
		return "got the error " + err.Error()
	case r.Kind == slt.Error:
		return "succeeded, and should fail with " + r.Condition
	case r.Kind == slt.Statement || slices.Equal(got, r.Want):
		return ""
	}
	return difference(got, r.Want)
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
