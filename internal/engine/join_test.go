package engine_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/run/profile"
)

var joinSeeds = flag.Int("join-seeds", 8, "at least how many random queries each strategy gets for each join type")

// A strategy is a way to make a join run by one algorithm.
type strategy struct {
	name     string
	hint     string
	shape    shape
	settings []string
	testing  engine.Testing
	types    string // those that it serves; all if empty
	// operator and arguments are in the join's line of the final plan.
	operator, arguments string
	// reaches is what must happen in the join at least once for each join type.
	reaches []string
}

func strategies() (all []strategy) {
	tiny := engine.Testing{Share: tinyShare / 4}
	unfit := tiny
	unfit.Plan.TableMemory = 1
	for _, side := range []struct{ alias, build, sparkBroadcasts, sparkHashes string }{
		{"l", "BuildLeft", "INNER CROSS RIGHT", "INNER CROSS LEFT RIGHT FULL"},
		{"r", "BuildRight", "INNER CROSS LEFT SEMI ANTI", ""},
	} {
		broadcast, hash, spark := "BROADCAST("+side.alias+")", "SHUFFLE_HASH("+side.alias+")", []string{sparkPlanner}
		for _, s := range []strategy{
			{name: "broadcast", hint: broadcast, shape: keys, operator: "BroadcastHashJoin"},
			{
				name: "Spark's broadcast", hint: broadcast, shape: keys, settings: spark, types: side.sparkBroadcasts,
				operator: "BroadcastHashJoin",
			},
			{name: "hash", hint: hash, shape: keys, operator: "ShuffledHashJoin"},
			{
				name: "Spark's hash", hint: hash, shape: keysAnd(oneBound), settings: spark, types: side.sparkHashes,
				operator: "ShuffledHashJoin",
			},
			{
				name: "hash in a tiny share", hint: hash, shape: keys, testing: tiny, operator: "ShuffledHashJoin",
				reaches: []string{"partitions split again", "blocks"},
			},
			{
				name: "skewed hash", hint: hash, shape: keys, settings: splitEagerly, operator: "ShuffledHashJoin",
				reaches: []string{"ShuffledHashJoin(skew=true)"},
			},
			{
				name: "skewed hash in a tiny share", hint: hash, shape: keys, settings: splitEagerly, testing: tiny,
				operator: "ShuffledHashJoin", reaches: []string{"ShuffledHashJoin(skew=true)"},
			},
			{name: "loop", hint: broadcast, shape: unequal, operator: "BroadcastNestedLoopJoin"},
			{name: "Spark's loop", hint: broadcast, shape: twoBounds, settings: spark, operator: "BroadcastNestedLoopJoin"},
			{
				name: "blocked loop", hint: broadcast, shape: unequal, testing: unfit, operator: "BroadcastNestedLoopJoin",
				reaches: []string{"blocks"},
			},
			{name: "one bound", hint: broadcast, shape: oneBound, operator: "RangeJoin"},
			{name: "two bounds", hint: broadcast, shape: twoBounds, operator: "RangeJoin"},
			{
				name: "blocked bounds", hint: broadcast, shape: twoBounds, testing: unfit, operator: "RangeJoin",
				reaches: []string{"blocks"},
			},
			{
				name: "or", hint: broadcast, shape: alternatives, operator: "BroadcastHashJoin",
				reaches: []string{"multiple tables"},
			},
			{
				name: "blocked or", hint: broadcast, shape: alternatives, testing: unfit, operator: "BroadcastHashJoin",
				reaches: []string{"blocks"},
			},
		} {
			s.name, s.arguments = s.name+" "+side.alias, side.build
			all = append(all, s)
		}
	}
	smallGroups := []string{"spark.sql.sortMergeJoinExec.buffer.in.memory.threshold=2",
		"spark.sql.sortMergeJoinExec.buffer.spill.threshold=3"}
	largeGroup, shuffled := "key groups too large to buffer", []string{noBroadcasts}
	return append(all, []strategy{
		{name: "merge", hint: "MERGE(l)", shape: keys, operator: "SortMergeJoin"},
		{
			name: "Spark's merge", shape: keysAnd(oneBound), settings: []string{sparkPlanner, noBroadcasts},
			operator: "SortMergeJoin",
		},
		{
			name: "merge in a tiny share", hint: "MERGE(r)", shape: keys, testing: tiny, operator: "SortMergeJoin",
			reaches: []string{largeGroup},
		},
		{
			name: "merge of small groups", hint: "MERGE(l)", shape: keys, settings: smallGroups, operator: "SortMergeJoin",
			reaches: []string{largeGroup, "SortMergeJoin spilled"},
		},
		{
			name: "skewed merge", hint: "MERGE(l)", shape: keys, settings: slices.Concat(splitEagerly, smallGroups),
			operator: "SortMergeJoin", reaches: []string{"SortMergeJoin(skew=true)"},
		},
		{
			name: "Spark's skewed merge", shape: keys,
			settings: slices.Concat(splitEagerly, []string{sparkPlanner, noBroadcasts}),
			types:    "INNER CROSS LEFT RIGHT SEMI ANTI", operator: "SortMergeJoin",
			reaches: []string{"SortMergeJoin(skew=true)"},
		},
		{name: "broadcast given up l", hint: "BROADCAST(l)", shape: keys, testing: unfit, operator: "ShuffledHashJoin"},
		{name: "broadcast given up r", hint: "BROADCAST(r)", shape: keys, testing: unfit, operator: "ShuffledHashJoin"},
		{
			name: "cartesian", hint: "SHUFFLE_REPLICATE_NL(l)", shape: anyShape, types: "INNER CROSS",
			operator: "CartesianProduct",
		},
		{
			name: "Spark's cartesian", shape: unequal, settings: []string{sparkPlanner, noBroadcasts}, testing: tiny,
			types: "INNER CROSS", operator: "CartesianProduct",
		},
		{name: "keys and one bound", shape: keysAnd(oneBound), operator: "RangeJoin"},
		{name: "keys and two bounds", shape: keysAnd(twoBounds), operator: "RangeJoin"},
		{name: "shuffled keys and one bound", shape: keysAnd(oneBound), settings: shuffled, operator: "RangeJoin"},
		{
			name: "shuffled keys and two bounds", shape: keysAnd(twoBounds), settings: slices.Concat(splitEagerly, shuffled),
			testing: tiny, operator: "RangeJoin",
		},
		{
			name: "any, as measured", shape: anyShape,
			settings: []string{noBroadcasts, "spark.sql.adaptive.autoBroadcastJoinThreshold=500"},
		},
		{name: "Spark's any, as measured", shape: anyShape, settings: []string{
			sparkPlanner, noBroadcasts, "spark.sql.adaptive.autoBroadcastJoinThreshold=500",
			"spark.sql.adaptive.advisoryPartitionSizeInBytes=1000",
			"spark.sql.adaptive.maxShuffledHashJoinLocalMapThreshold=1000",
		}},
	}...)
}

func TestJoinsAgreeWithANestedLoop(t *testing.T) {
	for i, s := range strategies() {
		for j, typ := range joinTypes {
			if s.types != "" && !strings.Contains(s.types, typ.sql) {
				continue
			}
			t.Run(s.name+"/"+typ.sql, func(t *testing.T) {
				t.Parallel()
				const patience = 200
				roomy := newBudget(t)
				budgets := []*memory.Budget{roomy, roomy, roomy, spillingBudget(t)}
				seen, wanted := facts{}, append(slices.Clip(s.reaches), "the join ran")
				seeds := *joinSeeds
				if testing.Short() {
					seeds = 1
				}
				for seed := 0; seed < seeds || seed < patience && seen.missing(wanted) != nil; seed++ {
					s.check(t, typ, rand.New(rand.NewPCG(uint64(i*len(joinTypes)+j), uint64(seed))), budgets, seen)
				}
				seen.expect(t, wanted...)
			})
		}
	}
}

// check runs one random query, whose top join is of the type and the strategy, under random conditions.
func (s strategy) check(t *testing.T, typ joinType, random *rand.Rand, budgets []*memory.Budget, seen facts) {
	var c *client
	g := newGenerator(random, func(sql string) string { return "SELECT * FROM " + c.write(sql) })
	options, settings := s.surroundings(g)
	options.Testing.Budget = oneOf(g, budgets...)
	c = newClient(t, options, settings...)

	tables := oneOf(g, [2]int{1, 1}, [2]int{1, 1}, [2]int{1, 1}, [2]int{2, 1}, [2]int{1, 2}, [2]int{3, 1}, [2]int{2, 2})
	maxRows := map[int]int{2: 40, 3: 14, 4: 8}[tables[0]+tables[1]]
	left, right := g.chain(tables[0], maxRows), g.chain(tables[1], maxRows)
	on := g.condition(s.shape, left, right)
	if typ.conditionOptional && (s.operator == "CartesianProduct" || s.operator == "BroadcastNestedLoopJoin") &&
		g.oneIn(2) {
		on = predicate{holds: func(_, _ tuple) bool { return true }}
	}
	q := g.ask(nestedLoop(left, right, typ, on, s.hint))

	got, err := c.try(t.Context(), q.sql)
	var mistake string
	if err != nil {
		mistake = err.Error()
	} else if mistake = q.mistake(got.rows); mistake == "" {
		checkReasons(t, got.profile)
		if s.hint != "" || tables == [2]int{1, 1} { // Or else the optimizer may have moved the join.
			mistake = s.mistakeInPlan(got.profile, seen)
		}
	}
	if mistake == "" {
		return
	}
	if got.profile != nil {
		mistake += "\n" + got.profile.Text()
	}
	t.Fatalf("%s\n%s\nwith %+v and %q", mistake, q.sql, options, settings)
}

// surroundings picks what must not change an answer.
func (s strategy) surroundings(g *generator) (engine.Options, []string) {
	options := engine.Options{Threads: oneOf(g, 1, 2, 3, 5), Testing: s.testing}
	options.Testing.BatchRows, options.Testing.ConstantHash = oneOf(g, 1, 2, 7, 0), g.oneIn(3)
	options.Testing.LargeTables = g.oneIn(3)
	if g.oneIn(4) && options.Testing.Share == 0 {
		options.Testing.Share = tinyShare
	}
	settings := []string{fmt.Sprint("spark.sql.shuffle.partitions=", oneOf(g, 1, 3, 3, 8, 8, 8))}
	if g.oneIn(4) && !slices.Contains(s.settings, splitEagerly[0]) {
		settings = append(settings, noAdaptation)
	}
	if g.oneIn(3) {
		settings = append(settings, "spark.sql.adaptive.coalescePartitions.enabled=false")
	}
	return options, append(settings, s.settings...)
}

// mistakeInPlan says how the top join differs from the strategy, or is empty.
func (s strategy) mistakeInPlan(p *profile.Profile, seen facts) string {
	planned := joinsOf(p.Initial)[0]
	final := joinsOf(p.Plan)
	if len(final) == 0 || final[0].ID != planned.ID {
		if slices.ContainsFunc(p.Changes, func(change string) bool { return strings.Contains(change, "is empty") }) {
			return ""
		}
		return "the join is gone, though no side was empty"
	}
	join := final[0]
	if s.testing.Plan.TableMemory > 0 && slices.ContainsFunc(join.Inputs, isEmptyBroadcast) {
		return "" // It fits in any memory.
	}
	if !strings.HasPrefix(join.Name, s.operator) || !strings.Contains(join.Arguments, s.arguments) {
		return fmt.Sprintf("the join is a %s, not a %s %s", join.Name, s.operator, s.arguments)
	}
	seen.add(join)
	seen["the join ran"] = true
	return ""
}

func isEmptyBroadcast(n *profile.Node) bool {
	return n.Name == "BroadcastExchange" && n.Metrics.Rows == 0
}
