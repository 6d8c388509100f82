package connect

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/dovetail/dovetail/internal/base/parallel"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
)

// maxOperations is how many a session may have that are running or not yet released.
const maxOperations = 256

// An operation is one execution of a plan. It lasts until it is released or abandoned.
type operation struct {
	id           string
	tags         []string
	reattachable bool
	session      *session
	responses    *responses
	cancel       context.CancelCauseFunc
	done         chan struct{} // closed when the plan has stopped running

	mu       sync.Mutex
	attached int
	abandon  *time.Timer // runs while nothing is attached
	ended    bool
}

// run executes the plan and queues its responses.
func (o *operation) run(ctx context.Context, work func(context.Context) error) {
	err := parallel.Guard(func() error { return work(ctx) })
	if err == nil && o.reattachable {
		complete := &pb.ExecutePlanResponse_ResultComplete_{ResultComplete: &pb.ExecutePlanResponse_ResultComplete{}}
		err = o.send(ctx, &pb.ExecutePlanResponse{ResponseType: complete})
	}
	close(o.done)
	switch {
	case err == nil:
		o.responses.finish(errComplete)
	case ctx.Err() != nil:
		o.responses.discard(o.session.failure(context.Cause(ctx)))
	default:
		o.responses.finish(o.session.failure(err))
	}
}

func (o *operation) send(ctx context.Context, message *pb.ExecutePlanResponse) error {
	message.SessionId = o.session.key.id
	message.ServerSideSessionId = o.session.serverID
	message.OperationId = o.id
	return o.responses.add(ctx, message)
}

// stream sends a client the responses after the one with the ID.
func (o *operation) stream(ctx context.Context, lastID string, send sender) error {
	o.attach()
	defer o.detach()
	reader, err := o.responses.attach(lastID)
	if err != nil {
		return err
	}
	for {
		message, err := o.responses.next(ctx, reader)
		if errors.Is(err, errComplete) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := send(message); err != nil {
			return err
		}
	}
}

func (o *operation) attach() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.attached++
	if o.abandon != nil {
		o.abandon.Stop()
	}
}

func (o *operation) detach() {
	if !o.reattachable {
		o.end(errAbandoned())
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.attached--
	if o.attached == 0 && !o.ended {
		o.abandon = time.AfterFunc(o.session.limits.Detached, func() { o.end(errAbandoned()) })
	}
}

// interrupt reports whether the plan was still running.
func (o *operation) interrupt() bool {
	select {
	case <-o.done:
		return false
	default:
		o.cancel(sqlerr.OperationCanceled.New("the operation was interrupted"))
		return true
	}
}

// end stops the plan and frees the responses.
func (o *operation) end(cause error) {
	o.mu.Lock()
	o.ended = true
	if o.abandon != nil {
		o.abandon.Stop()
	}
	o.mu.Unlock()
	o.cancel(cause)
	o.responses.discard(cause)
	o.session.forget(o)
}

// errAbandoned is not OPERATION_NOT_FOUND, on which a client would run the plan, perhaps a write, a second time.
func errAbandoned() error {
	return sqlerr.InvalidHandleOperationAbandoned.New(
		"the operation was released, or ended because no client was attached to it")
}

func errNotReattachable() error {
	return sqlerr.InvalidCursorNotReattachable.New("the operation was not started as reattachable")
}
