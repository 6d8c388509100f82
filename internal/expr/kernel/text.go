package kernel

import (
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// Grow returns dst with room for n more bytes. Text that outgrows the scratch buffer is charged to the budget.
func (f *Frame) Grow(dst []byte, n int) ([]byte, error) {
	if len(dst)+n <= max(cap(dst), MaxKeptScratch) {
		return dst, nil
	}
	room, err := f.TextRoom(int64(max(len(dst)+n, min(2*len(dst), MaxTextBytes))))
	return append(room, dst...), err
}

// MaxTextBytes is the size of the longest string or binary value that Spark can hold.
const MaxTextBytes = 1<<31 - 1

// TextRoom returns an empty buffer in the arena that holds size bytes.
func (f *Frame) TextRoom(size int64) ([]byte, error) {
	if size > MaxTextBytes {
		return nil, sqlerr.ValueTooLarge.New(
			"the result would take %d bytes, and a value can have at most %d", size, MaxTextBytes)
	}
	room, err := f.Arena.Bytes(int(size))
	return room[:0], err
}

// Join returns the parts as one text in the arena.
func (f *Frame) Join(separator string, parts ...string) (string, error) {
	size := int64(len(separator)) * int64(max(len(parts)-1, 0))
	for _, part := range parts {
		size += int64(len(part))
	}
	out, err := f.TextRoom(size)
	if err != nil {
		return "", err
	}
	for i, part := range parts {
		if i > 0 && separator != "" {
			out = append(out, separator...)
		}
		out = append(out, part...)
	}
	return vector.AsString(out), nil
}

// AppendText appends to a text whose size is not known beforehand.
func (f *Frame) AppendText(dst []byte, s string) ([]byte, error) {
	dst, err := f.Grow(dst, len(s))
	if err != nil {
		return nil, err
	}
	return append(dst, s...), nil
}

// AppendString appends a part to an array or a map that is being made.
func (f *Frame) AppendString(list []byte, s string) ([]byte, error) {
	list, err := f.Grow(list, 2*len(s)+4) // It may be all escapes, and be followed by a NULL and the end.
	if err != nil {
		return nil, err
	}
	return nested.AppendString(append(list, nested.Present), s), nil
}

// MaxKeptScratch bounds the buffer that a kernel keeps outside the budget.
const MaxKeptScratch = 64 << 10

// KeepScratch makes the scratch buffer large enough for the next text like this one.
func (f *Frame) KeepScratch(text []byte) {
	if cap(text) > cap(f.Scratch) && cap(text) <= MaxKeptScratch {
		f.Scratch = make([]byte, 0, cap(text))
	}
}
