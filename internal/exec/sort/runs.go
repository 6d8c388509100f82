package sort

import (
	"context"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/exec"
)

const (
	// maxFrameBytes is enough to make a system call cheap, and is within vector.BatchBytes.
	maxFrameBytes = 256 << 10
	// A share holds about this many frames, which is how many runs one pass merges, and this many output buffers.
	framesPerShare  = 128
	buffersPerShare = 16
	// runOverhead is the Go heap that a run takes, with its cursor.
	runOverhead = 192
)

// A run is rows in order, as consecutive frames of a file.
type run struct {
	file         *spill.File
	start, end   int64
	largestFrame int
}

// bufferBytes returns the memory that reading the run takes.
func (r run) bufferBytes() int64 { return int64(memory.BlockSize(r.largestFrame)) }

// A framer gives rows in order, as many at a time as make a frame.
type framer interface {
	// frame copies the next rows into the empty buffer and returns them, or none after the last.
	// A row that is larger than the buffer is returned alone, and is valid until the next call.
	frame(buffer []byte) ([]byte, error)
}

// runs is the rows that are on disk. The runs of one pass share a file.
type runs struct {
	account *memory.Account
	space   *spill.Space
	// room is what is left of the share beside the buffer.
	room                    int64
	frameBytes, bufferBytes int

	buffer   []byte
	list     []run // in the order that their rows came
	reserved int64
	files    []*spill.File // the last is written to
	merger   merger
}

func newRuns(r exec.Resources, o *order) *runs {
	part := func(parts int64) int { return memory.BlockSize(int(min(r.Share/parts, maxFrameBytes))) }
	return &runs{
		account:     r.Account,
		space:       r.Spill,
		room:        r.Share - int64(part(buffersPerShare)),
		frameBytes:  part(framesPerShare),
		bufferBytes: part(buffersPerShare),
		merger:      merger{account: r.Account, order: o},
	}
}

// prepare takes the memory that writing needs, before there is none.
func (r *runs) prepare() (err error) {
	if r.buffer == nil {
		r.buffer, err = r.account.Alloc(r.bufferBytes)
	}
	return err
}

func (r *runs) startFile() error {
	file, err := r.space.Create()
	if err != nil {
		return err
	}
	r.files = append(r.files, file)
	return nil
}

// write puts all rows of the source in the newest file.
func (r *runs) write(ctx context.Context, source framer) (run, error) {
	if len(r.files) == 0 {
		if err := r.startFile(); err != nil {
			return run{}, err
		}
	}
	file := r.files[len(r.files)-1]
	written := run{file: file, start: file.Size()}
	for ctx.Err() == nil {
		frame, err := source.frame(r.buffer[:0:r.frameBytes])
		if err != nil || len(frame) == 0 {
			return written, err
		}
		if err := file.AppendFrame(frame); err != nil {
			return run{}, err
		}
		written.end = file.Size()
		written.largestFrame = max(written.largestFrame, len(frame))
	}
	return run{}, ctx.Err()
}

func (r *runs) add(written run) error {
	if err := r.account.Reserve(runOverhead); err != nil {
		return err
	}
	r.list = append(r.list, written)
	r.reserved += runOverhead
	return nil
}

// startMerge merges runs until the merger can hold all that are left, and opens it on those.
func (r *runs) startMerge(ctx context.Context) error {
	for room := r.room; ; {
		n, err := r.openMerger(r.list, &room)
		if err != nil || n == len(r.list) {
			return err
		}
		if err := r.mergePass(ctx, &room); err != nil {
			return err
		}
	}
}

// mergePass merges neighbours, which keeps the sort stable, into a new file.
// It stops as soon as one more pass can finish.
func (r *runs) mergePass(ctx context.Context, room *int64) error {
	if err := r.startFile(); err != nil {
		return err
	}
	merged := r.list[:0]
	rest := r.list
	needed := totalBufferBytes(r.list) // to merge them all at once
	for len(rest) > 0 && (needed > *room || len(merged) == 0) {
		n, err := r.openMerger(rest, room)
		if err != nil {
			return err
		}
		written, err := r.write(ctx, &r.merger)
		if err != nil {
			return err
		}
		needed += written.bufferBytes() - totalBufferBytes(rest[:n])
		merged = append(merged, written)
		rest = rest[n:]
	}
	r.list = append(merged, rest...)
	if len(rest) == 0 { // No run is left in the older files.
		r.closeFiles(len(r.files) - 1)
	}
	return nil
}

// openMerger opens the merger on as many of the first runs as fit in the room, or on two, and
// returns their number. The room shrinks if the budget has less.
func (r *runs) openMerger(list []run, room *int64) (int, error) {
	for {
		n := min(len(list), 2)
		needed := totalBufferBytes(list[:n])
		for ; n < len(list) && needed+list[n].bufferBytes() <= *room; n++ {
			needed += list[n].bufferBytes()
		}
		err := r.merger.open(list[:n])
		if n <= 2 || !memory.IsExceeded(err) {
			return n, err
		}
		*room = totalBufferBytes(list[:len(r.merger.cursors)]) / 2 // Whoever takes the rows needs memory too.
	}
}

func totalBufferBytes(list []run) (total int64) {
	for _, r := range list {
		total += r.bufferBytes()
	}
	return total
}

// closeFiles closes the n oldest files.
func (r *runs) closeFiles(n int) {
	for _, file := range r.files[:n] {
		file.Close()
	}
	r.files = r.files[n:]
}

func (r *runs) reset() {
	r.merger.close()
	r.closeFiles(len(r.files))
	r.account.Free(r.buffer)
	r.account.Release(r.reserved)
	r.buffer = nil
	r.list = nil
	r.reserved = 0
}
