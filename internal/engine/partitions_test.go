package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/run/profile"
)

func TestManyJoinsOfManyPartitionsRunInTheLeastBudget(t *testing.T) {
	// The exchanges all last until the final stage, and the chains of each take 2.5 MB.
	const tables, partitions = 14, 40_000
	var sql strings.Builder
	sql.WriteString("SELECT count(*) FROM range(500) t0")
	for i := 1; i < tables; i++ {
		fmt.Fprintf(&sql, " JOIN range(%[1]d, 600) t%[1]d ON t0.id = t%[1]d.id", i)
	}
	c := connect(t, engine.Options{Memory: leastMemory(t), Scratch: t.TempDir()},
		sparkPlanner, noBroadcasts, fmt.Sprint("spark.sql.shuffle.partitions=", partitions))
	sameRows(t, c.run(sql.String()).rows, []string{fmt.Sprint(500 - tables + 1)})
}

func TestAProfileHasASampleOfManyPartitions(t *testing.T) {
	const partitions, hot = 5000, 3000
	c := connect(t, engine.Options{Memory: leastMemory(t), Scratch: t.TempDir()},
		sparkPlanner, noBroadcasts, noAdaptation, fmt.Sprint("spark.sql.shuffle.partitions=", partitions))
	const sql = "SELECT count(*) FROM range(%d) a JOIN range(9) b ON greatest(a.id - %d, 0) = b.id"
	got := c.run(fmt.Sprintf(sql, 2*hot, hot))

	for _, n := range append(find(got.profile.Plan, "Sort"), joinsOf(got.profile.Plan)...) {
		listed := len(n.Metrics.PartitionRows)
		if listed > partitions/10 || listed+n.Metrics.OmittedPartitions != partitions {
			t.Errorf("%s lists %d partitions and omits %d", n.Name, listed, n.Metrics.OmittedPartitions)
		}
	}
	if largest := slices.Max(joinsOf(got.profile.Plan)[0].Metrics.PartitionRows); largest < hot {
		t.Errorf("the largest partition has %d rows", largest)
	}
	isSampled := func(s *profile.Stage) bool { return s.Count() == partitions && len(s.Tasks) < partitions/10 }
	if !slices.ContainsFunc(got.profile.Stages, isSampled) {
		t.Error("no stage has a sample of the join's tasks")
	}
}

func TestAProfileCountsTasksThatItNeverHeld(t *testing.T) {
	const tasks, rows = 70_000, 100_000
	c := connect(t, engine.Options{Memory: leastMemory(t), Scratch: t.TempDir()})
	stage := c.run(fmt.Sprintf("SELECT count(*) FROM range(0, %d, 1, %d)", rows, tasks)).profile.Stages[0]
	if stage.Count() != tasks || stage.Sum().Rows != rows || len(stage.Tasks) > 300 {
		t.Errorf("it lists %d of %d tasks, which read %d rows", len(stage.Tasks), stage.Count(), stage.Sum().Rows)
	}
}
