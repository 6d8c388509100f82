package engine

import (
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn"
)

// Functions returns the functions that the session's queries can call.
func (s *Session) Functions() *fn.Catalog {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.functions
}

// AddFunction defines a scalar function for this session alone, from its next statement on.
// It replaces one that the session has defined under that name.
func (s *Session) AddFunction(f expr.Function) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	functions, err := s.functions.With(f)
	if err != nil {
		return err
	}
	s.functions = functions
	return nil
}
