package dataset

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/format/parquet/parquettest"
	"github.com/dovetail/dovetail/internal/value/types"
)

func TestFilesOfNoBytesArePassedOver(t *testing.T) {
	touch := func(root string, names ...string) {
		for _, name := range names {
			if err := os.WriteFile(filepath.Join(root, name), nil, 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	root := tree(t, "p=1/b")
	touch(root, "p=1/a", "p=1_$folder$", "p=2_$folder$", "p=1/_metadata")
	checkOutcome(t, root, reading{}, "id:int,p:int; 0|1")
	checkOutcome(t, root+"/*", reading{}, "id:int; 0")

	if err := os.Mkdir(filepath.Join(root, "p=x"), 0o700); err != nil {
		t.Fatal(err)
	}
	touch(root, "p=x/a")
	checkOutcome(t, root, reading{}, "id:int,p:string; 0|1")

	empty := t.TempDir()
	touch(empty, "a")
	checkOutcome(t, empty, reading{}, "[UNABLE_TO_INFER_SCHEMA]")
	checkOutcome(t, empty, reading{Schema: []types.Field{{Name: "id", Type: types.Of(types.Int)}}}, "id:int")
}

func TestSummaryFilesGiveTheSchema(t *testing.T) {
	root := tree(t, "p=1/a")
	summarize := func(name, column string) {
		chunk := func(name string) parquettest.Chunk {
			return parquettest.Chunk{Element: parquettest.Leaf(name, format.Int32, nil), Values: []any{int32(9)}}
		}
		summary := parquettest.Of(chunk("id"), chunk(column))
		summary.Edit = func(footer *format.FileMetaData) { // Its row groups are those of other files.
			footer.RowGroups[0].Columns[0].FilePath = "p=1/a"
			footer.RowGroups[0].Columns[0].MetaData.DataPageOffset = 1 << 30
		}
		summary.Write(t, filepath.Join(root, name))
	}
	summarize("_metadata", "full")
	checkOutcome(t, root, reading{}, "id:int,full:int,p:int; 0|NULL|1")
	summarize("_common_metadata", "common")
	checkOutcome(t, root, reading{}, "id:int,common:int,p:int; 0|NULL|1")
	checkOutcome(t, root, reading{MergeSchema: true}, "id:int,full:int,common:int,p:int; 0|NULL|NULL|1")
	checkOutcome(t, root+"/p=1/a", reading{}, "id:int; 0")
}
