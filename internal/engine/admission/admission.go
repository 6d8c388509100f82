// Package admission shares one memory budget among the statements that a server runs side by side.
//
// A statement that wants to take turns gets a ticket in its context, from [WithTicket]. Before each of its queries
// runs, [Queue.Admit] waits until the ticket has a grant: a part of the budget, for which the query is then planned and
// its operators are sized. Statements wait in the order in which they came. A query that runs inside another shares
// its ticket, and so never waits for memory that its own statement has.
//
// A query without a ticket starts at once, and is sized for the whole budget.
//
// A grant is only a number to plan with. What a query really takes is charged to the budget, which enforces the limit.
package admission

import (
	"context"
	"slices"
	"sync"

	"github.com/dovetail/dovetail/internal/run/schedule"
)

// maxRunning is how many statements may share a large budget.
const maxRunning = 8

// A Queue divides a budget into grants. It is safe for concurrent use.
type Queue struct {
	budget   int64
	minGrant int64
	maxGrant int64

	// mu guards the fields below. It may be taken under a ticket's lock, and no lock is taken under it.
	mu      sync.Mutex
	free    int64
	waiting []chan int64 // each has room for its one grant, so sending never blocks
}

// NewQueue returns the queue for a budget of so many bytes.
func NewQueue(budget int64) *Queue {
	minGrant := min(max(budget/maxRunning, 2*schedule.MinMemory), budget)
	q := &Queue{budget: budget, minGrant: minGrant, maxGrant: budget, free: budget}
	if minGrant <= budget/maxRunning {
		// A lone query leaves room for another, so that a long one does not stop all.
		q.maxGrant -= minGrant
	}
	return q
}

// A ticket is one statement's claim to a grant.
type ticket struct {
	// mu guards the fields below. It is held while the statement waits, so that its other queries wait behind it.
	mu      sync.Mutex
	running int // queries that share the grant
	grant   int64
}

type ticketKey struct{}

// WithTicket returns the context for one statement that runs beside others.
func WithTicket(ctx context.Context) context.Context {
	return context.WithValue(ctx, ticketKey{}, &ticket{})
}

// Admit waits until the statement of ctx has a grant, which it keeps until release is called.
func (q *Queue) Admit(ctx context.Context) (release func(), err error) {
	t, ok := ctx.Value(ticketKey{}).(*ticket)
	if !ok {
		return func() {}, nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.running == 0 {
		if t.grant, err = q.acquire(ctx); err != nil {
			return nil, err
		}
	}
	t.running++
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.running--
		if t.running == 0 {
			q.release(t.grant)
		}
	}, nil
}

// Granted returns the memory to plan for. A query that is only explained is planned as if it ran alone.
func (q *Queue) Granted(ctx context.Context) int64 {
	t, ok := ctx.Value(ticketKey{}).(*ticket)
	if !ok {
		return q.budget
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.running == 0 {
		return q.maxGrant
	}
	return t.grant
}

// Waiting returns how many statements are waiting for their turn.
func (q *Queue) Waiting() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.waiting)
}

func (q *Queue) acquire(ctx context.Context) (int64, error) {
	turn := q.enqueue()
	select {
	case grant := <-turn:
		return grant, nil
	case <-ctx.Done():
		q.leave(turn)
		return 0, ctx.Err()
	}
}

// enqueue takes the last place in the queue, and returns the channel on which its grant will come.
func (q *Queue) enqueue() chan int64 {
	turn := make(chan int64, 1)
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, turn)
	q.distribute()
	return turn
}

// leave gives up a place in the queue, or the grant that has just come for it.
func (q *Queue) leave(turn chan int64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = slices.DeleteFunc(q.waiting, func(other chan int64) bool { return other == turn })
	if len(turn) > 0 {
		q.free += <-turn
	}
	q.distribute()
}

func (q *Queue) release(grant int64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.free += grant
	q.distribute()
}

// distribute shares what is free among as many of the waiting as it can hold. The caller has the lock.
func (q *Queue) distribute() {
	for n := min(int64(len(q.waiting)), q.free/q.minGrant); n > 0; n-- {
		grant := min(q.free/n, q.maxGrant)
		q.waiting[0] <- grant
		q.waiting = q.waiting[1:]
		q.free -= grant
	}
}
