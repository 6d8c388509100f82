package bind

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/optimize"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/testkit/fuzztest"
	"github.com/dovetail/dovetail/internal/testkit/slt"
)

// FuzzQuery parses, binds and optimizes a query, in a session that can reach no file.
func FuzzQuery(f *testing.F) {
	s := newSession(f)
	plan := func(t testing.TB, sql string) error {
		statement, err := syntax.Parse(sql)
		query, ok := statement.(*syntax.Query)
		if !ok {
			return err
		}
		env, ids := expr.Env{Zone: time.UTC}, &expr.IDs{}
		result, err := Query(t.Context(), query, Options{Functions: builtins, Catalog: s, Env: env, IDs: ids})
		if err == nil {
			optimize.Plan(result.Plan, optimize.Options{Env: env, IDs: ids, Validate: true})
		}
		return err
	}
	paths, err := filepath.Glob("../../../testdata/*/*.slt")
	if err != nil || len(paths) == 0 {
		f.Fatalf("no recorded cases: %v", err)
	}
	for _, path := range paths {
		for i, sql := range shortQueries(f, path) {
			if i%6 == 0 && plan(f, sql) == nil {
				f.Add(sql)
			}
		}
	}
	f.Add("WITH w AS (FROM a FULL JOIN b USING (k)) SELECT /*+ MERGE(w) */ k, rank() OVER (ORDER BY x) FROM w LEFT ANTI JOIN orders ON y < amount")
	f.Add("SELECT k, (SELECT max(y) FROM b WHERE b.k = a.k) FROM a WHERE x NOT IN (SELECT y FROM b) OR EXISTS (FROM b WHERE y > x) GROUP BY CUBE (k)")
	f.Fuzz(func(t *testing.T, sql string) {
		fuzztest.LimitHeap(t, 256<<20)
		if err := plan(t, sql); err != nil && (sqlerr.Class(err) == "" || !strings.HasPrefix(err.Error(), "[")) {
			t.Errorf("%v has no condition", err)
		}
	})
}

func shortQueries(f *testing.F, path string) (queries []string) {
	text, err := os.ReadFile(path)
	if err != nil {
		f.Fatal(err)
	}
	records, err := slt.Parse(string(text), filepath.Dir(path))
	if err != nil {
		f.Fatal(err)
	}
	for _, record := range records {
		if record.Kind != slt.Statement && len(record.SQL) < 400 {
			queries = append(queries, record.SQL)
		}
	}
	return queries
}
