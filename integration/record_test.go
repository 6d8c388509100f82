//go:build integration

package integration_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestRecordWritesSparksAnswers(t *testing.T) {
	const (
		setUp  = "# A comment.\nstatement ok\nCREATE TABLE t USING parquet AS SELECT id FROM range(3)\n\n"
		rows   = "query rowsort\nSELECT 2 - id AS n, CASE id WHEN 0 THEN '' WHEN 1 THEN 'a' END AS s\nFROM t\n"
		failed = "\nSELECT 1 / id FROM t\n\n"
		plan   = "plan\nSELECT /*+ MERGE(a) */ * FROM t a JOIN t b USING (id)\n"
		given  = setUp + rows + "----\nstale\n\nquery error" + failed + plan
		want   = setUp + rows + "----\nschema: n bigint, s string\n0\tNULL\n1\ta\n2\t(empty)\n\n" +
			"query error DIVIDE_BY_ZERO" + failed + plan + "----\nSortMergeJoin Inner\nexchanges: 2\n"
		unanswerable = rows + "\n" // Its file has a warehouse of its own, and so no table.
	)
	good := filepath.Join(t.TempDir(), "good.slt")
	bad := filepath.Join(t.TempDir(), "bad.slt")
	for path, text := range map[string]string{good: given, bad: unanswerable} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	out, err := exec.CommandContext(t.Context(), "go", "run", "../internal/testkit/record", good, bad).CombinedOutput()
	if err == nil {
		t.Error("a query that fails in Spark is not reported")
	}
	for path, text := range map[string]string{good: want, bad: unanswerable} {
		if got, err := os.ReadFile(path); err != nil || string(got) != text {
			t.Errorf("got (%v):\n%s\nwant:\n%s\nafter:\n%s", err, got, text, out)
		}
	}
}
