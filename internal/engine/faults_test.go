package engine_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill/spilltest"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/storage/storagetest"
)

// A workload is a query over the tables $a and $b that goes through some of the places where a run can fail.
type workload struct {
	name     string
	sql      string
	settings []string
	writes   bool
	shows    []string // in a run without faults
}

var workloads = []workload{
	{
		name:  "hash and aggregate",
		sql:   "SELECT /*+ SHUFFLE_HASH(b) */ a.s, count(*), max(b.s) FROM $a a FULL JOIN $b b ON a.k = b.k GROUP BY a.s",
		shows: []string{"Exchange spilled", "ShuffledHashJoin spilled", "HashAggregate spilled", "blocks"},
	},
	{
		name: "merge", sql: "SELECT /*+ MERGE(b) */ a.id, b.s FROM $a a LEFT JOIN $b b ON a.k = b.k AND a.id < b.id",
		settings: []string{"spark.sql.sortMergeJoinExec.buffer.in.memory.threshold=5"},
		shows:    []string{"Sort spilled", "SortMergeJoin spilled"},
	},
	{
		name: "broadcasts and a limit",
		sql: `SELECT * FROM (SELECT /*+ BROADCAST(b, c) */ a.id, b.s, c.id c FROM $a a FULL JOIN $b b ON a.id = b.k
			LEFT JOIN $b c ON a.id BETWEEN c.id AND c.id + 1 LIMIT 1000) ORDER BY id, s, c LIMIT 50`,
		shows: []string{"BroadcastExchange spilled", "BroadcastHashJoin", "RangeJoin", "GlobalLimit",
			"TakeOrderedAndProject"},
	},
	{
		name: "sort and write", sql: "SELECT * FROM $a ORDER BY s, id", writes: true,
		shows: []string{"Exchange spilled", "Sort spilled"},
	},
	{
		name: "join and write", sql: "SELECT a.*, b.s t FROM $a a LEFT JOIN $b b ON a.id = b.id", writes: true,
		shows: []string{"column chunks copied"},
	},
}

// A rig is the surroundings of one run, in which one thing can be made to fail.
type rig struct {
	disk     *spilltest.Disk
	store    *storagetest.Store
	charges  atomic.Int64
	onCharge func(count int) error
	cancel   context.CancelFunc
}

func newRig() *rig {
	return &rig{disk: &spilltest.Disk{}, store: storagetest.FailNth(storage.Local{}, 0),
		onCharge: func(int) error { return nil }}
}

// A fault makes the nth of some kind of call go wrong.
type fault struct {
	name  string
	cause error
	arm   func(r *rig, n int) (struck func() bool)
}

var errRefused = errors.New("refused by the test")

func refuseIf(refuse bool) error {
	if refuse {
		return sqlerr.MemoryBudgetExceeded.New("%w", errRefused)
	}
	return nil
}

func atCharge(strike func(r *rig, count, n int) error) func(*rig, int) func() bool {
	return func(r *rig, n int) func() bool {
		r.onCharge = func(count int) error { return strike(r, count, n) }
		return func() bool { return r.charges.Load() >= int64(n) }
	}
}

var faults = []fault{
	{"spill file", spilltest.ErrInjected, func(r *rig, n int) func() bool {
		r.disk.FailNth = n
		return r.disk.Failed
	}},
	{"data file", storagetest.ErrInjected, func(r *rig, n int) func() bool {
		r.store = storagetest.FailNth(storage.Local{}, n)
		return r.store.Failed
	}},
	{"one reservation", errRefused, atCharge(func(_ *rig, count, n int) error { return refuseIf(count == n) })},
	{"later reservations", errRefused, atCharge(func(_ *rig, count, n int) error { return refuseIf(count >= n) })},
	{"cancel", context.Canceled, atCharge(func(r *rig, count, n int) error {
		if count == n {
			r.cancel()
		}
		return nil
	})},
}

func TestEveryFaultGivesAnErrorOrTheRightAnswer(t *testing.T) {
	c := connect(t, engine.Options{})
	tables := strings.NewReplacer(
		"$a", c.write("SELECT id, if(id % 3 = 0, 0, nullif(id % 50, 7)) k, repeat(string(id * 37 % 53), 30) s "+
			"FROM range(0, 90, 1, 2)"),
		"$b", c.write("SELECT id, if(id % 2 = 0, 0, id) k, repeat(string(id), 40) s FROM range(0, 40, 1, 2)"))
	for _, w := range workloads {
		w.sql = tables.Replace(w.sql)
		want := sorted(c.run(w.sql).rows)
		for _, f := range faults {
			t.Run(w.name+"/"+f.name, func(t *testing.T) {
				t.Parallel()
				w.failEach(t, f, want)
			})
		}
	}
}

func (w workload) failEach(t *testing.T, f fault, want []string) {
	reader, budget, dir := connect(t, engine.Options{}), newBudget(t), filepath.Join(t.TempDir(), "out")
	step := 1
	if testing.Short() {
		step = 11
	}
	for n := 1; ; n += step {
		r := newRig()
		struck := f.arm(r, n)
		got, err := w.run(t, r, budget, dir)
		if err != nil && (!struck() || !strings.Contains(err.Error(), f.cause.Error())) {
			t.Fatalf("at call %d: got the error %v", n, err)
		}
		if open := r.store.OpenFiles(); open != 0 {
			t.Fatalf("at call %d: %d data files are still open after the error %v", n, open, err)
		}
		if w.writes {
			got.rows = takeOutput(t, reader, dir, err, got.warnings)
		}
		if rows := sorted(got.rows); err == nil && !slices.Equal(rows, want) {
			t.Fatalf("at call %d: %s", n, difference(rows, want))
		}
		if !struck() {
			seen := facts{}
			seen.addPlan(got.profile.Plan)
			seen.expect(t, w.shows...)
			if n == 1 {
				t.Error("the fault never struck")
			}
			return
		}
	}
}

func (w workload) run(t *testing.T, r *rig, budget *memory.Budget, dir string) (got result, err error) {
	budget.SetGate(func() error {
		if err := r.onCharge(int(r.charges.Add(1))); err != nil {
			return err
		}
		return budget.ReclaimAll()
	})
	options := engine.Options{Threads: 2, Store: r.store,
		Testing: engine.Testing{Disk: r.disk, Budget: budget, Share: tinyShare, BatchRows: 16}}
	c := newClient(t, options, append(slices.Clip(w.settings), "spark.sql.shuffle.partitions=2",
		"spark.sql.adaptive.coalescePartitions.enabled=false")...)
	var ctx context.Context
	ctx, r.cancel = context.WithCancel(t.Context())
	defer r.cancel()
	if !w.writes {
		return c.try(ctx, w.sql)
	}
	q, err := c.prepare(ctx, w.sql)
	if err != nil {
		return got, err
	}
	_, err = q.Write(ctx, dir, false)
	c.checkIdle(w.sql)
	return result{profile: q.Profile(), warnings: q.Warnings()}, err
}

// takeOutput returns the rows of a write and removes them. A write that failed must have left nothing, and
// one that succeeded must warn of what it leaves.
func takeOutput(t *testing.T, reader *client, dir string, writeErr error, warnings []string) (rows []string) {
	if writeErr == nil {
		_, err := os.Stat(filepath.Join(dir, "_SUCCESS"))
		noError(t, err)
		rows = reader.run("SELECT * FROM " + parquetAt(dir)).rows
		if len(warnings) > 0 { // The next write removes it.
			_, err = reader.tryWrite(t.Context(), "SELECT 1", dir+"/../next")
			noError(t, errors.Join(err, os.RemoveAll(dir+"/../next")))
		}
		noError(t, os.RemoveAll(dir))
	}
	left, err := os.ReadDir(filepath.Dir(dir))
	noError(t, err)
	if len(left) > 0 {
		t.Fatalf("%v is left after the error %v", left, writeErr)
	}
	return rows
}
