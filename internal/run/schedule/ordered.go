package schedule

import (
	"context"
	"errors"
	"math"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/exec/rows"
	"github.com/dovetail/dovetail/internal/exec/shuffle"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// An orderedSink emits a span of a job's rows in order. The first unfinished task emits its rows as they come.
// Later tasks run ahead into buffers, and wait for their turn when those are full.
type orderedSink struct {
	execution *Execution
	job       *Job
	layout    *rows.Layout
	resources exec.Resources

	enough int64       // the rows up to the end of the span
	emit   vector.Emit // only the task whose turn it is may call it
	stop   exec.Stop   // is what emit returns at the end of the span
}

// newOrderedSink returns a sink that the caller must close, and whose stop the caller must swallow.
func (e *Execution) newOrderedSink(job *Job, span exec.Span, emit vector.Emit) *orderedSink {
	s := &orderedSink{
		execution: e,
		job:       job,
		layout:    rows.NewLayout(job.Root.Columns),
		enough:    span.Skip + min(span.Take, math.MaxInt64-span.Skip),
	}
	s.resources = e.newResources(s.purpose(), 0)
	s.emit = span.Limited(s.resources.NewArena(), &s.stop, emit)
	return s
}

func (s *orderedSink) close() { s.execution.closeResources(s.job.Owner.ID, s.resources) }

func (*orderedSink) purpose() string { return "the result" }

// begin has nothing to drop: a job that has emitted a row is not tried again.
func (*orderedSink) begin() error { return nil }

func (s *orderedSink) open(w *worker, r exec.Resources) (localSink, error) {
	const maxBufferBytes = 32 << 20 // holds the rows of a usual row group
	return &orderedWriter{
		sink:        s,
		worker:      w,
		buffer:      s.layout.NewBuffer(r.Account),
		bufferBytes: min(r.Share/2, maxBufferBytes),
		reader:      s.layout.NewReader(r.NewArena()),
	}, nil
}

// An orderedWriter is one worker's end of an orderedSink.
type orderedWriter struct {
	exec.NopCloser
	sink   *orderedSink
	worker *worker

	buffer      *rows.Buffer // the rows whose turn has not come
	bufferBytes int64        // its limit
	reader      *rows.Reader
	addrs       []rows.Addr

	// emitErr is an error of emit or of the wait for a turn. Unlike an operator's, it has no turn to wait for.
	emitErr error
}

func (o *orderedWriter) runTask(ctx context.Context, task int) error {
	o.emitErr = nil
	err := o.worker.root.Run(ctx, task, func(b *vector.Batch) error { return o.push(ctx, b) })
	if o.emitErr != nil {
		return o.emitErr
	}
	if err == nil && o.buffer.Len() == 0 {
		return nil
	}
	// An error waits for its turn too: the rows before it may be all that a limit wants.
	if earlier := o.catchUp(ctx); earlier != nil {
		return earlier
	}
	return err
}

func (*orderedWriter) finish(context.Context) error { return nil }

func (o *orderedWriter) push(ctx context.Context, b *vector.Batch) error {
	isAhead := !o.worker.stage.queue.isFirst(o.worker.task)
	if isAhead && o.buffer.Bytes() < o.bufferBytes {
		text, err := b.TextBound()
		if err != nil {
			return err
		}
		if text <= vector.MaxCopiedText { // A larger batch waits for its turn where it is.
			_, err := o.buffer.Append(b)
			return err
		}
	}
	o.emitErr = o.catchUp(ctx)
	if o.emitErr != nil {
		return o.emitErr
	}
	o.emitErr = o.emit(b)
	return o.emitErr
}

func (o *orderedWriter) emit(b *vector.Batch) error {
	o.worker.stage.irreversible.Store(true)
	return o.sink.emit(b)
}

// catchUp waits for the task's turn, and emits what it has buffered.
func (o *orderedWriter) catchUp(ctx context.Context) error {
	if err := o.worker.awaitTurn(ctx); err != nil {
		return err
	}
	if o.buffer.Len() == 0 {
		return nil
	}
	defer o.buffer.Reset()
	if o.addrs == nil {
		o.addrs = make([]rows.Addr, 0, o.worker.execution.host.BatchRows)
	}
	for _, page := range o.buffer.Pages() {
		for len(page) > 0 {
			o.addrs, page = o.sink.layout.Walk(o.addrs[:0], page)
			b, err := o.reader.Batch(o.addrs)
			if err != nil {
				return err
			}
			if err := o.emit(b); err != nil {
				return err
			}
		}
	}
	return nil
}

// A delivery is the SinkSpec of an orderedSink. A part cannot know how many rows those before it have,
// so it stores its rows in order until it alone has enough.
type delivery struct{ Enough int64 }

func (s *orderedSink) beginOnCluster(dispatch *Dispatch) error {
	dispatch.Work.Sink = delivery{s.enough}
	return nil
}

func (d delivery) runPart(ctx context.Context, p *Part, _ Folder) (*Store, error) {
	e := p.execution
	store := e.newStore(unplannedID, p.job.Owner.ID, p.job.Root.Columns, 1)
	err := e.fillInOrder(store, p.job.Owner.ID, func(write vector.Emit) error {
		sink := e.newOrderedSink(p.job, exec.Span{Take: d.Enough}, write)
		defer sink.close()
		return sink.stop.Swallow(p.runInto(ctx, sink))
	})
	if _, isOverflow := errors.AsType[*Overflow](err); isOverflow || ctx.Err() != nil {
		return nil, err
	}
	return store, err
}

// absorb fetches the rows of one part and emits them, so that this process holds those of one part at a time.
func (s *orderedSink) absorb(ctx context.Context, result *Result) error {
	e := s.execution
	store := e.newStore(unplannedID, unplannedID, s.job.Root.Columns, 1)
	defer e.closeStore(unplannedID)
	r := e.newResources(s.purpose(), 0)
	defer freeResources(r)
	if err := result.AddRows(store, 0); err != nil {
		return err
	}
	if err := e.host.Cluster.Fetch(ctx, store); err != nil {
		return err
	}
	return store.NewReader(r).Read(ctx, store.Store, shuffle.Whole(0), s.emit)
}
