package engine_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/engine"
)

func TestOrderIsKept(t *testing.T) {
	const rows = 12000
	// scrambled is a permutation, so the input is in no order that a sort would restore by chance.
	scrambled := func(i int) int { return i * 7919 % rows }
	input := connect(t,
		engine.Options{}).write(fmt.Sprintf("SELECT id * 7919 %% %d n, string(id %% 100) s FROM range(0, %[1]d, 1, 20)",
		rows))
	inOrder := func(keep func(n int) bool) (ns []int) {
		for i := range rows {
			if keep(scrambled(i)) {
				ns = append(ns, scrambled(i))
			}
		}
		return ns
	}
	all, even := inOrder(func(int) bool { return true }), inOrder(func(n int) bool { return n%2 == 0 })
	descending := slices.SortedFunc(slices.Values(all), func(x, y int) int { return y - x })
	for _, c := range []struct {
		sql  string
		want []int
	}{
		{"SELECT n FROM $t", all},
		{"SELECT n FROM $t WHERE n % 2 = 0", even},
		{"SELECT n FROM $t UNION ALL SELECT n FROM $t WHERE n % 2 = 0", slices.Concat(all, even)},
		{"SELECT /*+ COALESCE(3) */ n FROM $t", all},
		{"SELECT n FROM $t LIMIT 5000 OFFSET 700", all[700:5700]},
		{"SELECT n + 0 FROM (SELECT n FROM $t LIMIT 5000) WHERE n >= 0", all[:5000]},
		{"SELECT /*+ BROADCAST(r) */ n FROM $t JOIN range(0, 12000, 2) r ON n = id", even},
		{"SELECT n FROM $t LEFT JOIN range(500) a ON n = a.id LEFT JOIN range(9) b ON s = string(b.id) AND n > b.id", all},
		{"SELECT n FROM range(500) RIGHT JOIN $t ON n = id", all},
		{"SELECT n FROM $t SEMI JOIN (SELECT id % 6000 * 2 id FROM range(13000)) ON n = id", even},
		{"SELECT n FROM $t ANTI JOIN range(1, 12000, 2) ON n = id", even},
		{"SELECT n FROM $t LEFT JOIN range(0, 12000, 10) ON n BETWEEN id AND id + 4", all},
		{"SELECT n FROM $t LEFT JOIN (SELECT id FROM range(100) WHERE id * id < 0) ON n = id", all},
		{"SELECT n FROM $t ORDER BY n DESC", descending},
		{"SELECT n FROM $t ORDER BY n DESC LIMIT 3000 OFFSET 5", descending[5:3005]},
		{"SELECT n FROM $t ORDER BY n DESC OFFSET 5", descending[5:]},
		{"SELECT /*+ MERGE(r) */ n FROM $t JOIN range(12000) r ON n = id GROUP BY n ORDER BY n DESC", descending},
		{
			"SELECT n FROM $t ORDER BY n % 3, n", slices.SortedFunc(slices.Values(all), func(x, y int) int {
				return cmp.Or(x%3-y%3, x-y)
			}),
		},
	} {
		t.Run(c.sql, func(t *testing.T) {
			t.Parallel()
			sql, want := strings.ReplaceAll(c.sql, "$t", input), strings.Fields(strings.Trim(fmt.Sprint(c.want), "[]"))
			for _, client := range []*client{
				connect(t, engine.Options{}),
				connect(t, engine.Options{}, sparkPlanner, "spark.sql.adaptive.advisoryPartitionSizeInBytes=10KB"),
				connect(t, engine.Options{Threads: 5,
					Testing: engine.Testing{BatchRows: 100, Share: tinyShare, Budget: spillingBudget(t)}}, noAdaptation),
			} {
				sameRows(t, client.run(sql).rows, want)
				sameRows(t, client.run("SELECT * FROM "+client.write("SELECT * FROM ("+sql+") AS result(n)")).rows, want)
			}
		})
	}
}
