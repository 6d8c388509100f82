package cli

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// signalled is the cause of a context that a signal cancelled.
type signalled syscall.Signal

func (signalled) Error() string { return "cancelled" }

func (s signalled) status() int { return 128 + int(s) }

// cleanupTime is how long further signals are absorbed. After it, one more ends the process at once.
const cleanupTime = 2 * time.Second

// endSignals returns the signals that end even the shell. Under nohup a hang-up is not one of them.
func endSignals() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) {
		return []os.Signal{syscall.SIGTERM}
	}
	return []os.Signal{syscall.SIGTERM, syscall.SIGHUP}
}

// stopSignals returns the signals that end any command but the shell.
func stopSignals() []os.Signal { return append(endSignals(), os.Interrupt) }

// untilSignal runs work with a context that the signals cancel.
// If work fails after a signal, the error is a signalled.
func untilSignal(ctx context.Context, signals []os.Signal, work func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, signals...)
	defer signal.Stop(caught)
	go func() {
		select {
		case s := <-caught:
			cancel(signalled(s.(syscall.Signal)))
			time.AfterFunc(cleanupTime, func() { signal.Stop(caught) })
		case <-ctx.Done():
		}
	}()
	err := work(ctx)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// interruptible makes a call that may block for ever, and abandons it if the context ends first.
func interruptible[T any](ctx context.Context, call func() (T, error)) (T, error) {
	var value, zero T
	if err := ctx.Err(); err != nil {
		return zero, err
	}
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = call()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return zero, ctx.Err()
	}
}

// An interruptibleWriter lets Ctrl-C through when the reader of a pipe has stopped reading.
// After a failed Write the caller must leave its buffer alone.
type interruptibleWriter struct {
	ctx context.Context
	w   io.Writer
}

func (w interruptibleWriter) Write(p []byte) (int, error) {
	return interruptible(w.ctx, func() (int, error) { return w.w.Write(p) })
}
