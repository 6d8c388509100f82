package schedule

import (
	"context"
	"sync"
	"sync/atomic"
)

// A queue hands out a stage's tasks in order, and knows which is the first that has not finished.
type queue struct {
	end   int
	taken atomic.Int64
	first atomic.Int64

	mu       sync.Mutex
	finished []bool
	advanced chan struct{} // closed when first changes, if anyone waits for that
}

func newQueue(tasks span) *queue {
	q := &queue{end: tasks.To, finished: make([]bool, tasks.To)}
	q.taken.Store(int64(tasks.From))
	q.first.Store(int64(tasks.From))
	return q
}

func (q *queue) take() (task int, ok bool) {
	task = int(q.taken.Add(1)) - 1
	return task, task < q.end
}

func (q *queue) finish(task int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.finished[task] = true
	for q.isFirst(task) && task < q.end && q.finished[task] {
		task++
		q.first.Store(int64(task))
		if q.advanced != nil {
			close(q.advanced)
			q.advanced = nil
		}
	}
}

func (q *queue) isFirst(task int) bool { return q.first.Load() == int64(task) }

// awaitTurn returns when all earlier tasks have finished.
func (q *queue) awaitTurn(ctx context.Context, task int) error {
	for ctx.Err() == nil {
		q.mu.Lock()
		if q.isFirst(task) {
			q.mu.Unlock()
			break
		}
		if q.advanced == nil {
			q.advanced = make(chan struct{})
		}
		advanced := q.advanced
		q.mu.Unlock()
		select {
		case <-advanced:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
