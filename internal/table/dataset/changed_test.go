package dataset

import (
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/base/memory"
	fileformat "github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/format/builtin"
	"github.com/dovetail/dovetail/internal/format/csv"
	"github.com/dovetail/dovetail/internal/format/parquet/parquettest"
	"github.com/dovetail/dovetail/internal/storage"
)

func TestAFileReplacedByOneOfItsSizeIsNotRead(t *testing.T) {
	text := func(before, after string) func(string, int32) {
		return func(path string, id int32) {
			if err := os.WriteFile(path, []byte(before+string('0'+id)+after), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	for name, write := range map[string]func(path string, id int32){
		"a.csv":  text("id\n", "\n"),
		"a.json": text(`{"id": `, "}\n"),
		"a.parquet": func(path string, id int32) {
			parquettest.Of(parquettest.Chunk{Element: parquettest.Leaf("id", format.Int32, nil), Values: []any{id}}).Write(t, path)
		},
	} {
		path := filepath.Join(t.TempDir(), name)
		write(path, 1)
		budget := memory.NewBudget(64 << 20)
		defer budget.Trim()
		running := NewFiles(storage.Local{})
		options := OptionsByName(builtin.Formats(), fileformat.Settings{})
		options.Budget = budget
		table, err := running.Open(t.Context(), path, options)
		if err != nil {
			t.Fatal(err)
		}
		splits, _, err := running.Splits(t.Context(), table, []int{0}, nil)
		write(path+".new", 2)
		if err := errors.Join(err, os.Rename(path+".new", path)); err != nil {
			t.Fatal(err)
		}
		// The first has the old footer, and the second is a later query of a view.
		for _, files := range []*Files{running, NewFiles(storage.Local{})} {
			var got result
			reader := files.NewReader(table, []int{0}, budget.NewAccount("the scan"), fileformat.Limits{})
			if err := reader.Read(t.Context(), splits[0], got.add); !errors.Is(err, storage.ErrChanged) {
				t.Errorf("%s: got %v, and the error %v", name, got.rows, err)
			}
			reader.Close()
		}
	}
}

// rewriteAlike does what `cp -p` does to a file of the same size, until the system's coarse clock has moved.
func rewriteAlike(t *testing.T, path string, contents []byte) {
	before, err := os.Stat(path)
	if err != nil {
		t.Fatal(err)
	}
	for {
		err := errors.Join(os.WriteFile(path, contents, 0o600), os.Chtimes(path, time.Time{}, before.ModTime()))
		after, statErr := os.Stat(path)
		if err := errors.Join(err, statErr); err != nil {
			t.Fatal(err)
		}
		if storage.VersionOf(after) != storage.VersionOf(before) {
			return
		}
	}
}

// firstValues reads a table's first column as one query would.
func firstValues(t *testing.T, files *Files, table *Table) (values []int64, err error) {
	budget := memory.NewBudget(64 << 20)
	defer budget.Trim()
	reader := files.NewReader(table, []int{0}, budget.NewAccount("the scan"), fileformat.Limits{})
	defer reader.Close()
	splits, _, err := files.Splits(t.Context(), table, []int{0}, nil)
	var got result
	for _, split := range splits {
		err = errors.Join(err, reader.Read(t.Context(), split, got.add))
	}
	for _, row := range got.rows {
		values = append(values, row[0].Int)
	}
	return values, err
}

func TestTheCtimeCountsFromAQuerysFirstRead(t *testing.T) {
	ids := func(values ...any) []byte {
		path := filepath.Join(t.TempDir(), "ids")
		chunk := parquettest.Chunk{Element: parquettest.Leaf("id", format.Int32, nil), Values: values}
		parquettest.Of(chunk).Write(t, path)
		contents, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return contents
	}
	// Stored as they are and padded by its name, the texts differ in length and their files do not.
	zipped := func(text string) []byte {
		var file bytes.Buffer
		w, _ := gzip.NewWriterLevel(&file, gzip.NoCompression)
		w.Name = strings.Repeat("n", 20-len(text))
		_, err := w.Write([]byte(text))
		if err := errors.Join(err, w.Close()); err != nil {
			t.Fatal(err)
		}
		return file.Bytes()
	}
	given := map[string]string{"detect": "true", "footer": "true"}
	withFooter, err := OptionsFor(csv.Format{}, given, fileformat.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct {
		before, after []byte
		options       *Options
	}{
		"a.parquet":  {before: ids(int32(1), int32(2)), after: ids(int32(3), int32(4))},
		"a.csv":      {before: []byte("id\n111\n"), after: []byte("id\n3\n4\n")},
		"a.csv.gz":   {before: zipped("id\n1\n"), after: zipped("id\n3\n4\n")},
		"a.json":     {before: []byte(`{"id":1111111111}`), after: []byte("{\"id\":3}\n{\"id\":4}")},
		"totals.csv": {before: []byte("id\n111\n111\n"), after: []byte("id\n3\n4\n5\n6\n"), options: &withFooter},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), name)
			if err := os.WriteFile(path, test.before, 0o600); err != nil {
				t.Fatal(err)
			}
			budget := memory.NewBudget(64 << 20)
			defer budget.Trim()
			options := OptionsByName(builtin.Formats(), fileformat.Settings{})
			if test.options != nil {
				options = *test.options
			}
			options.Budget = budget
			table, err := NewFiles(storage.Local{}).Open(t.Context(), path, options)
			if err != nil {
				t.Fatal(err)
			}

			rewriteAlike(t, path, test.after)
			query := NewFiles(storage.Local{})
			got, err := firstValues(t, query, table)
			if test.options == nil && (err != nil || !slices.Equal(got, []int64{3, 4})) {
				t.Errorf("the first read gave %v, and the error %v", got, err)
			}
			if test.options != nil && !errors.Is(err, storage.ErrChanged) {
				t.Errorf("the old end of the records gave %v, and the error %v", got, err)
			}

			rewriteAlike(t, path, test.before)
			// The query forgets its footers if the budget has no room for them.
			if err := query.access.ChargeFooters(memory.NewBudget(1).NewAccount("the footers")); err != nil {
				t.Fatal(err)
			}
			if got, err := firstValues(t, query, table); !errors.Is(err, storage.ErrChanged) {
				t.Errorf("the query's second read gave %v, and the error %v", got, err)
			}
		})
	}
}
