package engine_test

import (
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/engine"
)

// A projection that makes too much text computes its batch again in pieces.
func TestVolatileValuesSurviveARetriedBatch(t *testing.T) {
	c := connect(t, engine.Options{})
	query := func(width string) []string {
		return c.run(`SELECT n, r, u FROM (
			SELECT monotonically_increasing_id() n, rand(1) r, uuid(2) u,
				repeat(string(id), ` + width + `) s FROM range(0, 600, 1, 2))
			WHERE length(s) > 0`).rows
	}
	sameRows(t, query("20000"), query("1"))
}

func TestOnlyRandomRowsOfOneSeedAreReused(t *testing.T) {
	c := connect(t, engine.Options{}, noBroadcasts)
	for key, want := range map[string]string{"uuid(1)": "100", "uuid()": "0"} {
		side := "(SELECT " + key + " k FROM range(0, 100, 1, 2))"
		sameRows(t, c.run("SELECT count(*) FROM "+side+" a JOIN "+side+" b USING (k)").rows, []string{want})
	}
}

func TestEachUseOfAViewHasItsOwnSeeds(t *testing.T) {
	c := connect(t, engine.Options{})
	c.run("CREATE TEMP VIEW v AS SELECT uuid() u FROM range(50)")
	sameRows(t, c.run("SELECT count(DISTINCT u) FROM (TABLE v UNION ALL TABLE v)").rows, []string{"100"})
}

func TestInputFileName(t *testing.T) {
	c := connect(t, engine.Options{})
	dir := t.TempDir()
	var want []string
	for _, part := range []string{"a b", "c"} {
		folder := filepath.Join(dir, "p="+part)
		_, err := c.tryWrite(t.Context(), "SELECT id FROM range(0, 3, 1, 1)", folder)
		noError(t, err)
		files, err := filepath.Glob(filepath.Join(folder, "*.parquet"))
		noError(t, err)
		want = append(want, part+"\tfile://"+strings.ReplaceAll(url.PathEscape(files[0]), "%2F", "/")+"\t3")
	}
	sameRows(t, sorted(c.run("SELECT p, input_file_name(), count(*) FROM "+parquetAt(dir)+" GROUP BY 1, 2").rows), want)
	sameRows(t, c.run("SELECT DISTINCT input_file_name() FROM (SELECT /*+ REPARTITION(2) */ * FROM "+parquetAt(dir)+
		")").rows, []string{"(empty)"})
}
