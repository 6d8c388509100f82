package engine_test

import (
	"regexp"
	"slices"
	"testing"

	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/testkit/slt"
)

// A mode is a way to run the conformance suite that must not change any answer.
type mode struct {
	name     string
	options  engine.Options
	settings []string
	spills   bool // every full page of every store
	cluster  bool // runs every stage
	// slow leaves out the files with large tables.
	slow bool
	// long leaves the mode out under -short, which is for the race detector.
	long bool
	// forces are facts that some case must show, and forbids those that none may.
	forces, forbids []string
}

const (
	tinyBatchRows = 3
	longBatches   = "results in long batches"
)

// modes starts with the one that forces nothing. Only that runs `plan` records.
var modes = []mode{
	{
		name: "default", forces: []string{longBatches, "several workers", "AQEShuffleRead", "BroadcastHashJoin", "RangeJoin",
			"direct tables", "bitmap tables"},
	},
	{
		name: "tiny batches", long: true, options: engine.Options{Testing: engine.Testing{BatchRows: tinyBatchRows}},
		forbids: []string{longBatches},
	},
	{
		name: "constant hash", long: true, options: engine.Options{Testing: engine.Testing{ConstantHash: true}}, slow: true,
		forces: []string{"packed tables", "general tables"}, forbids: []string{"direct tables"},
	},
	{name: "one thread", long: true, options: engine.Options{Threads: 1}, forbids: []string{"several workers"}},
	{
		name: "no adaptation", long: true, settings: []string{noAdaptation, noBroadcasts}, forces: []string{"Exchange"},
		forbids: []string{"AQEShuffleRead"},
	},
	{
		name: "Spark's planner", long: true, settings: []string{sparkPlanner},
		forces: []string{"SortMergeJoin", "BroadcastNestedLoopJoin"}, forbids: []string{"RangeJoin"},
	},
	{
		name: "large tables", long: true, slow: true, forces: []string{"tables of rows in place"},
		options: engine.Options{Testing: engine.Testing{LargeTables: true,
			Plan: physical.Forced{Hints: [2]string{plan.BroadcastHint, plan.BroadcastHint}}}},
	},
	{
		name: "broadcast left", options: hinting(plan.BroadcastHint, ""),
		forces: []string{"BroadcastHashJoin BuildLeft FullOuter", "BroadcastHashJoin BuildLeft LeftAnti",
			"BroadcastNestedLoopJoin BuildLeft LeftSemi"},
	},
	{
		name: "broadcast right", long: true, options: hinting("", plan.BroadcastHint),
		forces: []string{"BroadcastHashJoin BuildRight RightOuter"},
	},
	{
		name: "hash left", long: true, options: hinting(plan.ShuffleHashHint, ""),
		forces: []string{"ShuffledHashJoin BuildLeft LeftAnti"},
	},
	{
		name: "hash right", long: true, options: hinting("", plan.ShuffleHashHint),
		forces: []string{"ShuffledHashJoin BuildRight RightOuter"},
	},
	{
		name: "merge", options: hinting(plan.MergeHint, ""), slow: true,
		settings: []string{"spark.sql.sortMergeJoinExec.buffer.in.memory.threshold=1",
			"spark.sql.sortMergeJoinExec.buffer.spill.threshold=2"},
		forces: []string{"SortMergeJoin FullOuter", "key groups too large to buffer", "SortMergeJoin spilled"},
	},
	{
		name: "cartesian", long: true, options: hinting(plan.ShuffleReplicateNLHint, ""), slow: true,
		forces: []string{"CartesianProduct", "blocks"},
	},
	{
		name: "spill", options: engine.Options{Testing: engine.Testing{Share: tinyShare,
			Plan: physical.Forced{TableMemory: 1}}}, spills: true,
		forces: []string{"Exchange spilled", "BroadcastExchange spilled", "HashAggregate spilled", "ShuffledHashJoin spilled",
			"blocks"},
	},
	{
		name: "spilled merge", long: true, options: engine.Options{Testing: engine.Testing{Share: 4 * tinyShare}},
		spills:   true,
		settings: []string{noBroadcasts, preferMerge}, forces: []string{"Sort spilled", "SortMergeJoin spilled"},
	},
	{
		name: "cluster", long: true, cluster: true, slow: true, settings: slices.Concat(smallTasks, splitEagerly),
		forces: []string{"tasks on the cluster", "tasks that merged its files", "ShuffledHashJoin(skew=true) FullOuter",
			"BroadcastHashJoin"},
	},
	{
		name: "skew", settings: slices.Concat(splitEagerly, []string{noBroadcasts}),
		forces: []string{"ShuffledHashJoin(skew=true) Inner", "ShuffledHashJoin(skew=true) FullOuter",
			"ShuffledHashJoin(skew=true) LeftAnti"},
	},
}

var largeFiles = []string{"conformance/join_larger.slt", "spark-files/pages.slt"}

// takes reports whether a file is worth running in the mode.
func (m mode) takes(file string, records []slt.Record) bool {
	if m.slow && slices.Contains(largeFiles, file) {
		return false
	}
	return m.options.Testing.Plan.Hints == [2]string{} ||
		slices.ContainsFunc(records, func(r slt.Record) bool { return joining.MatchString(r.SQL) })
}

var joining = regexp.MustCompile(`(?i)\b(JOIN|EXISTS|INTERSECT|EXCEPT)\b|\(\s*SELECT`)

func hinting(left, right string) engine.Options {
	return engine.Options{Testing: engine.Testing{Plan: physical.Forced{Hints: [2]string{left, right}}}}
}

func (m mode) connect(t *testing.T) *client {
	m.options.Warehouse = t.TempDir()
	if m.spills {
		m.options.Testing.Budget = spillingBudget(t)
	}
	if m.cluster {
		m.options = onCluster(t, m.options, &standIn{})
	}
	return connect(t, m.options, m.settings...)
}

func (m mode) check(t *testing.T, seen facts) {
	seen.expect(t, m.forces...)
	for _, fact := range m.forbids {
		if seen[fact] {
			t.Errorf("saw %q", fact)
		}
	}
}
