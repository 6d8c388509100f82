//go:build integration

package integration_test

import (
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestKilledOverwritesLeaveAWholeTable(t *testing.T) {
	const rows, partitions, kills = 200_000, 20, 20
	binary := filepath.Join(t.TempDir(), "dovetail")
	if out, err := exec.Command("go", "build", "-o", binary, "../cmd/dovetail").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, kind := range []string{"managed", "external"} {
		root, location := t.TempDir(), ""
		warehouse := root + "/warehouse"
		if kind == "external" {
			location = "LOCATION '" + root + "/outside'"
		}
		inWarehouse(t, warehouse, fmt.Sprintf("CREATE TABLE t PARTITIONED BY (p) %s AS SELECT id, 0 AS round, id %% %d AS p FROM range(%d)", location, partitions, rows))
		overwrite := func() *exec.Cmd {
			return exec.Command(binary, "sql", "--warehouse", warehouse, "-e", "INSERT OVERWRITE t SELECT id, round + 1, p FROM t")
		}
		complete := func() time.Duration {
			start := time.Now()
			if out, err := overwrite().CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			return time.Since(start)
		}
		whole, killed := complete(), 0
		for i := range kills {
			cmd := overwrite()
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			time.Sleep(whole * time.Duration(i) / (kills - 2))
			if _ = cmd.Process.Kill(); cmd.Wait() != nil {
				killed++
			}
			if got := inWarehouse(t, warehouse, "SELECT count(DISTINCT id), count(*), count(DISTINCT round) FROM t")[0]; got != fmt.Sprintf("%d\t%[1]d\t1", rows) {
				t.Fatalf("after kill %d the %s table has %s ids, rows and rounds", i, kind, got)
			}
		}
		complete()
		files := 0
		err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(path, ".parquet") {
				files++
			}
			return err
		})
		if err != nil || files != partitions || killed == 0 {
			t.Errorf("after %d kills and another write, the %s table has left %d files (%v)", killed, kind, files, err)
		}
	}
}
