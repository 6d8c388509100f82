package schedule

import (
	"context"
	"sync"
	"sync/atomic"
)

// A queue hands out a stage's tasks in order, and knows which is the first that has not finished.
// Since tasks start in order, that one is always running, and so no wait for a turn lasts for ever.
type queue struct {
	end   int
	taken atomic.Int64 // the next task to hand out
	first atomic.Int64 // changes under mu, and is read without it for each batch

	mu       sync.Mutex
	finished []bool
	advanced chan struct{} // closed when first changes, if anyone waits for that
}

func newQueue(tasks Span) *queue {
	q := &queue{end: tasks.To, finished: make([]bool, tasks.To)}
	q.taken.Store(int64(tasks.From))
	q.first.Store(int64(tasks.From))
	return q
}

func (q *queue) take() (task int, ok bool) {
	task = int(q.taken.Add(1)) - 1
	return task, task < q.end
}

// finish marks a task as finished. If it was the first, the turn passes over all that have finished since.
func (q *queue) finish(task int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.finished[task] = true
	if !q.isFirst(task) {
		return
	}
	next := task + 1
	for next < q.end && q.finished[next] {
		next++
	}
	q.first.Store(int64(next))
	if q.advanced != nil {
		close(q.advanced)
		q.advanced = nil
	}
}

func (q *queue) isFirst(task int) bool { return q.first.Load() == int64(task) }

// awaitTurn returns when all earlier tasks have finished.
func (q *queue) awaitTurn(ctx context.Context, task int) error {
	for ctx.Err() == nil {
		advanced, isFirst := q.watch(task)
		if isFirst {
			break
		}
		select {
		case <-advanced:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// watch returns a channel that is closed when the turn passes, unless the task has it.
// Both happen under the lock, so that the turn cannot pass between them unseen.
func (q *queue) watch(task int) (advanced <-chan struct{}, isFirst bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.isFirst(task) {
		return nil, true
	}
	if q.advanced == nil {
		q.advanced = make(chan struct{})
	}
	return q.advanced, false
}
