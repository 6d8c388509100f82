package textfile_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/format/csv"
	"github.com/dovetail/dovetail/internal/format/json"
	"github.com/dovetail/dovetail/internal/format/textfile"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

var dialects = map[string]textfile.Dialect{"csv": csv.Format{}, "json": json.Format{}}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func texts(values ...string) *vector.Vector {
	nulls := make([]bool, len(values))
	for i, value := range values {
		nulls[i] = value == "NULL"
	}
	return vector.Of(types.Of(types.String), values, nulls)
}

// writeText writes columns named a, b and so on.
func writeText(
	t *testing.T, name string, options map[string]string, columns ...*vector.Vector,
) (textfile.File, []types.Field) {
	batch := &vector.Batch{Len: columns[0].Len}
	var fields []types.Field
	for i, column := range columns {
		batch.Columns, fields = append(batch.Columns, column),
			append(fields, types.Field{Name: string(rune('a' + i)), Type: column.Type})
	}
	output := must(format.NewOutput(dialects[name], options, fields, format.Settings{}))
	path, budget := filepath.Join(t.TempDir(), "part"+output.Extension), memory.NewBudget(64<<20)
	defer budget.Trim()
	out := must(storage.Local{}.Create(path))
	w := must(output.NewWriter(out, format.Resources{Account: budget.NewAccount("test")}))
	for _, err := range []error{w.Write(batch), w.Close(), out.Close()} {
		if err != nil {
			t.Fatal(err)
		}
	}
	size := must(os.Stat(path)).Size()
	if stats := w.Stats(); budget.Used() != 0 || stats.Rows != int64(batch.Len) || stats.Bytes != size {
		t.Errorf("%d bytes are held, and a file of %d has %+v", budget.Used(), size, stats)
	}
	return textfile.File{Path: path, Size: size}, fields
}

// The expected files are those that Spark 4.1.2 writes.
func TestTextIsWrittenAsSparkWritesIt(t *testing.T) {
	words := texts("a", " a ", "", "NULL", "a,b", `a"b`, `"a`, `a\b`, `a\"b`, "a\nb", "#a", " ")
	ones := texts(slices.Repeat([]string{"1"}, words.Len)...)
	one := func(t types.Type, v types.Value) *vector.Vector { return vector.FromValues(t, v) }
	const micros = 1704164645678912
	typed := []*vector.Vector{
		one(types.Of(types.Double), types.Value{Float: 1e10}), one(types.DecimalOf(10, 10), types.Value{Int: 1}), one(types.Of(types.Binary), types.Value{Str: "AB"}),
		one(types.Of(types.Date), types.Value{Int: 19724}), one(types.Of(types.Timestamp), types.Value{Int: micros}),
		one(types.Of(types.TimestampNTZ), types.Value{Int: micros}),
		one(types.Of(types.Double), types.Value{Float: math.Inf(1)}), one(types.Of(types.Int), types.Value{Null: true}),
	}
	for _, tc := range []struct {
		name    string
		options map[string]string
		columns []*vector.Vector
		want    string // with | for a line end, and without the ones
	}{
		{"csv", map[string]string{"header": "true"}, []*vector.Vector{ones, words}, `a,b|a|a|""||"a,b"|"a\"b"|"\"a"|a\b|"a\\\"b"|"a|b"|#a|""|`},
		{"csv", map[string]string{"escape": `"`, "nullvalue": "NA", "ignoreleadingwhitespace": "false", "ignoretrailingwhitespace": "false"},
			[]*vector.Vector{ones, words}, `a| a |""|NA|"a,b"|"a""b"|"""a"|a\b|"a\""b"|"a|b"|#a| |`},
		{"csv", map[string]string{"quoteall": "true"}, []*vector.Vector{ones, words}, `"a"|"a"|""|""|"a,b"|"a\"b"|"\"a"|"a\\b"|"a\\\"b"|"a|b"|"#a"|""|`},
		{"csv", map[string]string{"escapequotes": "false", "emptyvalue": "E"}, []*vector.Vector{ones, words}, `a|a|E||"a,b"|a"b|"\"a"|a\b|a\"b|"a|b"|#a|E|`},
		{"csv", nil, []*vector.Vector{texts("#a", "NULL", "", "b")}, `"#a"|""|b|`},
		{"csv", nil, typed, "1.0E10,1E-10,[41 42],2024-01-02,2024-01-02T03:04:05.678Z,2024-01-02T03:04:05.678,Infinity,|"},
		{"json", nil, typed, `{"a":1.0E10,"b":1E-10,"c":"QUI=","d":"2024-01-02","e":"2024-01-02T03:04:05.678Z","f":"2024-01-02T03:04:05.678","g":"Infinity"}|`},
	} {
		file, _ := writeText(t, tc.name, tc.options, tc.columns...)
		if got := strings.NewReplacer("\n", "|", "1,", "", `"1",`, "").Replace(string(must(os.ReadFile(file.Path)))); got != tc.want {
			t.Errorf("%v:\n got %s\nwant %s", tc.options, got, tc.want)
		}
	}
}

func randomTexts(random *rand.Rand, rows int, pieces []string) []string {
	values := make([]string, rows)
	for i := range values {
		values[i] = "v"
		for range random.IntN(6) {
			values[i] += pieces[random.IntN(len(pieces))]
		}
		switch values[i] += "w"; random.IntN(400) {
		case 0:
			values[i] = strings.Repeat(values[i], 20_000) // It is longer than a read.
		case 1, 2, 3:
			values[i] = "NULL"
		}
	}
	return values
}

// Ranges may be cut anywhere, also inside a quoted value that holds line ends.
func TestWrittenTextIsReadBackWhereverItIsCut(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func(values ...string) string { return values[random.IntN(len(values))] }
		name, pieces := pick("csv", "csv", "json"), []string{"a", "é", ",", ":", "::", "\t", " ", `"`, `\`, "long enough for a word"}
		options := map[string]string{"compression": pick("none", "none", "none", "gzip", "zstd"), "linesep": pick("\n", "\r\n", "\r"), "encoding": pick("utf-8", "utf-8", "utf-8", "utf-16")}
		if name == "csv" {
			options["sep"], options["escape"], options["header"] = pick(",", "\t", "::"), pick(`"`, `\`), "true"
			if options["detect"] = pick("true", "false"); options["detect"] == "true" {
				pieces = append(pieces, "\n", "\nx,y\n")
			}
		}
		a, b := randomTexts(random, 300, pieces), randomTexts(random, 300, pieces)
		var want []string
		for i := range a {
			want = append(want, fmt.Sprint("k", i, " ", a[i], " ", b[i]))
		}
		keys := make([]string, len(a))
		for i := range keys {
			keys[i] = fmt.Sprint("k", i)
		}
		detect := options["detect"]
		delete(options, "detect")
		file, fields := writeText(t, name, options, texts(keys...), texts(a...), texts(b...))
		if detect != "" {
			options["detect"] = detect
		}
		if options["compression"] == "none" && options["encoding"] == "utf-8" {
			file.Cuts = []int64{0, file.Size}
			for range 30 {
				file.Cuts = append(file.Cuts, 1+random.Int64N(min(file.Size, 1000<<random.IntN(10))-1))
			}
			file.Cuts = slices.Compact(slices.Sorted(slices.Values(file.Cuts)))
		}
		got, err := readBack(t.Context(), name, options, file, fields, 1+random.IntN(100))
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("seed %d, %s %q: got %d rows and %.300v", seed, name, options, len(got), err)
		}
	}
}

func readBack(
	ctx context.Context, name string, given map[string]string, file textfile.File, fields []types.Field, batchRows int,
) (rows []string, err error) {
	dialect := dialects[name]
	site := &textfile.Site{Store: storage.Local{}, Budget: memory.NewBudget(64 << 20), Files: []textfile.File{file}}
	defer site.Budget.Trim()
	spec, err := dialect.Open(ctx, site, must(textfile.ReadOptions(dialect, given, time.UTC)), fields)
	if err != nil {
		return nil, err
	}
	account := site.Budget.NewAccount("test")
	defer account.Close()
	scanner := textfile.NewScanner(site.Store, spec, must(dialect.NewDecoder(spec, []int{0, 1, 2})), account, batchRows)
	for _, r := range spec.Ranges(site.Files[0]) {
		err := scanner.Scan(ctx, site.Files[0], r, []textfile.Source{{Field: 0}, {Field: 1}, {Field: 2}},
			func(b *vector.Batch) error {
				columns, err := b.LoadAll(nil)
				for row := 0; row < b.Len && err == nil; row++ {
					var cells []string
					for _, column := range columns {
						cells = append(cells, column.Value(row).Str+strings.Repeat("NULL", vector.Bit(column.IsNull(row))))
					}
					rows = append(rows, strings.Join(cells, " "))
				}
				return err
			})
		if err != nil {
			return nil, err
		}
	}
	return rows, nil
}

func TestArbitraryBytesAreReadOrRefused(t *testing.T) {
	pieces := []string{",", ";", "\n", "\n", "\r", `"`, `""`, `\`, " ", "1", "1.5", "-", "(", ")", "a", "\xff", "\x00", "{", "}", "[", "]", ":", `{"a":1}`, "2024-01-02", "1/2/2024", "1,2,3\n"}
	path, text := filepath.Join(t.TempDir(), "t"), types.Of(types.String)
	fields := []types.Field{{Name: "a", Type: text}, {Name: "b", Type: types.Of(types.Double)}, {Name: "c", Type: types.Of(types.Timestamp)}}
	read := 0
	for seed := range uint64(1500) {
		random := rand.New(rand.NewPCG(seed, 1))
		var data []byte
		for range random.IntN(16) {
			data = append(data, pieces[random.IntN(len(pieces))]...)
		}
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		options := map[string]string{"detect": fmt.Sprint(seed&1 == 0), "multiline": fmt.Sprint(seed&2 == 0), "mode": []string{"FAILFAST", "PERMISSIVE", "DROPMALFORMED"}[seed%3]}
		_, err := readBack(t.Context(), []string{"csv", "json"}[seed>>2&1], options, textfile.File{Path: path, Size: int64(len(data))}, fields, 2)
		if read += vector.Bit(err == nil); err != nil && !strings.Contains(err.Error(), ", line ") {
			t.Errorf("%q %v: %v", data, options, err)
		}
	}
	if read < 500 {
		t.Errorf("only %d files were read", read)
	}
}
