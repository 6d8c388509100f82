package schedule

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill/spilltest"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/value/vector"
)

var errInjected = errors.New("injected")

// A journal is what the operators of a test were told, in order.
type journal struct {
	mu     sync.Mutex
	events []string
}

func (j *journal) add(event string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.events = append(j.events, event)
}

func (j *journal) count(event string) (n int) {
	for _, e := range j.events {
		n += vector.Bit(e == event)
	}
	return n
}

// A leakyOp is an operator that takes memory and a spill file, gives back neither, and misbehaves as it is told.
type leakyOp struct {
	*physical.Limit // makes it a physical.Op
	name            string
	journal         *journal
	faults          map[string]func() error // by step: build, run or close
}

func (op *leakyOp) step(name string) error {
	op.journal.add(name + " " + op.name)
	if fault := op.faults[name]; fault != nil {
		return fault()
	}
	return nil
}

func (op *leakyOp) BuildWith(with physical.Builder) (exec.Operator, error) {
	b := with.(builder)
	if err := b.resources.Account.Reserve(1 << 10); err != nil {
		return nil, err
	}
	if _, err := b.resources.Spill.Create(); err != nil {
		return nil, err
	}
	return &leakyOperator{op: op, resources: b.resources, inputs: b.inputs}, op.step("build")
}

type leakyOperator struct {
	op        *leakyOp
	resources exec.Resources
	inputs    []exec.Input
}

func (o *leakyOperator) Run(ctx context.Context, partition int, emit vector.Emit) error {
	for _, input := range o.inputs {
		if err := input.Run(ctx, partition, emit); err != nil {
			return err
		}
	}
	return o.op.step("run")
}

func (o *leakyOperator) Close() error {
	if o.resources.Account.Used() == 0 {
		o.op.journal.add("closed too late")
	}
	return o.op.step("close")
}

func (j *journal) node(name string, faults map[string]func() error, inputs ...*physical.Node) *physical.Node {
	op := &leakyOp{Limit: &physical.Limit{}, name: name, journal: j, faults: faults}
	return &physical.Node{Op: op, Inputs: inputs, Partitioning: physical.Partitioning{Count: 4}}
}

// runStage runs all partitions of the root, and checks that nothing is left behind.
func runStage(t *testing.T, root *physical.Node, threads int) error {
	t.Helper()
	const bytes = 1 << 30
	budget := memory.NewBudget(bytes)
	disk := &spilltest.Disk{}
	tasks := root.Partitioning.Count
	work := Work{
		Job:        Job{Root: root, Owner: root, Tasks: tasks},
		Sink:       counting{},
		Conditions: Conditions{BatchRows: vector.BatchRows},
	}
	host := Host{
		Budget: budget, Memory: bytes, Threads: threads, Disk: disk, Tables: &table.Query{}, Progress: &Progress{},
	}
	part := NewPart(work, Span{To: tasks}, host)
	_, err := part.Run(t.Context(), nil)
	part.Close()
	if _, open, _ := disk.Files(); open > 0 || budget.Used() > 0 {
		t.Errorf("%d spill files and %d bytes are left", open, budget.Used())
	}
	return err
}

func TestEachOperatorThatWasBuiltIsClosedOnce(t *testing.T) {
	fails := func() error { return errInjected }
	panics := func() error { panic(errInjected) }
	tests := map[string]map[string]func() error{
		"no fault":           nil,
		"a failed build":     {"build": fails},
		"a panic in a build": {"build": panics},
		"a failed run":       {"run": fails},
		"a panic in a run":   {"run": panics},
		"a failed close":     {"close": fails},
		"a panic in a close": {"close": panics},
		"two failures":       {"run": fails, "close": func() error { return errors.New("a later error") }},
	}
	for name, faults := range tests {
		t.Run(name, func(t *testing.T) {
			const workers = 3
			var j journal
			err := runStage(t, j.node("top", faults, j.node("leaf", nil)), workers)
			isInjected := err != nil && strings.Contains(err.Error(), errInjected.Error())
			if faults == nil && err != nil || faults != nil && !isInjected {
				t.Errorf("got the error %v", err)
			}
			want := map[string]int{"close leaf": workers, "close top": workers, "closed too late": 0}
			if faults["build"] != nil {
				want["close top"] = 0
			}
			for event, count := range want {
				if got := j.count(event); got != count {
					t.Errorf("%q came %d times, and not %d", event, got, count)
				}
			}
		})
	}
}

func TestAUnionClosesABranchBeforeItBuildsTheNext(t *testing.T) {
	var j journal
	union := &physical.Node{
		Op:           &physical.Union{},
		Inputs:       []*physical.Node{j.node("a", nil, j.node("under a", nil)), j.node("b", nil)},
		Partitioning: physical.Partitioning{Count: 8},
	}
	if err := runStage(t, union, 1); err != nil {
		t.Fatal(err)
	}
	got := slices.DeleteFunc(j.events, func(event string) bool { return strings.HasPrefix(event, "run") })
	want := []string{"build under a", "build a", "close a", "close under a", "build b", "close b"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, and want %q", got, want)
	}
}

func TestAJobThatRunsOutOfMemoryClosesItsWorkersAndStartsWithHalf(t *testing.T) {
	var j journal
	exceeded := memory.NewBudget(0).NewAccount("a test").Reserve(1)
	root := j.node("leaf", map[string]func() error{"run": func() error { return exceeded }})
	if err := runStage(t, root, 4); !memory.IsExceeded(err) {
		t.Errorf("got the error %v", err)
	}
	const want = 4 + 2 + 1
	built := j.count("build leaf")
	closed := j.count("close leaf")
	if built != want || closed != want {
		t.Errorf("%d operators were built and %d closed, and not %d", built, closed, want)
	}
}
