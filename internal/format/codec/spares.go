package codec

import "sync"

// spares keeps compressors or decompressors for reuse, and has no more of them than were ever in use at once.
// A sync.Pool, like the pool inside a shared ZSTD coder, comes to have one for each core, whatever the budget.
type spares[T any] struct {
	create func() (T, error)

	mu   sync.Mutex
	idle []T
}

func (s *spares[T]) get() (T, error) {
	s.mu.Lock()
	if len(s.idle) == 0 {
		s.mu.Unlock()
		return s.create()
	}
	defer s.mu.Unlock()
	spare := s.idle[len(s.idle)-1]
	s.idle = s.idle[:len(s.idle)-1]
	return spare, nil
}

func (s *spares[T]) put(spare T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, spare)
}
