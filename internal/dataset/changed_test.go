package dataset

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/format/parquet"
	"github.com/dovetail/dovetail/internal/format/parquet/parquettest"
	"github.com/dovetail/dovetail/internal/memory"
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
		table, err := running.Open(t.Context(), path, Options{ByName: true, Budget: budget})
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
			reader := files.NewReader(table, []int{0}, budget.NewAccount("the scan"), parquet.Options{})
			if err := reader.Read(t.Context(), splits[0], got.add); !errors.Is(err, storage.ErrChanged) {
				t.Errorf("%s: got %v, and the error %v", name, got.rows, err)
			}
			reader.Close()
		}
	}
}
