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
	Condition, Message string
	Span               sqlerr.Span
	Parameters         map[string]string
	Overflowed         int // the ID of the join, if it is an overflow
}

func failureOf(err error) *failure {
	f := &failure{Message: err.Error()}
	if o, ok := errors.AsType[*overflow](err); ok {
		f.Overflowed, err = o.join, o.cause
	}
	if e, ok := errors.AsType[*sqlerr.Error](err); ok {
		f.Condition, f.Message, f.Span, f.Parameters = e.Condition, e.Message, e.Span, e.Parameters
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

func (f *failure) err() (err error) {
	if err = errors.New(f.Message); f.Condition != "" {
		err = &sqlerr.Error{Condition: f.Condition, Message: f.Message, Span: f.Span, Parameters: f.Parameters}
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
