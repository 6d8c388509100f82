package engine_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/storage/storagetest"
)

// leastMemory returns the budget that the refusal of a smaller one names.
func leastMemory(t *testing.T) int64 {
	_, err := engine.New(engine.Options{Memory: 1 << 20, Scratch: t.TempDir()})
	if sqlerr.Class(err) != "MEMORY_BUDGET_TOO_SMALL" {
		t.Fatalf("got the error %v", err)
	}
	least, err := memory.ParseSize(regexp.MustCompile(`\w+$`).FindString(err.Error()))
	noError(t, err)
	return least
}

func TestBudgetBelowTheLeastIsRefused(t *testing.T) {
	_, err := engine.New(engine.Options{Memory: leastMemory(t) - 1, Scratch: t.TempDir()})
	if sqlerr.Class(err) != "MEMORY_BUDGET_TOO_SMALL" {
		t.Errorf("got the error %v", err)
	}
}

func TestLeastBudgetRunsWhatDoesNotFitInIt(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs more data than the budget holds")
	}
	// Each of the tables is larger than the budget. The texts of `many` start with its ids, in the same order.
	const rows, wideRows = 200_000, 40
	with := fmt.Sprintf(`WITH many AS (SELECT id * 7919 %% %[1]d id,
			rpad(string(%[1]d * 10 + id * 7919 %% %[1]d), 200, 'x') s FROM range(0, %[1]d, 1, 8)),
		wide AS (SELECT id, rpad(string(id), 1000000, 'x') s FROM range(0, %[2]d, 1, 8)) `, rows, wideRows)
	type query struct{ name, sql, want string }
	queries := []query{
		{
			"aggregate", "SELECT count(*), sum(n) FROM (SELECT s, sum(id) n FROM many GROUP BY s)",
			fmt.Sprint(rows, "\t", rows*(rows-1)/2),
		},
		{"distinct", "SELECT count(DISTINCT s) FROM many", fmt.Sprint(rows)},
		{"sort", fmt.Sprint("SELECT id FROM (SELECT * FROM many ORDER BY s DESC) OFFSET ", rows-1), "0"},
		{
			"sort of wide rows", fmt.Sprint("SELECT length(s) + id FROM (SELECT * FROM wide ORDER BY id) OFFSET ", wideRows-1),
			fmt.Sprint(1000000 + wideRows - 1),
		},
		{
			"range", "SELECT count(*), count_if(a.s < b.s) FROM many a JOIN many b ON a.id > b.id - 2 AND a.id < b.id",
			fmt.Sprint(rows-1, "\t", rows-1),
		},
	}
	for _, hint := range []string{"BROADCAST", "SHUFFLE_HASH", "MERGE"} {
		of := func(rest string) string { return "SELECT /*+ " + hint + "(b) */ " + rest }
		queries = append(queries,
			query{hint, of("count(*), count_if(a.s < b.s) FROM many a FULL JOIN many b ON a.id + 1 = b.id"),
				fmt.Sprint(rows+1, "\t", rows-1)},
			query{hint + " of computed keys",
				of("count(*) FROM many a JOIN range(400000) b " +
					"ON left(a.s, 7) || repeat('x', 190) = rpad(string(b.id + 2000000), 197, 'x')"), fmt.Sprint(rows)},
			query{hint + " of one key", of("count(*) FROM many a SEMI JOIN many b ON a.id * 0 = b.id * 0 AND a.s <> b.s"),
				fmt.Sprint(rows)},
			query{hint + " of wide rows", of("count(*), count_if(a.s = b.s) FROM wide a JOIN wide b ON a.id % 20 = b.id % 20"),
				fmt.Sprint(2*wideRows, "\t", wideRows)})
	}
	for _, q := range queries {
		t.Run(q.name, func(t *testing.T) {
			t.Parallel()
			scratch := t.TempDir()
			got := connect(t, engine.Options{Memory: leastMemory(t), Scratch: scratch}).run(with + q.sql)
			sameRows(t, got.rows, []string{q.want})
			if got.profile.Spilled() == 0 {
				t.Error("nothing was spilled")
			}
			if left, err := os.ReadDir(scratch); err != nil || len(left) > 0 {
				t.Errorf("the scratch folder holds %v (%v)", left, err)
			}
		})
	}
}

const maxOpenFiles = 256

func TestOpenFilesStayFewAtManyPartitions(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs more data than the budget holds")
	}
	const rows = 60_000
	for _, hint := range []string{"SHUFFLE_HASH", "MERGE"} {
		c := connect(t, engine.Options{Memory: 64 << 20}, "spark.sql.shuffle.partitions=13000", noAdaptation)
		got := c.run(strings.NewReplacer("$hint", hint, "$t",
			fmt.Sprintf("(SELECT id, rpad(string(id), 600, 'x') s FROM range(0, %d, 1, 16))", rows)).Replace(
			"SELECT count(*) FROM (SELECT /*+ $hint(b) */ a.s FROM $t a JOIN $t b ON a.id + 1 = b.id AND a.s <> b.s " +
				"GROUP BY a.s)"))
		sameRows(t, got.rows, []string{fmt.Sprint(rows - 1)})
		if made, _, peak := c.disk.Files(); made == 0 || peak >= maxOpenFiles {
			t.Errorf("%s: %d spill files were made, and %d open at once", hint, made, peak)
		}
	}
}

func TestUnionOfManyBranchesHoldsFewAtOnce(t *testing.T) {
	const branches, rows = 300, 50
	store, budget := storagetest.FailNth(storage.Local{}, 0), memory.NewBudget(leastMemory(t))
	budget.SetGate(func() error {
		if open := store.OpenFiles(); open > maxOpenFiles/8 {
			return fmt.Errorf("%d data files are open", open)
		}
		return budget.ReclaimAll()
	})
	c := connect(t, engine.Options{Memory: budget.Limit(), Store: store, Testing: engine.Testing{Budget: budget}},
		"spark.sql.shuffle.partitions=2")
	table := c.write(fmt.Sprintf("SELECT id, string(id %% 10) s FROM range(0, %d, 1, 2)", rows))
	for _, branch := range []string{"SELECT id + %d id, s FROM %s", "SELECT id + %d id, max(s) s FROM %s GROUP BY 1"} {
		var selects, want []string
		for i := range branches {
			selects = append(selects, fmt.Sprintf(branch, i*rows, table))
		}
		for id := range branches * rows {
			want = append(want, fmt.Sprint(id, "\t", id%10))
		}
		sameRows(t, c.run("SELECT * FROM "+c.write(strings.Join(selects, " UNION ALL "))+" ORDER BY id").rows, want)
	}
	if made, _, peak := c.disk.Files(); made == 0 || peak >= maxOpenFiles {
		t.Errorf("%d spill files were made, and %d open at once", made, peak)
	}
}
