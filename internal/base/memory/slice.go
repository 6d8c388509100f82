package memory

import "unsafe"

// Make returns n zeroed values in a block of the account. If T is string, the text must be in blocks too.
func Make[T any](a *Account, n int) ([]T, error) {
	var zero T
	width := int(unsafe.Sizeof(zero))
	block, err := a.Alloc(n * width)
	if err != nil {
		return nil, err
	}
	// A block larger than a slab is newly mapped, and those who fill it can take its page faults side by side.
	if cap(block) <= slabSize {
		clear(block[:cap(block)])
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(block))), cap(block)/width)[:n], nil
}

// Grow returns s, which is nil or from Make, with length n and its values kept. It moves s to a
// block at least twice as large when it must. Values never written before are zero.
// After an error, s is returned unchanged.
func Grow[T any](a *Account, s []T, n int) ([]T, error) {
	if n <= cap(s) {
		return s[:n], nil
	}
	grown, err := Make[T](a, max(n, 2*cap(s)))
	if err != nil {
		return s, err
	}
	copy(grown, s)
	Free(a, s)
	return grown[:n], nil
}

// Free returns a slice from Make or Grow. Freeing nil does nothing.
func Free[T any](a *Account, s []T) { a.free((*byte)(unsafe.Pointer(unsafe.SliceData(s)))) }
