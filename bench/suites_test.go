package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	api "github.com/dovetail/dovetail"
	"github.com/dovetail/dovetail/internal/testkit/plantest"
)

// TestSuitesAgreeWithDuckDB runs all of TPC-H and TPC-DS. The scale is small, but most queries still have rows.
func TestSuitesAgreeWithDuckDB(t *testing.T) {
	o := options{scale: 0.05, memory: 128 << 20, data: t.TempDir(), strategies: strategies[:1]}
	ran, withRows := 0, 0
	err := compareAll(t.Context(), o, []string{"tpch", "tpcds"}, func(title string, outcomes []outcome, disagreement error) {
		ours, reference := outcomes[0], outcomes[len(outcomes)-1]
		if err := errors.Join(ours.err, reference.err, disagreement); err != nil {
			t.Errorf("%s: %v", title, err)
		}
		if ran++; reference.answer != "" {
			withRows++
		}
	})
	if err != nil || ran != 121 || withRows < 100 {
		t.Errorf("%d queries ran, and %d had rows: %v", ran, withRows, err)
	}
	t.Run("plans", func(t *testing.T) { checkPlans(t, o) })
}

// checkPlans compares the suites' plans with those in testdata/plans. A case there names a query, such as "tpch q5",
// since their text is DuckDB's to give. Write the plans anew with: go test -run TestSuites -update
func checkPlans(t *testing.T, o options) {
	plantest.RunWith(t, "testdata/plans", func(name string) string {
		if strings.HasPrefix(name, "SET ") {
			return name
		}
		suite, query, isQuery := strings.Cut(name, " ")
		dir := o.tableSet(suite, o.scale).dir
		if !isQuery {
			return viewsOfTables(t, dir)
		}
		script, err := os.ReadFile(filepath.Join(dir, queriesFolder, query+".sql"))
		if err != nil {
			t.Fatal(err)
		}
		statements := api.Split(string(script))
		return statements[len(statements)-1].String()
	})
}

// viewsOfTables returns a script that makes a view of each table in a folder.
func viewsOfTables(t *testing.T, dir string) (script string) {
	files, err := filepath.Glob(filepath.Join(dir, "*", "data.parquet"))
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		table := filepath.Dir(file)
		script += fmt.Sprintf("CREATE TEMP VIEW %s USING parquet OPTIONS (path %q);\n", filepath.Base(table), table)
	}
	return script
}
