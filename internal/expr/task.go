package expr

// A Task is what volatile functions know of where they run, and the state that they keep from row to row.
// Each operator of each worker has one. A value depends only on the call's seed, the partition, and how
// many of its rows reached the call before, so a partition that is run again gives the same values.
type Task struct {
	// File is the URI of the file that the worker is reading, or "". It may be nil.
	File *string

	partition int
	states    []taskState
}

type taskState interface {
	start(partition int)
	mark()
	rewind()
}

// Start begins a partition. Like the other methods, it does nothing on a nil Task.
func (t *Task) Start(partition int) {
	if t != nil {
		t.partition = partition
		t.each(func(s taskState) { s.start(partition) })
	}
}

// Mark notes the point that Rewind goes back to.
func (t *Task) Mark() { t.each(taskState.mark) }

// Rewind lets the rows since Mark be evaluated again.
func (t *Task) Rewind() { t.each(taskState.rewind) }

func (t *Task) each(do func(taskState)) {
	if t != nil {
		for _, s := range t.states {
			do(s)
		}
	}
}

type stateOf[T any] struct {
	now, marked T
	first       func(partition int) T
}

func (s *stateOf[T]) start(partition int) { s.now = s.first(partition) }
func (s *stateOf[T]) mark()               { s.marked = s.now }
func (s *stateOf[T]) rewind()             { s.now = s.marked }

// newState returns a variable that is set to first at the start of each partition.
func newState[T any](t *Task, first func(partition int) T) *T {
	s := &stateOf[T]{first: first}
	if t == nil {
		t = &Task{}
	}
	s.start(t.partition)
	t.states = append(t.states, s)
	return &s.now
}
