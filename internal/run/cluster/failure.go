package cluster

import (
	"errors"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/run/schedule"
)

// A Failure is a worker's error as plain data, on its way to the driver.
type Failure struct {
	Condition  sqlerr.Condition
	Message    string
	Span       sqlerr.Span
	Parameters map[string]string
	Overflowed int // the ID of the join, if the error is a schedule.Overflow
}

// FailureOf takes an error apart.
func FailureOf(err error) *Failure {
	f := &Failure{Message: err.Error()}
	if overflow, ok := errors.AsType[*schedule.Overflow](err); ok {
		f.Overflowed = overflow.Join
		err = overflow.Cause
	}
	if known, ok := errors.AsType[*sqlerr.Error](err); ok {
		f.Condition = sqlerr.ConditionOf(known)
		f.Message = known.Message
		f.Span = known.Span
		f.Parameters = known.Parameters
	}
	return f
}

// Err puts the error together again. It returns nil for a nil failure.
func (f *Failure) Err() error {
	if f == nil {
		return nil
	}
	err := errors.New(f.Message)
	if f.Condition.Name != "" {
		known := f.Condition.New("%s", f.Message).At(f.Span)
		known.Parameters = f.Parameters
		err = known
	}
	if f.Overflowed != 0 {
		return &schedule.Overflow{Join: f.Overflowed, Cause: err}
	}
	return err
}
