package doctor

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/run/profile"
)

const (
	// partitionBytes is the middle of the 100 to 200 MB that suit a task.
	partitionBytes = 150_000_000
	// leastSpillShare is the part of its input that a join must spill for that to matter.
	leastSpillShare = 0.1
	mostPartitions  = 100_000
)

// spill finds a join whose partitions do not fit in memory, where no hot key explains that.
func spill(j *subject) *Finding {
	s := j.stage
	spilled := j.spilled()
	if s == nil || j.has(OversizedBroadcast) {
		return nil
	}
	input := max(j.bytesOf(0), 0) + max(j.bytesOf(1), 0)
	starved := s.OutOfMemory > 0 && j.q.Profile.State != profile.Succeeded && j.isShuffled() &&
		!j.sharesStageWithJoin(0) && !j.sharesStageWithJoin(1)
	if !starved && (spilled == 0 || float64(spilled) < leastSpillShare*float64(input)) {
		return nil
	}
	spilling := 0
	busy := 0
	for _, t := range s.Tasks {
		if t.Spilled > 0 {
			spilling++
		}
		if t.Rows > 0 {
			busy++
		}
	}
	if (j.has(Skew) || j.plan.SkewSplit && !j.q.isDovetail()) && 2*spilling <= busy {
		return nil
	}
	tasks := max(s.Count()+s.Missing, 1)
	f := &Finding{
		Cause:   Spill,
		Cost:    share(wall(s), ratio(spilled, input)/2),
		Summary: fmt.Sprintf("The join does not fit in memory, and spilled %s to disk.", size(spilled)),
	}
	f.addEvidence("Its input is %s in %s tasks, %s each.", size(input), count(int64(tasks)), size(input/int64(tasks)))
	if spilling > 0 {
		f.addEvidence("%.0f%% of the tasks spilled.", 100*ratio(int64(spilling), int64(max(busy, spilling))))
	}
	if starved {
		f.Cost = wall(s)
		f.Summary = "The join's partitions are too large for the memory of a task."
	}
	f.Evidence = append(f.Evidence, j.slowestTask()...)
	if j.q.isDovetail() {
		f.addEvidence("The memory budget was %s.", size(j.q.Profile.Budget))
		// A table and its index take up to three times the bytes of narrow rows.
		budget := roundSize(max(2*j.q.Profile.Budget, j.q.Profile.Budget+spilled, 3*min(j.bytesOf(0), j.bytesOf(1))))
		f.Fixes = []*Fix{{Title: fmt.Sprintf("Give dovetail more memory: --memory %sB", strings.ToUpper(budget))}}
		return f
	}
	f.Fixes = j.spillFixes(input, spilled, tasks)
	return f
}

// spilled returns what the join and its own sorts spilled. In dovetail, exchanges too stay in memory if they fit.
func (j *subject) spilled() (bytes int64) {
	nodes := []*profile.Node{j.Node}
	for side, exchange := range j.moved {
		for n := j.Node.Inputs[side]; onlyCarries(n); n = n.Inputs[0] {
			nodes = append(nodes, n)
		}
		if exchange != nil && j.q.isDovetail() {
			nodes = append(nodes, exchange)
		}
	}
	for _, n := range nodes {
		if n.Metrics != nil {
			bytes += n.Metrics.Spilled
		}
	}
	return bytes
}

func (j *subject) spillFixes(input, spilled int64, tasks int) (fixes []*Fix) {
	q := j.q
	// Where tasks of the usual size spill too, memory is scarce: aim at a quarter of what one could hold.
	held := max(1-ratio(spilled, input+spilled), 0.1)
	partitions := math.Ceil(ratio(input, partitionBytes))
	if partitions < 2*float64(tasks) {
		partitions = math.Ceil(4 * float64(tasks) / held)
	}
	n := int(min(partitions, mostPartitions))
	if cores := q.app.Cores; cores > 0 && n > cores { // Whole waves of tasks.
		n = (n + cores - 1) / cores * cores
	}
	if j.shuffle(0) != nil && j.shuffle(1) != nil && !isRequested(j.shuffle(0)) && !isRequested(j.shuffle(1)) {
		values := map[string]string{}
		if n > partitionsOf(j.shuffle(0)) {
			values[partitionsKey] = strconv.Itoa(n)
			if q.text(initialPartitionsKey) != "" {
				values[initialPartitionsKey] = strconv.Itoa(n)
			}
		}
		// Adaptive execution would merge them again. It goes by their stored size.
		stored := int64(ratio(j.stage.Sum().Bytes, int64(j.stage.Count())) * float64(tasks) / float64(n))
		if q.query.Adaptive && stored > 0 && q.bytes(advisoryKey, defaultAdvisoryBytes) > 2*stored {
			values[advisoryKey] = roundSize(stored)
		}
		if len(values) > 0 {
			title := fmt.Sprintf("Use %s partitions of about %s", count(int64(n)), size(input/int64(n)))
			fixes = append(fixes, settingsFix(title, values))
		}
	} else if s := j.sketch(); len(s.nullSafe) > 0 {
		var v variant
		for side, alias := range aliases {
			// The hint takes only columns, which a subquery names without its alias.
			keys := strings.ReplaceAll(strings.Join(s.keys[side], ", "), alias+".`", "`")
			v.relations[side] = fmt.Sprintf("(SELECT /*+ REPARTITION(%d, %s) */ * FROM %s)", n, keys, s.relations[side])
			v.frames[side] = fmt.Sprintf("%s.repartition(%d, %s)", alias, n, pyList(s.keys[side], pyExpr))
		}
		title := fmt.Sprintf("Repartition both sides into %s partitions, or store the tables in that many buckets",
			count(int64(n)))
		fixes = append(fixes, s.fix(title, v))
	}
	side, small := j.smallerSide()
	fitsInMemory := small >= 0 && float64(small) <= held*float64(input)/8
	switch {
	case j.plan.Strategy == "ShuffledHashJoin" && j.stage.OutOfMemory > 0:
		const title = "Merge instead of hashing, since a sort can spill and Spark's hash table cannot"
		fixes = append(fixes, j.sketch().hintFix(title, "MERGE", side))
	case j.plan.Strategy == "SortMergeJoin" && j.canCopy(side) && !q.isBefore("3.0") && fitsInMemory:
		title := fmt.Sprintf("Hash %s, about %s a task, so that nothing is sorted", j.title(side), size(small/int64(tasks)))
		fixes = append(fixes, j.sketch().hintFix(title, "SHUFFLE_HASH", side))
	}
	memory := roundSize(2 * q.bytes("spark.executor.memory", 1<<30))
	return append(fixes, &Fix{
		Title:   fmt.Sprintf("Give each task more memory, when the application starts: --executor-memory %s", memory),
		PySpark: fmt.Sprintf(`spark = SparkSession.builder.config("spark.executor.memory", %q).getOrCreate()`, memory),
	})
}

func (j *subject) smallerSide() (side int, bytes int64) {
	if j.bytesOf(0) < j.bytesOf(1) {
		return 0, j.bytesOf(0)
	}
	return 1, j.bytesOf(1)
}
