package engine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/format/parquet/parquettest"
	"github.com/dovetail/dovetail/internal/run/schedule"
	"github.com/dovetail/dovetail/internal/storage/s3/s3test"
)

// wideFile returns a key and many columns whose dictionaries fall back to plain pages, as Arrow writes them.
func wideFile(columns, rows int) parquettest.File {
	keys := parquettest.Chunk{Element: parquettest.Leaf("k", format.Int64, nil)}
	doubles := parquettest.Chunk{Element: parquettest.Leaf("", format.Double, nil)}
	texts := parquettest.Chunk{Element: parquettest.Leaf("", format.ByteArray, &format.StringType{})}
	for row := range rows {
		keys.Values = append(keys.Values, int64(row))
		doubles.Values = append(doubles.Values, []any{nil, float64(row) / 7}[min(row%11, 1)])
		texts.Values = append(texts.Values, fmt.Sprint("t", row))
	}
	chunks := []parquettest.Chunk{keys}
	for i := 1; i < columns; i++ {
		chunk := []parquettest.Chunk{texts, doubles}[min(i%4, 1)]
		chunk.Element.Name = fmt.Sprint("c", i)
		chunk.PageRows = rows * 9 / 10
		chunk.Encodings = []format.Encoding{format.RLEDictionary, format.Plain}
		chunks = append(chunks, chunk)
	}
	return parquettest.Of(chunks...)
}

// The dictionaries of the file alone take more than the budget.
func TestManyColumnsInTheLeastBudget(t *testing.T) {
	data, path := wideFile(200, 10_000).Bytes(), filepath.Join(t.TempDir(), "wide.parquet")
	noError(t, os.WriteFile(path, data, 0o600))
	server := s3test.Start(t)
	server.Put("wide.parquet", data)
	local, remote := parquetAt(path), parquetAt(bucketURL+"wide.parquet")

	const digest = "SELECT count(*), sum(hash(*)) FROM "
	want := connect(t, engine.Options{}).run(digest + local).rows
	c := connect(t, engine.Options{Memory: schedule.MinMemory, Threads: 4, Warehouse: t.TempDir()})
	c.run("CREATE TABLE saved USING parquet AS SELECT * FROM " + local + " ORDER BY c1 DESC")
	for _, from := range []string{
		remote,
		"saved",
		"(SELECT DISTINCT * FROM " + local + ")",
		"(SELECT /*+ MERGE(a) */ a.* FROM " + local + " a JOIN " + local + " b ON a.k = b.k)",
		"(SELECT /*+ SHUFFLE_HASH(a) */ a.* FROM " + local + " a JOIN " + local + " b ON a.k = b.k)",
	} {
		sameRows(t, c.run(digest+from).rows, want)
	}
	if requests := len(server.Requests("Get")); requests > 50 {
		t.Errorf("%d MiB took %d requests", len(data)>>20, requests)
	}
}
