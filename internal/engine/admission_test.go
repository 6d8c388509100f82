package engine

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"testing"
)

func TestGrantsShareTheBudget(t *testing.T) {
	const mb = 1 << 20
	for _, c := range []struct {
		budget, alone int64
		waiting       int
		then          []int64 // the grants that follow when the lone query ends
	}{
		{32, 32, 2, []int64{32}},
		{256, 256, 2, []int64{128, 128}},
		{256, 256, 20, []int64{64, 64, 64, 64}},
		{8000, 7000, 3, []int64{1000, 3500, 3500}},
	} {
		a := newAdmission(c.budget * mb)
		alone, _ := a.acquire(t.Context())
		turns := make([]chan int64, c.waiting)
		for i := range turns {
			turns[i] = make(chan int64, 1)
			a.change(func() { a.waiting = append(a.waiting, turns[i]) })
		}
		a.release(alone)
		var then []int64
		for i := 0; i < len(turns) && len(turns[i]) > 0; i++ {
			then = append(then, <-turns[i]/mb)
		}
		if alone/mb != c.alone || !slices.Equal(then, c.then) {
			t.Errorf("%+v: got %d, then %v", c, alone/mb, then)
		}
	}
}

func TestANestedQuerySharesItsGrantAndACancelledOneLeavesTheLine(t *testing.T) {
	const budget = 64 << 20
	e := &Engine{admission: newAdmission(budget)}
	ctx := TakeTurns(t.Context())
	outer, _ := e.admit(ctx)
	other, cancel := context.WithCancel(TakeTurns(t.Context()))
	refused := make(chan error)
	go func() {
		_, err := e.admit(other)
		refused <- err
	}()
	for e.Waiting() == 0 {
		runtime.Gosched()
	}
	inner, _ := e.admit(ctx)
	if inner(); e.Waiting() != 1 {
		t.Error("the end of the inner query gave the grant away")
	}
	cancel()
	err := <-refused
	if outer(); !errors.Is(err, context.Canceled) || e.Waiting() != 0 || e.admission.free != budget {
		t.Errorf("%v, with %d waiting and %d free", err, e.Waiting(), e.admission.free)
	}
}
