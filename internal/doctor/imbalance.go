package doctor

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/doctor/plantext"
	"github.com/dovetail/dovetail/internal/run/profile"
)

// fewTasks is the most tasks that are too few for statistics.
const fewTasks = 6

// An imbalance is the largest task of a join against a typical one.
type imbalance struct {
	hot, typical profile.Task
	runnerUp     int64 // the rows of the next largest
	tasks        int
	total        int64
	heavy        int    // the tasks that are like the largest, if they have nearly all rows between them
	inferred     bool   // the hot task never finished
	typicalIs    string // what typical stands for, as a sentence has it
	side         int    // that has the hot rows, or -1 if unknown
	sideRows     int64
}

// loads returns the tasks of the join that read anything, by rows.
func (j *subject) loads() []profile.Task {
	tasks := slices.Clone(j.stage.Tasks)
	if j.stageHas("Union") { // Most tasks then belong to other branches, so only the join's own exchanges tell.
		tasks = j.branchLoads()
	}
	tasks = slices.DeleteFunc(tasks, func(t profile.Task) bool { return t.Rows <= 0 })
	slices.SortFunc(tasks, func(a, b profile.Task) int { return cmp.Compare(a.Rows, b.Rows) })
	return tasks
}

// branchLoads has the rows that each task read from the larger side. The largest is matched with its task.
func (j *subject) branchLoads() (tasks []profile.Task) {
	side := 0
	if j.Sides[1].Rows > j.Sides[0].Rows {
		side = 1
	}
	for _, rows := range slices.Sorted(slices.Values(j.reads(side))) {
		tasks = append(tasks, profile.Task{Rows: rows})
	}
	if len(tasks) == 0 {
		return nil
	}
	hot := &tasks[len(tasks)-1]
	closest := profile.Task{Rows: math.MaxInt64}
	for _, t := range j.stage.Tasks {
		if t.Rows >= hot.Rows && t.Rows < closest.Rows {
			closest = t
		}
	}
	closest.Rows = hot.Rows
	*hot = closest
	return tasks
}

func (j *subject) stageHas(parts ...string) bool {
	return slices.ContainsFunc(j.stage.Nodes, func(id int) bool {
		return j.q.nodes[id] != nil && named(j.q.nodes[id], parts...)
	})
}

// reads returns the rows that each task took from a side's exchange.
func (j *subject) reads(side int) []int64 {
	if j.shuffle(side) == nil {
		return nil
	}
	for n := j.moved[side]; n != nil && n != j.Node; n = j.q.parents[n] {
		if n.Metrics != nil && len(n.Metrics.PartitionRows) > 0 {
			return n.Metrics.PartitionRows
		}
	}
	return nil
}

// imbalance returns nil if there is nothing to compare.
func (j *subject) imbalance() *imbalance {
	s := j.stage
	tasks := j.loads()
	b := &imbalance{tasks: s.Count() + s.Missing, total: s.Sum().Rows, side: -1, typicalIs: "the median task has"}
	if s.Missing > 0 {
		if b.tasks < 2 || j.shuffle(0) == nil || j.shuffle(1) == nil || j.stageHas("Union", "Limit") {
			return nil
		}
		// The rows that no finished task has read are with the others, and one of those has at least their mean.
		written := j.Sides[0].Rows + j.Sides[1].Rows
		b.hot = profile.Task{Rows: max((written-b.total)/int64(s.Missing), s.LargestFailure.Rows)}
		b.total = max(written, b.total)
		if len(tasks) > 0 && tasks[len(tasks)-1].Rows >= b.hot.Rows {
			b.hot = tasks[len(tasks)-1]
			tasks = tasks[:len(tasks)-1]
		} else {
			b.inferred = true
		}
		if len(tasks) > 0 && s.Count() >= s.Missing {
			b.typical = tasks[(len(tasks)-1)/2]
		} else {
			b.spreadRest(b.tasks, "the others have on average")
		}
		return b
	}
	if len(tasks) == 0 || len(s.Tasks) < 2 {
		return nil
	}
	b.heavy = heavyTasks(tasks) * s.Count() / len(s.Tasks)
	b.hot = tasks[len(tasks)-1]
	tasks = tasks[:len(tasks)-1]
	if len(tasks) > 0 {
		b.typical = tasks[len(tasks)/2]
		b.runnerUp = tasks[len(tasks)-1].Rows
	}
	measured := j.measuredPartitions()
	partitions := j.partitionsBeforeMerging()
	switch {
	case len(measured) > b.tasks && measured[len(measured)-1].Rows >= max(b.hot.Rows/2, b.typical.Rows+leastHotRows):
		// One partition outlasts the tasks that the others were merged into.
		b.heavy = heavyTasks(measured)
		b.typical = measured[(len(measured)-1)/2]
		b.typicalIs = "before they were merged, the median partition had"
	case partitions > b.tasks && b.hot.Bytes > j.largestMergedBytes() && b.hot.Rows > 2*b.typical.Rows:
		// Merging stops at a target size, so this task is a single partition. The others hide the usual size of one.
		b.spreadRest(partitions, "before they were merged, the other partitions had on average")
	}
	return b
}

// measuredPartitions returns, by rows, the join's partitions that had any, as they were before merging.
// A log does not have them.
func (j *subject) measuredPartitions() (partitions []profile.Task) {
	if !j.q.isDovetail() || j.q.isAuto() || j.plan.SkewSplit {
		return nil
	}
	var sides [2][]int64
	for side := range sides {
		if exchange := j.shuffle(side); exchange != nil && exchange.Metrics != nil {
			sides[side] = exchange.Metrics.PartitionRows
		}
	}
	for i := range min(len(sides[0]), len(sides[1])) {
		if rows := sides[0][i] + sides[1][i]; rows > 0 {
			partitions = append(partitions, profile.Task{Rows: rows})
		}
	}
	slices.SortFunc(partitions, func(a, b profile.Task) int { return cmp.Compare(a.Rows, b.Rows) })
	return partitions
}

// spreadRest takes as typical an even share of the rows outside the hot task.
func (b *imbalance) spreadRest(parts int, is string) {
	b.typical = profile.Task{Rows: (b.total - b.hot.Rows) / int64(parts-1)}
	b.typicalIs = is
}

// heavyTasks counts the tasks with a quarter of the last one's rows or more, if those have nine tenths of all rows.
// A few equally common keys give that, as hashing puts up to three or four in one task.
func heavyTasks(tasks []profile.Task) (heavy int) {
	var theirs, all int64
	for _, t := range tasks {
		all += t.Rows
		if t.Rows >= tasks[len(tasks)-1].Rows/4 {
			heavy++
			theirs += t.Rows
		}
	}
	if ratio(theirs, all) < 0.9 {
		return 0
	}
	return heavy
}

// partitionsBeforeMerging returns the partitions of the join's exchanges if adaptive execution merged them
// into too few tasks for a median to mean much, or 0.
func (j *subject) partitionsBeforeMerging() int {
	if j.q.isAuto() || j.stage.Count() > fewTasks || !j.isMerged() {
		return 0
	}
	return max(partitionsOf(j.shuffle(0)), partitionsOf(j.shuffle(1)))
}

func (j *subject) isMerged() bool {
	return slices.ContainsFunc(j.moved[:], func(n *profile.Node) bool {
		return j.q.parents[n] != nil && strings.Contains(j.q.parents[n].Arguments, "coalesced")
	})
}

// partitionsOf reads the n of hashpartitioning(keys, n), or returns 0.
func partitionsOf(exchange *profile.Node) int {
	if exchange == nil {
		return 0
	}
	// The count ends the first brackets, as in hashpartitioning(id#1, 200).
	open := strings.IndexByte(exchange.Arguments, '(')
	keys, _, _ := plantext.Enclosed(exchange.Arguments[max(open, 0):])
	n, _ := strconv.Atoi(keys[strings.LastIndexByte(keys, ' ')+1:])
	return n
}

// largestMergedBytes bounds a task of merged partitions: Spark's target, and a small neighbour on either side.
func (j *subject) largestMergedBytes() int64 {
	q := j.q
	target := q.bytes(advisoryKey, defaultAdvisoryBytes)
	if q.text("spark.sql.adaptive.coalescePartitions.parallelismFirst") != "false" {
		parallelism := min(q.bytes("spark.default.parallelism", int64(q.app.Cores)), int64(j.stage.Count()))
		target = min(target, j.stage.Sum().Bytes/max(parallelism, 1))
	}
	least := q.bytes("spark.sql.adaptive.coalescePartitions.minPartitionSize", 1<<20)
	return max(target, least) + least
}

// findHotSide reports whether the hot rows come from this join's own inputs. A stage can hold several joins.
func (j *subject) findHotSide(b *imbalance) bool {
	var excess [2]int64
	for side := range excess {
		rows := j.reads(side)
		switch {
		case b.inferred && j.stage.Omitted == 0:
			excess[side] = j.Sides[side].Rows
			for _, n := range rows {
				excess[side] -= n
			}
			excess[side] = slices.Max(append([]int64{excess[side] / int64(j.stage.Missing)}, rows...))
		case len(rows) > 0:
			excess[side] = slices.Max(rows)
		case j.sharesStageWithJoin(side):
		default: // Not measured by task, as a bucketed table is not. It cannot hold more than all of its rows.
			excess[side] = -1
		}
	}
	hotter := slices.Index(excess[:], max(excess[0], excess[1]))
	if excess[hotter] >= b.hot.Rows/3 || b.inferred && excess[hotter] > 0 {
		b.side = hotter
		b.sideRows = excess[hotter]
		return true
	}
	var candidates []int
	for side := range excess {
		if excess[side] < 0 && (j.Sides[side].Rows < 0 || j.Sides[side].Rows >= b.hot.Rows/2) {
			candidates = append(candidates, side)
		}
	}
	if len(candidates) == 1 {
		b.side = candidates[0]
	}
	return len(candidates) > 0
}

// sharesStageWithJoin reports whether a side comes, without an exchange, from a shuffled join.
func (j *subject) sharesStageWithJoin(side int) bool {
	return j.moved[side] == nil && slices.ContainsFunc(j.q.joins, func(other *subject) bool {
		return other != j && other.stage == j.stage && other.isShuffled() &&
			slices.Contains(j.q.below(j.Node.Inputs[side]), other.Node)
	})
}
