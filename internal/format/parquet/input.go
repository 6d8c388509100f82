package parquet

import (
	"encoding/binary"

	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// An input is a run of a page's bytes that is read from front to back. If the page is held, all of
// them are at hand. Otherwise some are, in a window, and they last only until more are needed.
type input struct {
	data   []byte  // at hand, with padding after it
	window *window // nil if the page is held

	next, after int // the offset in the page, and the number, of the bytes that follow data
}

func (in *input) len() int { return len(in.data) + in.after }

func (in *input) isHeld() bool { return in.window == nil }

// need puts n bytes at hand, or all that are left. They must fit in a window.
func (in *input) need(n int) error {
	if len(in.data) >= n || in.after == 0 {
		return nil
	}
	return in.slide(n)
}

func (in *input) slide(n int) error {
	room := in.window.room[:min(max(n, in.window.page.step), in.len())]
	if err := in.read(room); err != nil {
		return err
	}
	in.data = room
	return nil
}

// read fills dst with the next bytes.
func (in *input) read(dst []byte) error {
	if len(dst) > in.len() {
		return errPageCut
	}
	n := copy(dst, in.data)
	in.data = in.data[n:]
	dst = dst[n:]
	if len(dst) == 0 {
		return nil
	}
	err := in.window.fill(dst, in.next)
	in.next += len(dst)
	in.after -= len(dst)
	return err
}

// take returns the next n bytes so that they last as long as the arena and the page both do.
func (in *input) take(a *vector.Arena, n int) (data []byte, err error) {
	switch {
	case n > in.len():
		return nil, errPageCut
	case in.isHeld():
		data = in.data[:n]
		in.data = in.data[n:]
		return data, nil
	}
	if data, err = a.Bytes(n); err != nil {
		return nil, err
	}
	return data, in.read(data)
}

// borrow returns the next n bytes, which must fit in a window, until more are needed.
func (in *input) borrow(n int) (data []byte, err error) {
	if err := in.need(n); err != nil {
		return nil, err
	}
	if n > len(in.data) {
		return nil, errPageCut
	}
	data = in.data[:n]
	in.data = in.data[n:]
	return data, nil
}

// skip passes over n bytes, or all that are left.
func (in *input) skip(n int) {
	atHand := min(n, len(in.data))
	beyond := min(n-atHand, in.after)
	in.data = in.data[atHand:]
	in.next += beyond
	in.after -= beyond
}

// fork returns an input of the next n bytes, or all that are left, which moves on its own.
func (in *input) fork(n int) (fork input, err error) {
	fork = *in
	fork.data = in.data[:min(n, len(in.data))]
	fork.after = min(n, in.len()) - len(fork.data)
	if !in.isHeld() {
		if fork.window, err = in.window.page.newWindow(); err != nil {
			return input{}, err
		}
		fork.data = append(fork.window.room[:0], fork.data...)
	}
	return fork, nil
}

// split passes over the next n bytes, and returns them as an input of their own.
func (in *input) split(n int) (input, error) {
	head, err := in.fork(n)
	in.skip(n)
	return head, err
}

// splitPrefixed is split for bytes that follow their length.
func (in *input) splitPrefixed() (input, error) {
	n, err := in.length()
	if err != nil {
		return input{}, err
	}
	return in.split(n)
}

// length reads a length of 4 bytes, and checks that so many follow.
func (in *input) length() (int, error) {
	data, err := in.borrow(4)
	if err != nil {
		return 0, err
	}
	if n := int(binary.LittleEndian.Uint32(data)); n <= in.len() {
		return n, nil
	}
	return 0, errPageCut
}

func (in *input) uvarint() (uint64, error) {
	if err := in.need(binary.MaxVarintLen64); err != nil {
		return 0, err
	}
	x, n := binary.Uvarint(in.data)
	if n <= 0 {
		return 0, errPageCut
	}
	in.data = in.data[n:]
	return x, nil
}

// varint reads a signed number in zigzag form.
func (in *input) varint() (int64, error) {
	x, err := in.uvarint()
	return int64(x>>1) ^ -int64(x&1), err
}

// appendTo moves the next n bytes to the blob.
func (in *input) appendTo(blob *spill.Blob, n int) error {
	for n > 0 {
		data, err := in.borrow(min(n, max(len(in.data), 1)))
		if err != nil {
			return err
		}
		if err := blob.Append(data); err != nil {
			return err
		}
		n -= len(data)
	}
	return nil
}
