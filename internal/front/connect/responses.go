package connect

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
)

const (
	aheadBytes  = 2 << 20  // that a query may produce before they are sent
	behindBytes = 10 << 20 // that are kept after they are sent, for a client that attaches again
)

var errComplete = errors.New("the operation has no more responses")

// responses is the queue between an operation and its reader. A response's ID is its position, from 1.
//
// A full queue makes the query wait, with its memory. If that keeps others from running, the queue goes on
// on disk so that the query can finish: the reader may itself be waiting for one of them.
type responses struct {
	limits    Limits
	disk      *spill.Space
	contended func() bool // reports whether queries are waiting for memory

	mu            sync.Mutex
	changed       chan struct{} // closed and replaced at each change
	kept          []response
	dropped, sent int   // positions: of the last that is no longer kept, and of the last sent
	ahead, behind int64 // bytes in memory
	spool         *spill.File
	reader        int   // counts attachments; only the latest may read
	end           error // errComplete after the last response; nil while more can come
}

type response struct {
	message *pb.ExecutePlanResponse // nil if it is on disk
	size    int64                   // in memory
	extent  spill.Extent
}

func (r *responses) notify() {
	close(r.changed)
	r.changed = make(chan struct{})
}

// add queues a response, when there is room.
func (r *responses) add(ctx context.Context, message *pb.ExecutePlanResponse) error {
	var stalled <-chan time.Time
	hasStalled := false
	for {
		changed, err := r.tryAdd(message, hasStalled)
		if changed == nil {
			return err
		}
		if stalled == nil {
			stalled = time.Tick(r.limits.Stall)
		}
		select {
		case <-changed:
		case <-stalled:
			hasStalled = true
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// tryAdd returns a channel to wait on if there is no room.
func (r *responses) tryAdd(message *pb.ExecutePlanResponse, hasStalled bool) (changed <-chan struct{}, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.end != nil {
		return nil, r.end
	}
	message.ResponseId = strconv.Itoa(r.dropped + len(r.kept) + 1)
	added := response{message: message, size: int64(proto.Size(message))}
	if r.ahead >= aheadBytes {
		maySpool := hasStalled || r.spool != nil
		if !maySpool || !r.contended() {
			return r.changed, nil
		}
		if added, err = r.toDisk(message); err != nil {
			return nil, err
		}
	}
	r.kept = append(r.kept, added)
	r.ahead += added.size
	r.notify()
	return nil, nil
}

func (r *responses) toDisk(message *pb.ExecutePlanResponse) (spooled response, err error) {
	if r.spool == nil {
		if r.spool, err = r.disk.Create(); err != nil {
			return spooled, err
		}
	}
	if r.spool.Size() >= r.limits.SpoolBytes {
		return spooled, sqlerr.ResultNotRead.New(
			"the client is slow to read its result, %s of which went to disk while other queries waited for its memory; "+
				"write a result of this size to files", memory.FormatSize(r.spool.Size()))
	}
	data, err := proto.Marshal(message)
	if err != nil {
		return spooled, err
	}
	spooled.extent, err = r.spool.Append(data)
	return spooled, err
}

func (r *responses) fromDisk(extent spill.Extent) (*pb.ExecutePlanResponse, error) {
	data, err := r.spool.Read(make([]byte, extent.Len), extent)
	if err != nil {
		return nil, err
	}
	message := &pb.ExecutePlanResponse{}
	return message, unmarshal(data, message)
}

// finish says that no more will come. The reader gets the error after what is queued.
func (r *responses) finish(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.end == nil {
		r.end = err
		r.notify()
	}
}

// discard frees all that is queued. The reader gets the error next.
func (r *responses) discard(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.spool.Close()
	r.kept = nil
	r.spool = nil
	r.ahead = 0
	r.behind = 0
	r.dropped = r.sent
	r.end = err
	r.notify()
}

// position returns where the response with an ID is. The empty ID is before the first.
func (r *responses) position(id string) (int, error) {
	position, err := strconv.Atoi(id)
	if id != "" && (err != nil || position < 1 || position > r.sent) {
		return 0, sqlerr.InvalidCursorPositionNotFound.New("the operation has sent no response with the ID %.40q", id)
	}
	return position, nil
}

// attach makes a new reader, which goes on after the response with the ID.
func (r *responses) attach(lastID string) (reader int, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	last, err := r.position(lastID)
	if err != nil {
		return 0, err
	}
	if last < r.dropped {
		return 0, sqlerr.InvalidCursorPositionNotAvailable.New(
			"the responses after %q are no longer kept; run the query again", lastID)
	}
	for ; r.sent > last; r.sent-- {
		size := r.kept[r.sent-1-r.dropped].size
		r.ahead += size
		r.behind -= size
	}
	r.reader++
	r.notify()
	return r.reader, nil
}

// next returns the reader's next response, or errComplete after the last.
func (r *responses) next(ctx context.Context, reader int) (*pb.ExecutePlanResponse, error) {
	for {
		message, changed, err := r.tryNext(reader)
		if changed == nil {
			return message, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// tryNext returns a channel to wait on if there is no response yet.
func (r *responses) tryNext(reader int) (message *pb.ExecutePlanResponse, changed <-chan struct{}, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	isDrained := r.sent == r.dropped+len(r.kept)
	switch {
	case reader != r.reader:
		return nil, nil, sqlerr.InvalidCursorDisconnected.New("another call has attached to the operation")
	case isDrained && r.end != nil:
		return nil, nil, r.end
	case isDrained:
		return nil, r.changed, nil
	}
	next := r.kept[r.sent-r.dropped]
	message = next.message
	if message == nil {
		message, err = r.fromDisk(next.extent)
		if err != nil {
			return nil, nil, err
		}
	}
	r.sent++
	r.ahead -= next.size
	r.behind += next.size
	for r.behind > behindBytes && r.dropped < r.sent-1 {
		r.dropOldest()
	}
	r.notify()
	return message, nil, nil
}

// release drops the responses up to the one with the ID, which the client has.
func (r *responses) release(id string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	last, err := r.position(id)
	for r.dropped < last {
		r.dropOldest()
	}
	return err
}

func (r *responses) dropOldest() {
	r.behind -= r.kept[0].size
	r.kept[0] = response{} // Or the slice's array would keep the message alive.
	r.kept = r.kept[1:]
	r.dropped++
}
