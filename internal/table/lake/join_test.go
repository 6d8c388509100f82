package lake_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/apache/iceberg-go"

	"github.com/dovetail/dovetail/internal/engine"
)

// keyedTable returns a table with a file for each key, and the same rows as SQL.
func keyedTable(t *testing.T, transform iceberg.Transform, keys ...any) (table *icebergTable, values string) {
	table = newIceberg(t)
	table.partitionBy(1, transform)
	var files []iceberg.DataFile
	var rows []string
	for n, key := range keys {
		var partition any
		if key != nil {
			partition = transform.Apply(iceberg.Optional[iceberg.Literal]{
				Valid: true, Val: iceberg.Int64Literal(key.(int)),
			}).Val.Any()
		}
		files = append(files, table.data(partition, longs("k", 1, key), texts("v", 2, fmt.Sprint(n))))
		rows = append(rows, strings.ReplaceAll(fmt.Sprintf("(%v, '%d')", key, n), "<nil>", "NULL"))
	}
	table.commit(files...)
	return table, "(SELECT * FROM VALUES " + strings.Join(rows, ", ") + " AS t(k, v))"
}

func TestStoragePartitionJoins(t *testing.T) {
	buckets := func(n int) iceberg.Transform { return iceberg.BucketTransform{NumBuckets: n} }
	for _, test := range []struct {
		name        string
		left, right iceberg.Transform
		layout      string // "" if the join needs an exchange
	}{
		{"identity", iceberg.IdentityTransform{}, iceberg.IdentityTransform{}, "GroupedByPartitionValues: 8"},
		{"buckets", buckets(16), buckets(16), "Bucketed: true, Buckets: 16"},
		{"a multiple of the buckets", buckets(16), buckets(8), "Coalesced to 8"},
		{"other buckets", buckets(16), buckets(7), ""},
		{"buckets and identity", buckets(16), iceberg.IdentityTransform{}, ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := connect(t, engine.Options{}, "spark.sql.autoBroadcastJoinThreshold=-1")
			// Each side has partitions that the other lacks.
			left, leftRows := keyedTable(t, test.left, 1, 2, 2, 3, 4, 5, nil)
			right, rightRows := keyedTable(t, test.right, 2, 3, 3, 5, 60, 70, nil)
			for _, join := range []string{"JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "SEMI JOIN", "ANTI JOIN"} {
				for _, equal := range []string{"=", "<=>"} {
					const query = "SELECT * FROM %s a %s %s b ON a.k %s b.k"
					want, err := c.try(fmt.Sprintf(query, leftRows, join, rightRows, equal))
					must(t, err)
					c.gives(fmt.Sprintf(query, left, join, right, equal), want)
					if strings.Contains(c.plan, "Exchange") != (test.layout == "") {
						t.Errorf("%s on %s:\n%s", join, equal, c.plan)
					}
					if join == "FULL JOIN" {
						c.planHas(test.layout)
					}
				}
			}
		})
	}
}

func TestJoinNeedsEveryFileInTheLayout(t *testing.T) {
	for _, transform := range []iceberg.Transform{iceberg.IdentityTransform{}, iceberg.BucketTransform{NumBuckets: 4}} {
		c := connect(t, engine.Options{}, "spark.sql.autoBroadcastJoinThreshold=-1")
		left, _ := keyedTable(t, transform, 1)
		right, _ := keyedTable(t, transform, 1, 2, 3, 4)
		left.partitionBy(0, nil)
		left.commit(left.data(nil, longs("k", 1, 2, 3, 4)))
		c.gives(fmt.Sprintf("SELECT k FROM %s a JOIN %s b USING (k)", left, right), "1 2 3 4")
		c.planHas("Exchange")
	}
}
