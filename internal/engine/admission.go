package engine

import (
	"context"
	"slices"
	"sync"

	"github.com/dovetail/dovetail/internal/run/schedule"
)

// admission divides the budget into grants, for which queries are planned and their operators sized.
// Queries that find too little wait in the order in which they came.
type admission struct {
	least, most int64 // of one grant

	mu      sync.Mutex
	free    int64
	waiting []chan int64
}

// maxRunning is how many queries may share a large budget.
const maxRunning = 8

func newAdmission(budget int64) *admission {
	a := &admission{least: min(max(budget/maxRunning, 2*schedule.MinMemory), budget), most: budget, free: budget}
	if a.least <= budget/maxRunning { // A lone query then leaves room for another, so that a long one does not stop all.
		a.most -= a.least
	}
	return a
}

func (a *admission) acquire(ctx context.Context) (int64, error) {
	turn := make(chan int64, 1)
	a.change(func() { a.waiting = append(a.waiting, turn) })
	select {
	case grant := <-turn:
		return grant, nil
	case <-ctx.Done():
		a.change(func() {
			if a.waiting = slices.DeleteFunc(a.waiting, func(c chan int64) bool { return c == turn }); len(turn) > 0 {
				a.free += <-turn
			}
		})
		return 0, ctx.Err()
	}
}

func (a *admission) release(grant int64) { a.change(func() { a.free += grant }) }

// change makes a change, and then shares what is free among as many of the waiting as it can hold.
func (a *admission) change(do func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	do()
	for n := min(int64(len(a.waiting)), a.free/a.least); n > 0; n-- {
		grant := min(a.free/n, a.most)
		a.waiting[0] <- grant
		a.waiting, a.free = a.waiting[1:], a.free-grant
	}
}

// Waiting returns how many queries are waiting for their turn.
func (e *Engine) Waiting() int {
	e.admission.mu.Lock()
	defer e.admission.mu.Unlock()
	return len(e.admission.waiting)
}

// A ticket is one statement's claim to a grant. A query that runs inside another shares it, and so never waits.
type ticket struct {
	mu      sync.Mutex
	holders int
	grant   int64
}

type ticketKey struct{}

// TakeTurns returns the context for one statement that runs beside others. Its queries wait for a share of the
// budget. Under any other context a query starts at once, and is sized for the whole budget.
func TakeTurns(ctx context.Context) context.Context {
	return context.WithValue(ctx, ticketKey{}, &ticket{})
}

// admit waits until the statement of ctx has a grant, which it keeps until release is called.
func (e *Engine) admit(ctx context.Context) (release func(), err error) {
	t, ok := ctx.Value(ticketKey{}).(*ticket)
	if !ok {
		return func() {}, nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.holders == 0 {
		if t.grant, err = e.admission.acquire(ctx); err != nil {
			return nil, err
		}
	}
	t.holders++
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.holders--; t.holders == 0 {
			e.admission.release(t.grant)
		}
	}, nil
}

// granted returns the memory to plan for. A query that is only explained is planned as if it ran alone.
func (e *Engine) granted(ctx context.Context) int64 {
	t, ok := ctx.Value(ticketKey{}).(*ticket)
	if !ok {
		return e.options.Memory
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.holders == 0 {
		return e.admission.most
	}
	return t.grant
}
