package schedule

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
)

// A failure is a worker's error on its way to the driver.
type failure struct {
	Condition  sqlerr.Condition
	Message    string
	Span       sqlerr.Span
	Parameters map[string]string
	Overflowed int // the ID of the join, if it is an overflow
}

func failureOf(err error) *failure {
	f := &failure{Message: err.Error()}
	if o, ok := errors.AsType[*overflow](err); ok {
		f.Overflowed, err = o.join, o.cause
	}
	if e, ok := errors.AsType[*sqlerr.Error](err); ok {
		f.Condition = sqlerr.ConditionOf(e)
		f.Message = e.Message
		f.Span = e.Span
		f.Parameters = e.Parameters
	}
	if memory.IsExceeded(err) {
		f.Message += "; on a cluster, a task's budget is the setting dovetail.cluster.taskMemory"
	}
	if isOutOfReach(err) {
		host, _ := os.Hostname()
		f.Message += "; the executor on " + host + " must be able to reach what the driver does, by the same path"
	}
	return f
}

func (f *failure) err() error {
	err := errors.New(f.Message)
	if f.Condition.Name != "" {
		known := f.Condition.New("%s", f.Message).At(f.Span)
		known.Parameters = f.Parameters
		err = known
	}
	if f.Overflowed != 0 {
		return &overflow{f.Overflowed, err}
	}
	return err
}

func isOutOfReach(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)
}

// mayPass reports whether an error comes from a machine or a network, so that another attempt may be spared it.
func mayPass(err error) bool {
	_, isSystem := errors.AsType[syscall.Errno](err)
	request, isRequest := errors.AsType[*fs.PathError](err)
	return (isSystem || isRequest && storage.IsURL(request.Path)) && !isOutOfReach(err) && !errors.Is(err, storage.ErrChanged)
}
