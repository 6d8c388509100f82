package engine_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/format/parquet/parquettest"
)

// numberedText returns a row group of the ids from first, and the text of each.
func numberedText(first, rows int, encoding format.Encoding, text func(id int) string) []parquettest.Chunk {
	ids := parquettest.Chunk{Element: parquettest.Leaf("id", format.Int64, nil)}
	texts := parquettest.Chunk{Element: parquettest.Leaf("s", format.ByteArray, &format.StringType{}),
		Encodings: []format.Encoding{encoding}}
	for id := first; id < first+rows; id++ {
		ids.Values, texts.Values = append(ids.Values, int64(id)), append(texts.Values, text(id))
	}
	return []parquettest.Chunk{ids, texts}
}

// The writer puts off scanned columns, and comes back to them when the scan has gone on to another file.
func TestFilteredFilesAreWrittenRight(t *testing.T) {
	const files, fileRows, groupRows = 12, 600, 300
	dir, text := t.TempDir(), func(id int) string { return fmt.Sprint("text ", id) }
	for i := range files {
		file := parquettest.File{Codec: format.Snappy}
		for first := i * fileRows; first < (i+1)*fileRows; first += groupRows {
			file.Groups = append(file.Groups, numberedText(first, groupRows, format.RLEDictionary, text))
		}
		file.Write(t, filepath.Join(dir, fmt.Sprintf("%02d.parquet", i)))
	}
	c, seen := connect(t, engine.Options{Testing: engine.Testing{BatchRows: 100}}), facts{}
	for condition, keeps := range map[string]func(id int) bool{
		"id % 600 < 100":             func(id int) bool { return id%600 < 100 },
		"id % 600 < 300":             func(id int) bool { return id%600 < 300 },
		"id % 600 < 450":             func(id int) bool { return id%600 < 450 },
		"id % 300 DIV 100 <> 1":      func(id int) bool { return id%300/100 != 1 },
		"id % 1000 <> 0":             func(id int) bool { return id%1000 != 0 },
		"id < 300 OR id % 700 = 699": func(id int) bool { return id < 300 || id%700 == 699 },
		"id % 7200 < 300":            func(id int) bool { return id < 300 },
	} {
		var want []string
		for id := range files * fileRows {
			if keeps(id) {
				want = append(want, fmt.Sprintf("%d\t%s", id, text(id)))
			}
		}
		for _, hint := range []string{"", "/*+ COALESCE(1) */"} {
			out := filepath.Join(t.TempDir(), "out")
			written, err := c.tryWrite(t.Context(), fmt.Sprintf("SELECT %s * FROM %s WHERE %s", hint, parquetAt(dir), condition),
				out)
			noError(t, err)
			for _, n := range find(written.Plan, "") {
				if n.Metrics != nil && n.Metrics.Events["column chunks copied"] > 0 {
					seen["a copy"+hint] = true
				}
			}
			if got := c.run("SELECT * FROM " + parquetAt(out) + " ORDER BY id").rows; !slices.Equal(got, want) {
				t.Errorf("%s %s: %d rows differ from the %d wanted", hint, condition, len(got), len(want))
			}
		}
	}
	seen.expect(t, "a copy", "a copy/*+ COALESCE(1) */")
}

func TestPagesLargerThanTheBudgetAreJoinedAndWritten(t *testing.T) {
	const rows, textBytes = 160, 256 << 10
	text := func(id int) string { return strings.Repeat(fmt.Sprintf("%04d", id), textBytes/4) }
	c := connect(t, engine.Options{Memory: 32 << 20, Threads: 2})
	var tables []any
	for _, encoding := range []format.Encoding{format.Plain, format.RLEDictionary} {
		path, file := filepath.Join(t.TempDir(), "wide.parquet"), parquettest.Of(numberedText(0, rows, encoding, text)...)
		file.Codec = format.Zstd
		file.Write(t, path)
		tables = append(tables, parquetAt(path))
	}
	c.set("spark.sql.parquet.compression.codec=zstd")
	for sql, want := range map[string]int{
		fmt.Sprintf("SELECT a.id, b.s FROM %s a JOIN %s b ON a.id = b.id WHERE a.s = b.s", tables...): rows,
		fmt.Sprintf("SELECT * FROM %s WHERE id %% 1000 <> 100", tables[1]):                            rows - 1, // a backlog
	} {
		check := fmt.Sprintf("SELECT count(DISTINCT id) FROM %s WHERE s = repeat(lpad(id, 4, '0'), %d)", c.write(sql),
			textBytes/4)
		if got := c.run(check).rows; !slices.Equal(got, []string{fmt.Sprint(want)}) {
			t.Errorf("%s: %v rows are right, want %d", sql, got, want)
		}
	}
}
