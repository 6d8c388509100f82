//go:build integration

package integration_test

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/doctor"
	"github.com/dovetail/dovetail/internal/doctor/eventlog"
	"github.com/dovetail/dovetail/internal/run/profile"
	"github.com/dovetail/dovetail/internal/storage"
)

// Small tables with the columns of those in testdata/eventlogs. They have hot, NULL, repeated and unmatched keys.
var smallTables = map[string]string{
	"clicks":    "id AS click_id, CASE WHEN id < 30 THEN 0 WHEN id > 40 THEN id % 13 END AS customer_id",
	"customers": "nullif(id % 40, 5) * 2 AS customer_id, id AS region",
	"orders":    "id AS order_id, id % 9 AS store_id, id % 4 AS country_id, nullif(id, 3) / 4 - 2 AS amount",
	"payments":  "nullif(id % 50, 4) AS order_id, id AS paid",
	"watchlist": "nullif(id * 7 % 90, 14) AS order_id",
	"bands":     "nullif(id, 2) / 2 - 5 AS low, id / 2 - 6 + id % 5 AS high",
	"leads":     "string(nullif(id % 9, 1)) AS email, string(nullif(id % 7, 2)) AS phone",
	"contacts":  "string(nullif(id % 11, 3)) AS email, string(id % 5) AS phone",
	"views":     "id % 6 AS product_id",
	"offers":    "id % 8 AS product_id",
	"cards":     "CAST(id AS DECIMAL(20,0)) AS card_no",
	"charges":   "string(id) AS card_no",
}

func TestFixesForLogsRunOnSpark(t *testing.T) {
	const sameCustomer = " r ON l.customer_id = r.customer_id"
	data, warehouse := t.TempDir(), t.TempDir()
	type fix struct{ Title, SQL, PySpark, Original string }
	work := struct {
		Setup []string
		Fixes []fix
	}{Setup: []string{
		"CREATE TABLE orders_b (order_id BIGINT) USING parquet", "CREATE TABLE payments_int_b (order_id INT, paid INT) USING parquet",
	}}
	for name, columns := range smallTables {
		inWarehouse(t, t.TempDir(), fmt.Sprintf("INSERT OVERWRITE DIRECTORY '%s/%s' USING parquet SELECT %s FROM range(60)", data, name, columns))
	}
	moved := func(code string) string {
		code = regexp.MustCompile(`(count\(\*\)|hot_rows) > \d+`).ReplaceAllString(code, "$1 > 5") // What is hot in 60 rows.
		return strings.ReplaceAll(code, "file:/data/tables", data)
	}
	for _, c := range []struct{ log, joinType, from string }{
		{"skew-under-threshold.snappy", "", "~clicks l JOIN ~customers" + sameCustomer},
		{"skew-under-threshold.snappy", "LeftOuter", "~clicks l LEFT JOIN ~customers" + sameCustomer},
		{"skew-full-outer.zstd", "", "~clicks l FULL JOIN ~customers" + sameCustomer},
		{"skew-wrong-side.lz4", "", "~customers l LEFT JOIN ~clicks" + sameCustomer},
		{"skew-wrong-side.lz4", "RightOuter", "~customers l RIGHT JOIN ~clicks" + sameCustomer},
		{"skew-wrong-side.lz4", "LeftAnti", "~customers l LEFT ANTI JOIN ~clicks" + sameCustomer},
		{"hint-ignored.snappy", "", "~watchlist l LEFT JOIN ~payments r ON l.order_id = r.order_id"},
		{"no-equi-key-or.zstd", "", "~leads l JOIN ~contacts r ON l.email = r.email OR l.phone = r.phone"},
		{"no-equi-key-range.snappy", "LeftOuter", "~orders l LEFT JOIN ~bands r ON amount >= low AND amount < high"},
		{"oversized-broadcast-fails.zstd", "", "~orders l JOIN ~payments r ON l.order_id = r.order_id"},
		{log: "row-explosion.lz4"}, {log: "key-cast-precision.zstd"}, {log: "key-cast-bucketing.lzf"}, {log: "eventlog_v2_repeated-shuffle"},
	} {
		apps, err := eventlog.Read(t.Context(), storage.Local{}, "../testdata/eventlogs/"+c.log)
		if err != nil {
			t.Fatal(err)
		}
		apps[0].Queries[len(apps[0].Queries)-1].Plan.Walk(func(n *profile.Node) {
			if n.Join != nil {
				n.Join.Type = cmp.Or(c.joinType, n.Join.Type)
			}
		})
		queries := doctor.Diagnose(apps[0]).Queries
		for _, f := range queries[len(queries)-1].Findings[0].Fixes {
			next := fix{Title: c.log + ": " + f.Title, SQL: moved(f.SQL), PySpark: moved(f.PySpark)}
			if !f.ChangesRows && c.from != "" {
				next.Original = "SELECT * FROM " + regexp.MustCompile(`~(\w+)`).ReplaceAllString(c.from, "parquet.`"+data+"/$1`")
			}
			if f.Action.Settings == nil && !slices.ContainsFunc(work.Fixes, func(other fix) bool {
				return other.SQL == next.SQL
			}) {
				work.Fixes = append(work.Fixes, next)
			}
		}
	}
	var faults []string
	if runOnSpark(t, "run_fixes.py", warehouse, work, &faults); len(faults) < 20 {
		t.Errorf("only %d fixes were tried", len(faults))
	}
	for i, fault := range faults {
		if fault != "" {
			t.Errorf("%s: %s\n%s", work.Fixes[i].Title, fault, work.Fixes[i].SQL)
		}
	}
}
