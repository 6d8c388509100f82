package engine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/format/parquet/parquettest"
)

// skewedTextFile returns a small file whose last rows all have about the same long text. In the encodings
// that store such a text once, no header shows that a batch of those rows is larger than the least budget.
func skewedTextFile(t *testing.T, encoding format.Encoding) string {
	t.Helper()
	const shortRows, longRows = 4096, 2000
	keys := parquettest.Chunk{Element: parquettest.Leaf("k", format.Int64, nil)}
	texts := parquettest.Chunk{
		Element:   parquettest.Leaf("s", format.ByteArray, &format.StringType{}),
		Encodings: []format.Encoding{encoding},
	}
	long := strings.Repeat("x", 30_000)
	endings := []string{long + "a", long + "b"}
	for row := range shortRows + longRows {
		text := fmt.Sprint(row)
		if row >= shortRows {
			text = endings[row%2]
		}
		keys.Values = append(keys.Values, int64(row))
		texts.Values = append(texts.Values, text)
	}
	path := filepath.Join(t.TempDir(), "skewed.parquet")
	noError(t, os.WriteFile(path, parquettest.Of(keys, texts).Bytes(), 0o600))
	return parquetAt(path)
}

func TestTextThatAFileStoresOnceIsCopiedInPieces(t *testing.T) {
	c := connect(t, engine.Options{Memory: leastMemory(t), Scratch: t.TempDir()})
	for _, encoding := range []format.Encoding{format.RLEDictionary, format.DeltaByteArray} {
		file := skewedTextFile(t, encoding)
		for _, query := range []string{
			"SELECT * FROM %s ORDER BY k DESC LIMIT 2000",
			"SELECT * FROM %s ORDER BY s OFFSET 4096",
			"SELECT lag(s, 4096) OVER (ORDER BY k DESC) s FROM %s",
			"SELECT array_max(collect_list(s) FILTER (WHERE k >= 4096)) s FROM %s GROUP BY k",
		} {
			sql := "SELECT count(s), sum(length(s)) FROM (" + fmt.Sprintf(query, file) + ")"
			sameRows(t, c.run(sql).rows, []string{"2000\t60002000"})
		}
	}
}
