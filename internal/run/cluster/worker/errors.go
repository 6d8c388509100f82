package worker

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/run/cluster"
	"github.com/dovetail/dovetail/internal/run/cluster/scratch"
	"github.com/dovetail/dovetail/internal/run/schedule"
	"github.com/dovetail/dovetail/internal/storage"
)

// failureOf returns an error as plain data, with the advice that only holds on a cluster.
func failureOf(err error) *cluster.Failure {
	failure := cluster.FailureOf(err)
	if overflow, ok := errors.AsType[*schedule.Overflow](err); ok {
		err = overflow.Cause
	}
	if memory.IsExceeded(err) {
		failure.Message += "; on a cluster, a task's budget is the setting dovetail.cluster.taskMemory"
	}
	if isOutOfReach(err) {
		host, _ := os.Hostname()
		failure.Message += "; the executor on " + host + " must be able to reach what the driver does, by the same path"
	}
	return failure
}

func isOutOfReach(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)
}

// isTransient reports whether an error comes from a machine or a network, so that another attempt may be spared it.
func isTransient(err error) bool {
	if isOutOfReach(err) || errors.Is(err, storage.ErrChanged) {
		return false
	}
	if _, isSystem := errors.AsType[syscall.Errno](err); isSystem {
		return true
	}
	request, ok := errors.AsType[*fs.PathError](err)
	return ok && storage.IsURL(request.Path)
}

// isUnwanted reports whether the error says that no driver waits for the task.
func isUnwanted(err error) bool {
	return errors.Is(err, scratch.ErrWithdrawn) || errors.Is(err, scratch.ErrExpired)
}
