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
	// save returns the function that brings the present state back.
	save() (restore func())
}

// Start begins a partition. It does nothing on a nil Task.
func (t *Task) Start(partition int) {
	if t == nil {
		return
	}
	t.partition = partition
	for _, s := range t.states {
		s.start(partition)
	}
}

// A checkpoint lets the rows since it was saved be evaluated again.
type checkpoint []func()

func (t *Task) save() (saved checkpoint) {
	if t == nil {
		return nil
	}
	for _, s := range t.states {
		saved = append(saved, s.save())
	}
	return saved
}

func (c checkpoint) restore() {
	for _, restore := range c {
		restore()
	}
}

type stateOf[T any] struct {
	now   T
	first func(partition int) T
}

func (s *stateOf[T]) start(partition int) { s.now = s.first(partition) }

func (s *stateOf[T]) save() func() {
	saved := s.now
	return func() { s.now = saved }
}

// NewState returns a variable that is set to first at the start of each partition.
func NewState[T any](t *Task, first func(partition int) T) *T {
	s := &stateOf[T]{first: first}
	if t == nil {
		t = &Task{}
	}
	s.start(t.partition)
	t.states = append(t.states, s)
	return &s.now
}
