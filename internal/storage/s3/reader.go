package s3

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"slices"
	"sync"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/parallel"
	"github.com/dovetail/dovetail/internal/storage"
)

const (
	// minPieceBytes holds most footers, and takes little longer to fetch than one byte.
	minPieceBytes = 64 << 10
	// maxPieceBytes takes a connection longer to carry than to ask for.
	maxPieceBytes = 4 << 20
	// maxGapBytes is the most that is fetched and not read to spare a request.
	maxGapBytes = 256 << 10
	// A long run has at least the piece being read and the next. More keep several connections busy.
	minWindow, maxWindow = 2, 6
)

// A reader turns small reads of an object into few, large and concurrent requests.
//
// It sees the object as runs that are each read from start to end: those given to Expect, or else the whole
// object. It fetches a run in pieces, a window of them ahead of where the run was last read. A piece outside
// its run's window stays until its memory is wanted. Pieces are only an aid: what none holds, and none can be
// afforded for, is fetched straight into the caller's buffer.
type reader struct {
	ctx       context.Context
	fetch     fetchFunc
	size      int64
	account   *memory.Account
	allowance int64

	mu         sync.Mutex
	runs       []*run // in order
	expected   bool
	pieceBytes int64
	window     int64 // in pieces
	// Without Expect, pieces grow with streak, the bytes that have been read in order up to next.
	streak, next int64
}

// A fetchFunc fills p from an offset of the object, by a request.
type fetchFunc func(ctx context.Context, p []byte, offset int64) error

type run struct {
	start, end int64
	at         int64    // where the last read began
	pieces     []*piece // in order
}

type piece struct {
	start, end int64
	data       []byte
	cancel     context.CancelFunc
	done       chan struct{}
	err        error
}

func newReader(ctx context.Context, fetch fetchFunc, size int64, account *memory.Account, allowance int64) *reader {
	r := &reader{ctx: ctx, fetch: fetch, size: size, account: account, allowance: allowance}
	r.forget()
	return r
}

// forget drops all pieces and expectations.
func (r *reader) forget() {
	for _, run := range r.runs {
		for _, p := range run.pieces {
			r.drop(p)
		}
	}
	r.runs = []*run{{end: r.size}}
	r.expected = false
	r.streak = 0
	r.pieceBytes = minPieceBytes
	r.window = minWindow
}

func (r *reader) drop(p *piece) {
	p.cancel()
	<-p.done
	r.account.Free(p.data)
}

// Close returns once no request is under way.
func (r *reader) Close() error {
	r.Expect()
	r.account.Close()
	return nil
}

// Expect implements storage.Prefetcher. It takes the largest pieces of which every run can have its window.
func (r *reader) Expect(spans ...storage.Span) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.forget()
	if len(spans) == 0 {
		return
	}
	spans = slices.SortedFunc(slices.Values(spans), func(a, b storage.Span) int {
		return cmp.Compare(a.Offset, b.Offset)
	})
	r.expected = true
	r.pieceBytes = maxPieceBytes
	r.runs = r.coalesce(spans)
	for r.pieceBytes > minPieceBytes && r.need() > r.allowance {
		r.pieceBytes /= 2
		r.runs = r.coalesce(spans)
	}
	r.window = maxWindow
	for r.window > minWindow && r.need() > r.allowance {
		r.window--
	}
	// Only one piece of each, as a column that no operator looks at is never read.
	for _, run := range r.runs {
		_, _ = r.start(run, run.start) // Whatever stops it will stop the read too.
	}
}

// coalesce makes one run of spans that overlap, or that are near each other and fit in one piece.
func (r *reader) coalesce(spans []storage.Span) (runs []*run) {
	var last *run
	for _, span := range spans {
		start := span.Offset
		end := min(span.Offset+span.Length, r.size)
		switch {
		case start >= end:
		case last != nil && (start < last.end || start-last.end <= maxGapBytes && end-last.start <= r.pieceBytes):
			last.end = max(last.end, end)
		default:
			last = &run{start: start, end: end, at: start}
			runs = append(runs, last)
		}
	}
	return runs
}

// need returns the memory for every run's window, and for the piece before it, in which a read may begin.
func (r *reader) need() (bytes int64) {
	for _, run := range r.runs {
		length := run.end - run.start
		bytes += min(length-length%r.pieceBytes+blockSize(length%r.pieceBytes), (r.window+1)*r.pieceBytes)
	}
	return bytes
}

func blockSize(n int64) int64 { return int64(memory.BlockSize(int(n))) }

func (r *reader) ReadAt(p []byte, offset int64) (n int, err error) {
	if offset < 0 {
		return 0, fs.ErrInvalid
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	want := int(max(0, min(int64(len(p)), r.size-offset)))
	run := r.runAt(offset)
	if run != nil {
		run.at = offset
	}
	inOrder := r.expected || r.followStreak(offset, int64(want))
	for n < want {
		step, err := r.readSome(p[n:want], offset+int64(n))
		n += step
		if err != nil {
			return n, err
		}
	}
	if run != nil && inOrder {
		r.readAhead(run, offset+int64(n))
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// followStreak reports whether reads have been in order for long enough to bet on more.
func (r *reader) followStreak(offset, n int64) bool {
	if offset != r.next {
		r.streak = 0
		r.pieceBytes = minPieceBytes
	}
	earlier := r.streak
	r.streak += n
	r.next = offset + n
	// What is fetched past the end of a streak is then at most half of it.
	for 2*r.pieceBytes <= min(maxPieceBytes, r.streak/(2*r.window), r.allowance/(r.window+1)) {
		r.pieceBytes *= 2
	}
	return earlier >= minPieceBytes
}

func (r *reader) runAt(offset int64) *run {
	i, _ := slices.BinarySearchFunc(r.runs, offset+1, func(run *run, end int64) int {
		return cmp.Compare(run.end, end)
	})
	if i < len(r.runs) && r.runs[i].start <= offset {
		return r.runs[i]
	}
	return nil
}

// find returns the piece that holds the offset or, if none does, the gap that the offset is in.
func (run *run) find(offset int64) (held *piece, gapStart, gapEnd int64) {
	gapStart = run.start
	for _, p := range run.pieces {
		switch {
		case offset < p.start:
			return nil, gapStart, p.start
		case offset < p.end:
			return p, 0, 0
		}
		gapStart = p.end
	}
	return nil, gapStart, run.end
}

// readSome fills the start of p.
func (r *reader) readSome(p []byte, offset int64) (n int, err error) {
	run := r.runAt(offset)
	if run == nil {
		return r.readDirect(p, offset)
	}
	held, _, gapEnd := run.find(offset)
	if held == nil && int64(len(p)) < r.pieceBytes {
		if held, err = r.start(run, offset); err != nil {
			return 0, err
		}
	}
	if held == nil {
		return r.readDirect(p[:min(int64(len(p)), gapEnd-offset)], offset)
	}
	<-held.done
	if held.err != nil {
		return 0, held.err
	}
	return copy(p, held.data[offset-held.start:]), nil
}

func (r *reader) readDirect(p []byte, offset int64) (int, error) {
	parts := slices.Collect(slices.Chunk(p, maxPieceBytes))
	err := parallel.For(r.ctx, maxWindow, len(parts), func(ctx context.Context, _, i int) error {
		return r.fetch(ctx, parts[i], offset+int64(i)*maxPieceBytes)
	})
	if err != nil {
		return 0, err
	}
	return len(p), nil
}

func (r *reader) readAhead(run *run, offset int64) {
	for i := int64(0); i < r.window && offset < run.end; i++ {
		held, _, _ := run.find(offset)
		if held == nil {
			held, _ = r.start(run, offset) // Whatever stops it will stop the read too.
		}
		if held == nil {
			return
		}
		offset = held.end
	}
}

// start begins to fetch a piece for an offset that none holds. It returns nil if there is no memory for it.
func (r *reader) start(run *run, offset int64) (*piece, error) {
	_, gapStart, gapEnd := run.find(offset)
	p := &piece{start: offset, end: min(offset+r.pieceBytes, gapEnd), done: make(chan struct{})}
	if p.end == run.end && offset == run.at { // What ends a file says where to read before it.
		p.start = max(gapStart, p.end-r.pieceBytes)
	}
	if !r.makeRoom(blockSize(p.end - p.start)) {
		return nil, nil
	}
	data, err := r.account.Alloc(int(p.end - p.start))
	if memory.IsExceeded(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	p.data = data
	ctx, cancel := context.WithCancel(r.ctx)
	p.cancel = cancel
	go func() {
		defer close(p.done)
		p.err = parallel.Guard(func() error { return r.fetch(ctx, p.data, p.start) })
	}()
	i, _ := slices.BinarySearchFunc(run.pieces, p, func(a, b *piece) int { return cmp.Compare(a.start, b.start) })
	run.pieces = slices.Insert(run.pieces, i, p)
	return p, nil
}

// makeRoom drops pieces that are outside their run's window until n more bytes are allowed.
func (r *reader) makeRoom(n int64) bool {
	fits := func() bool { return r.account.Used()+n <= r.allowance }
	for i := 0; i < len(r.runs) && (!fits() || !r.expected); i++ {
		run := r.runs[i]
		run.pieces = slices.DeleteFunc(run.pieces, func(p *piece) bool {
			// A stream is not read twice, but a chunk's page headers are read before its pages.
			isBehind := p.end <= run.at
			isFarAhead := p.start > run.at+(r.window+1)*r.pieceBytes
			spare := isBehind && !r.expected || !fits() && (isBehind || isFarAhead)
			if spare {
				r.drop(p)
			}
			return spare
		})
	}
	return fits()
}
