package codec

import (
	"errors"
	"io"

	"github.com/dovetail/dovetail/internal/base/memory"
)

const (
	// usualHistory is as far back as LZ4 can refer, and as Google's Snappy does.
	usualHistory = 64 << 10
	// outputBytes is how much is decoded between two moves of the history.
	outputBytes = 192<<10 - slack
	// slack follows the input and the output, so that short runs are moved in whole words.
	slack = 64
)

var errOffset = errors.New("a copy starts outside the data")

// An lzSyntax parses a format that is made of literals, and of matches that repeat earlier output.
type lzSyntax interface {
	// start reads what comes before the first literal.
	start(r *lzReader) error
	// parse consumes some input, of which there is at least a byte at hand. It may
	// write output, and it leaves to the reader a literal or a match that it does not.
	parse(r *lzReader) error
}

// An lzReader streams Snappy and LZ4 blocks, which their libraries decode only whole. It keeps the
// latest output as history. When a match reaches past that, it starts again and keeps more.
type lzReader struct {
	account *memory.Account
	stored  *io.SectionReader
	size    int
	syntax  lzSyntax

	inBlock []byte
	in      []byte // the input at hand
	fetched int64  // the stored bytes up to the end of in

	out       []byte // slack is in its capacity
	history   int
	end       int // of the output in out
	dropped   int // the output before out
	delivered int

	literal, match, offset int // what is parsed and not yet written
}

func (r *lzReader) start(history int) (err error) {
	r.free()
	*r = lzReader{
		account:   r.account,
		stored:    r.stored,
		size:      r.size,
		syntax:    r.syntax,
		history:   history,
		delivered: r.delivered,
	}
	if r.inBlock, err = r.account.Alloc(inputBytes); err != nil {
		return err
	}
	if r.out, err = r.account.Alloc(history + max(outputBytes, history/4) + slack); err != nil {
		return err
	}
	r.out = r.out[:len(r.out)-slack]
	return r.syntax.start(r)
}

func (r *lzReader) free() {
	r.account.Free(r.inBlock)
	r.account.Free(r.out)
	r.inBlock = nil
	r.out = nil
}

func (r *lzReader) Read(p []byte) (int, error) {
	for r.delivered >= r.produced() {
		if err := r.produce(); err != nil {
			return 0, err
		}
	}
	n := copy(p, r.out[r.delivered-r.dropped:r.end])
	r.delivered += n
	return n, nil
}

func (r *lzReader) produced() int { return r.dropped + r.end }

func (r *lzReader) consumed() int64 { return r.fetched - int64(len(r.in)) }

func (r *lzReader) isDone() bool {
	return r.literal == 0 && r.match == 0 && r.consumed() == r.stored.Size()
}

// produce decodes until out is full or the input ends. It drops output that has been delivered.
func (r *lzReader) produce() (err error) {
	if r.isDone() {
		return io.EOF
	}
	if drop := r.end - r.history; drop > 0 {
		r.dropped += drop
		r.end = copy(r.out, r.out[drop:r.end])
	}
	for err == nil && r.end < len(r.out) && !r.isDone() {
		switch {
		case r.literal > 0:
			err = r.writeLiteral()
		case r.match == 0:
			if err = r.need(1); err == nil {
				err = r.syntax.parse(r)
			}
		case r.offset == 0 || r.offset > min(r.produced(), r.size):
			err = errOffset
		case r.offset > r.end:
			return r.start(min(2*r.offset, r.size))
		default:
			n := min(r.match, len(r.out)-r.end)
			repeat(r.out, r.end, r.offset, n)
			r.end += n
			r.match -= n
		}
	}
	return err
}

func (r *lzReader) writeLiteral() error {
	err := r.need(1)
	n := copy(r.out[r.end:], r.in[:min(r.literal, len(r.in))])
	r.in = r.in[n:]
	r.end += n
	r.literal -= n
	return err
}

// repeat writes n bytes at an index of out, each the same as the one offset bytes before it.
func repeat(out []byte, at, offset, n int) {
	for from, end := at-offset, at+n; at < end; {
		at += copy(out[at:end], out[from:at])
	}
}

// need puts at least n bytes of input at hand, which are a few.
func (r *lzReader) need(n int) error {
	if len(r.in) >= n {
		return nil
	}
	return r.fetch(n)
}

func (r *lzReader) fetch(least int) error {
	kept := copy(r.inBlock, r.in)
	n, err := r.stored.ReadAt(r.inBlock[kept:inputBytes-slack], r.fetched)
	r.in = r.inBlock[:kept+n]
	r.fetched += int64(n)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case len(r.in) < least:
		return io.ErrUnexpectedEOF
	}
	return nil
}

// take consumes the next n bytes of input, which are a few.
func (r *lzReader) take(n int) ([]byte, error) {
	if err := r.need(n); err != nil {
		return nil, err
	}
	taken := r.in[:n]
	r.in = r.in[n:]
	return taken, nil
}
