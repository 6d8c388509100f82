package engine_test

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill/spilltest"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/run/profile"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// Settings that many tests give, as "key=value".
const (
	sparkPlanner = "dovetail.planner=spark"
	noBroadcasts = "spark.sql.autoBroadcastJoinThreshold=-1"
	noAdaptation = "spark.sql.adaptive.enabled=false"
	preferMerge  = "spark.sql.join.preferSortMergeJoin=true"
)

// splitEagerly makes a partition of a few rows skewed.
var splitEagerly = []string{
	"spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes=1", "spark.sql.adaptive.skewJoin.skewedPartitionFactor=1",
	"spark.sql.adaptive.advisoryPartitionSizeInBytes=100", "spark.sql.adaptive.forceOptimizeSkewedJoin=true",
}

// testMemory and testThreads keep plans the same on every machine.
const (
	testMemory  = 256 << 20
	testThreads = 3
)

// tinyShare holds a few dozen narrow rows.
const tinyShare = 2 << 10

// newBudget returns a budget for one engine after another, which spares each of them mapping its memory.
func newBudget(t *testing.T) *memory.Budget {
	budget := memory.NewBudget(testMemory)
	t.Cleanup(budget.Trim)
	return budget
}

// spillingBudget returns a budget that moves every full page of every store to disk.
func spillingBudget(t *testing.T) *memory.Budget {
	budget := newBudget(t)
	budget.SetGate(budget.ReclaimAll)
	return budget
}

// A client is a session on an engine of its own, which must hold nothing between queries.
type client struct {
	t       *testing.T
	engine  *engine.Engine
	session *engine.Session
	disk    *spilltest.Disk // nil if the engine has a scratch folder
}

// connect returns a client that lasts for the test.
func connect(t *testing.T, options engine.Options, settings ...string) *client {
	c := newClient(t, options, settings...)
	t.Cleanup(func() { noError(t, c.engine.Close()) })
	return c
}

// newClient is connect for a budget that outlives the client.
func newClient(t *testing.T, options engine.Options, settings ...string) *client {
	options.Memory, options.Threads = cmp.Or(options.Memory, testMemory), cmp.Or(options.Threads, testThreads)
	if options.Testing.Disk == nil && options.Scratch == "" {
		options.Testing.Disk = &spilltest.Disk{}
	}
	options.Testing.ValidatePlans = true
	e, err := engine.New(options)
	noError(t, err)
	c := &client{t: t, engine: e, session: e.NewSession()}
	c.disk, _ = options.Testing.Disk.(*spilltest.Disk)
	c.set(settings...)
	return c
}

func (c *client) set(settings ...string) {
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		noError(c.t, c.session.Set(key, value))
	}
}

func (c *client) prepare(ctx context.Context, sql string) (*engine.Query, error) {
	return c.session.Prepare(ctx, sqlerr.Span{Text: sql, End: len(sql)}, engine.Params{})
}

// A result is what a query gave.
type result struct {
	rows     []string // with tabs between the columns
	profile  *profile.Profile
	warnings []string
}

// try runs a query, which may fail.
func (c *client) try(ctx context.Context, sql string) (r result, err error) {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(ctx, caseTimeout)
	defer cancel()
	q, err := c.prepare(ctx, sql)
	if err != nil {
		return r, err
	}
	err = q.AsText().Run(ctx, func(b *vector.Batch) error {
		vectors, err := b.LoadAll(nil)
		for row := 0; row < b.Len && err == nil; row++ {
			r.rows = append(r.rows, strings.Clone(rowLine(vectors, row)))
		}
		return err
	})
	r.profile, r.warnings = q.Profile(), q.Warnings()
	c.checkIdle(sql)
	return r, err
}

func (c *client) run(sql string) result {
	c.t.Helper()
	r, err := c.try(c.t.Context(), sql)
	if err != nil {
		c.t.Fatalf("%v\n%s", err, sql)
	}
	return r
}

// tryWrite writes a query's rows to a folder, which may fail.
func (c *client) tryWrite(ctx context.Context, sql, dir string) (*profile.Profile, error) {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(ctx, caseTimeout)
	defer cancel()
	q, err := c.prepare(ctx, sql)
	if err != nil {
		return nil, err
	}
	_, err = q.Write(ctx, dir, false)
	c.checkIdle(sql)
	return q.Profile(), err
}

// write puts a query's rows in a new folder, and returns that as a table for FROM.
func (c *client) write(sql string) (table string) {
	c.t.Helper()
	dir := c.t.TempDir() + "/table"
	if _, err := c.tryWrite(c.t.Context(), sql, dir); err != nil {
		c.t.Fatalf("%v\n%s", err, sql)
	}
	return parquetAt(dir)
}

func parquetAt(dir string) string { return "parquet.`" + dir + "`" }

func (c *client) checkIdle(after string) {
	c.t.Helper()
	if reserved := c.engine.Reserved(); reserved != 0 {
		c.t.Fatalf("%d bytes are still reserved after\n%s", reserved, after)
	}
	if c.disk == nil {
		return
	}
	if _, open, _ := c.disk.Files(); open != 0 {
		c.t.Fatalf("%d spill files are still open after\n%s", open, after)
	}
}

func sorted(rows []string) []string { return slices.Sorted(slices.Values(rows)) }

// find returns the operators whose names start with the prefix, from the top.
func find(plan *profile.Node, prefix string) (found []*profile.Node) {
	plan.Walk(func(n *profile.Node) {
		if strings.HasPrefix(n.Name, prefix) {
			found = append(found, n)
		}
	})
	return found
}

// joinsOf returns the joins of a plan, from the top.
func joinsOf(plan *profile.Node) (joins []*profile.Node) {
	plan.Walk(func(n *profile.Node) {
		if strings.Contains(n.Name, "Join") || n.Name == "CartesianProduct" {
			joins = append(joins, n)
		}
	})
	return joins
}

var (
	joinTypeInPlan  = regexp.MustCompile(`\b(Inner|Cross|\w+Outer|LeftSemi|LeftAnti)\b`)
	buildSideInPlan = regexp.MustCompile(`\bBuild(Left|Right)\b`)
)

// facts is what was seen in some runs: an operator's name, alone or followed by "spilled", by its
// join type, or by its build side and join type; and the events of its metrics.
type facts map[string]bool

func (f facts) addPlan(plan *profile.Node) { plan.Walk(f.add) }

func (f facts) add(n *profile.Node) {
	f[n.Name] = true
	if typ := joinTypeInPlan.FindString(n.Arguments); typ != "" {
		f[n.Name+" "+typ], f[n.Name+" "+buildSideInPlan.FindString(n.Arguments)+" "+typ] = true, true
	}
	if n.Metrics == nil {
		return
	}
	for event := range n.Metrics.Events {
		f[event] = true
	}
	if n.Metrics.Workers > 1 {
		f["several workers"] = true
	}
	if n.Metrics.Spilled > 0 {
		f[n.Name+" spilled"] = true
	}
}

func (f facts) missing(wanted []string) (missing []string) {
	for _, fact := range wanted {
		if !f[fact] {
			missing = append(missing, fact)
		}
	}
	return missing
}

func (f facts) expect(t *testing.T, wanted ...string) {
	t.Helper()
	if missing := f.missing(wanted); missing != nil {
		t.Errorf("never saw %q", missing)
	}
}

func sameRows(t *testing.T, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Error(difference(got, want))
	}
}

var operatorName = regexp.MustCompile(`Broadcast(Hash|Nested|Exchange)|ShuffledHash|SortMerge|Cartesian|RangeJoin|` +
	`AQEShuffleRead|HashAggregate|\b(Exchange|Sort|Coalesce)\b`)

// checkReasons checks that each join says why it was chosen.
// Users search plans for operator names, so no sentence may hold one.
func checkReasons(t *testing.T, p *profile.Profile) {
	t.Helper()
	sentences := slices.Clone(p.Changes)
	for _, join := range slices.Concat(joinsOf(p.Initial), joinsOf(p.Plan)) {
		sentences = append(append(sentences, join.Reason), join.Notes...)
		if join.Reason == "" {
			t.Errorf("%s gives no reason", join.Name)
		}
	}
	for _, sentence := range sentences {
		if operatorName.MatchString(sentence) {
			t.Errorf("%q spells an operator", sentence)
		}
	}
}
