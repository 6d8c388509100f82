package admission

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
		q := NewQueue(c.budget * mb)
		alone, _ := q.acquire(t.Context())
		turns := make([]chan int64, c.waiting)
		for i := range turns {
			turns[i] = q.enqueue()
		}
		q.release(alone)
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
	q := NewQueue(budget)
	ctx := WithTicket(t.Context())
	outer, _ := q.Admit(ctx)
	other, cancel := context.WithCancel(WithTicket(t.Context()))
	refused := make(chan error)
	go func() {
		_, err := q.Admit(other)
		refused <- err
	}()
	for q.Waiting() == 0 {
		runtime.Gosched()
	}
	inner, _ := q.Admit(ctx)
	inner()
	if q.Waiting() != 1 {
		t.Error("the end of the inner query gave the grant away")
	}
	cancel()
	err := <-refused
	outer()
	if !errors.Is(err, context.Canceled) || q.Waiting() != 0 || q.free != budget {
		t.Errorf("%v, with %d waiting and %d free", err, q.Waiting(), q.free)
	}
}
