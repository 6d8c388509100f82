package vector

import (
	"bytes"
	"unsafe"
)

func flagBytes(flags []bool) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(flags))), len(flags))
}

// Count returns how many flags are set.
func Count(flags []bool) int { return bytes.Count(flagBytes(flags), []byte{1}) }

// NilIfNone returns nil if no flag is set, and otherwise the flags.
func NilIfNone(flags []bool) []bool {
	if bytes.IndexByte(flagBytes(flags), 1) < 0 {
		return nil
	}
	return flags
}

// Either returns the flags set in x or in y, where nil has none set. It may return x or y.
func Either(a *Arena, x, y []bool) []bool {
	if x == nil {
		return y
	}
	if y == nil {
		return x
	}
	out := Alloc[bool](a, len(x))
	dst := flagBytes(out)
	ys := flagBytes(y)[:len(x)]
	for i, flag := range flagBytes(x) {
		dst[i] = flag | ys[i]
	}
	return out
}

// Where returns the rows whose flag equals want, in order. It is tuned for flags that come
// at random: to spare a branch, it stores every row, and moves on only past one that is wanted.
func Where(a *Arena, flags []bool, want bool) []uint32 {
	rows := Alloc[uint32](a, len(flags))
	n := 0
	for i, flag := range flags {
		rows[n] = uint32(i)
		n += Bit(flag == want)
	}
	return rows[:n]
}

// Flags views bytes that are each 0 or 1 as flags.
func Flags(bits []uint8) []bool {
	return unsafe.Slice((*bool)(unsafe.Pointer(unsafe.SliceData(bits))), len(bits))
}
