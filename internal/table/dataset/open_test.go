package dataset

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dovetail/dovetail/internal/value/types"
)

func TestPathsAndLayouts(t *testing.T) {
	for _, c := range []struct{ files, path, want string }{
		{"b a", "", "id:int; 1; 0"},
		{"a b", "b", "id:int; 1"},
		{"a _SUCCESS .a.crc _temporary/b c._COPYING_", "", "id:int; 0"},
		{"a _SUCCESS _temporary/b", "*", "id:int; 0"},
		{"_p=1/a", "", "id:int,_p:int; 0|1"},
		{"a1 a2 b1 c1", "{a,b}1", "id:int; 0; 2"},
		{"x/a y/z/b y/c", "{x,y/{z,none}}", "id:int; 0; 1"},
		{"a1 a2 a3", "a[!2]", "id:int; 0; 2"},
		{"a1 a2", "{a1,a?}", "id:int; 0; 1"},
		{"x/a y/b c", "*/?", "id:int; 0; 1"},
		{"a[1]/b", "a[1]", "id:int; 0"},
		{"a", "b", "[PATH_NOT_FOUND]"},
		{"a", "a/b", "[PATH_NOT_FOUND]"},
		{"a", "b*", "[PATH_NOT_FOUND]"},
		{"a", "[a", "[not a valid glob]"},
		{"a", strings.Repeat("{a,b}", 40), "[past the limit]"},
		{"_SUCCESS", "", "[UNABLE_TO_INFER_SCHEMA]"},
		{"x/a y/b", "", "[UNABLE_TO_INFER_SCHEMA]"},
		{"a x/b", "", "[CONFLICTING_DIRECTORY_STRUCTURES]"},
		{"a p=1/b", "", "[CONFLICTING_DIRECTORY_STRUCTURES]"},
		{"x/p=1/a y/p=2/a", "", "[CONFLICTING_DIRECTORY_STRUCTURES]"},
		{"p=1/a q=1/a", "", "[CONFLICTING_PARTITION_COLUMN_NAMES]"},
		{"p=1/a p=2/q=1/a", "", "[CONFLICTING_PARTITION_COLUMN_NAMES]"},
		{"p=1/p=2/a", "", "[COLUMN_ALREADY_EXISTS]"},
		{"p=/a", "", "[lacks a name or a value]"},
		{"p=1/x/a p=2/a", "", "id:int,p:int; 0|1; 1|2"},
		{"x/p=1/a x/p=2/a", "", "id:int,p:int; 0|1; 1|2"},
		{"p=1/q=2/a p=3/q=4/a", "p=3", "id:int,q:int; 1|4"},
		{"ID=x/a", "", "ID:string; x"},
		{"a _delta_log/0.json", "", "[Delta Lake]"},
		{"t/p=1/a t/_delta_log/0.json", "t/p=1/a", "[Delta Lake]"},
		{"t/a t/_delta_log/0.json", "*/a", "[Delta Lake]"},
		{"p=1/a .hoodie/x", "p=1", "[Hudi]"},
		{"data/a metadata/v1.metadata.json", "data", "[Iceberg]"},
		{"a _spark_metadata/0", "", "[Structured Streaming]"},
		{"data/a metadata/notes", "data", "id:int; 0"},
	} {
		checkOutcome(t, tree(t, strings.Fields(c.files)...)+"/"+c.path, reading{}, c.want)
	}
}

func TestSchemes(t *testing.T) {
	root := tree(t, "a")
	for path, want := range map[string]string{
		"file:" + root: "id:int; 0", "file://" + root: "id:int; 0", "file://elsewhere" + root: "[another host]",
		"gs://bucket/a": "[gs://]", "": "[PATH_NOT_FOUND]",
	} {
		checkOutcome(t, path, reading{}, want)
	}
}

func TestBadFilesAreNamed(t *testing.T) {
	for want, spoil := range map[string]func(path string) error{
		"[/b: 1 bytes are too few]": func(path string) error { return os.WriteFile(path, []byte{0}, 0o600) },
		"[FILE_NOT_EXIST]":          func(path string) error { return os.Symlink("gone", path) },
		"[symbolic links]":          func(path string) error { return os.Symlink(".", path) },
	} {
		root := tree(t, "a")
		if err := spoil(filepath.Join(root, "b")); err != nil {
			t.Fatal(err)
		}
		checkOutcome(t, root, reading{}, want)
	}
}

// The types and values are those that Spark 4.1.2 gave for the same folders.
func TestPartitionTypesAreInferred(t *testing.T) {
	for values, want := range map[string]string{
		nullPartition:                        "void; 0|NULL",
		"+2,01":                              "int; 0|2; 1|1",
		"1,3000000000":                       "bigint; 0|1; 1|3000000000",
		"1.5,1":                              "double; 0|1.5; 1|1",
		"1.5,3000000000":                     "string; 0|1.5; 1|3000000000",
		"1e3":                                "decimal(4,0); 0|1000",
		"1.":                                 "decimal(1,0); 0|1",
		"1,99999999999999999999":             "decimal(20,0); 0|1; 1|99999999999999999999",
		"1d,2f":                              "double; 0|1; 1|2",
		"NaN":                                "double; 0|NaN",
		"inf":                                "string; 0|inf",
		"2024-01-01 10%3A00%3A00,2024-01-01": "timestamp; 0|2024-01-01 10:00:00; 1|2024-01-01 00:00:00",
		"2024-01-01 10%3A00%3A00.5":          "timestamp; 0|2024-01-01 10:00:00.5",
		"2024-01-01 10%3A00%3A00.55":         "string; 0|2024-01-01 10:00:00.55",
		"2024-1-1":                           "string; 0|2024-1-1",
		"2024-02-30":                         "string; 0|2024-02-30",
		"1,2024-01-01":                       "string; 0|1; 1|2024-01-01",
		"true":                               "string; 0|true",
		"%31":                                "string; 0|1",
	} {
		var files []string
		for value := range strings.SplitSeq(values, ",") {
			files = append(files, "p="+value+"/a")
		}
		checkOutcome(t, tree(t, files...), reading{}, "id:int,p:"+want)
	}
}

func TestPartitionTypesAreDeclared(t *testing.T) {
	for _, c := range []struct {
		value string
		as    types.Type
		want  string
	}{
		{"01", types.Of(types.String), "id:int,P:string; 0|01"},
		{"5%", types.Of(types.String), "id:int,P:string; 0|5%"},
		{"True", types.Of(types.Boolean), "id:int,P:boolean; 0|1"},
		{"1.5", types.DecimalOf(3, 2), "id:int,P:decimal(3,2); 0|1.50"},
		{"2024-01-01", types.Of(types.Timestamp), "id:int,P:timestamp; 0|2023-12-31 23:00:00"},
		{"128", types.Of(types.Byte), "[INVALID_PARTITION_VALUE]"},
		{"15", types.DecimalOf(3, 2), "[INVALID_PARTITION_VALUE]"},
	} {
		schema := []types.Field{{Name: "P", Type: c.as}, {Name: "id", Type: types.Of(types.Int)}}
		checkOutcome(t, tree(t, "p="+c.value+"/a"), reading{Schema: schema, Zone: time.FixedZone("", 3600)}, c.want)
	}
}
