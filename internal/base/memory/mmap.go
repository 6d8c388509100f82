package memory

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

// mapAligned maps size bytes that start on a slab boundary, which huge pages need.
func mapAligned(size int) ([]byte, error) {
	base, err := unix.MmapPtr(-1, 0, nil, uintptr(size+slabSize),
		unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, sqlerr.UnableToAcquireMemory.New(
			"the system refused %s of memory (%w); lower --memory to what it has", FormatSize(int64(size)), err)
	}
	head := -uintptr(base) & (slabSize - 1)
	unmap(base, head)
	unmap(unsafe.Add(base, head+uintptr(size)), slabSize-head)
	block := unsafe.Slice((*byte)(unsafe.Add(base, head)), size)
	adviseHugePages(block)
	return block, nil
}

func unmap(start unsafe.Pointer, size uintptr) {
	if size > 0 {
		_ = unix.MunmapPtr(start, size) // If the system keeps the pages, nothing is lost but them.
	}
}

// discard lets the system take the pages of a block that stays mapped.
func discard(block []byte) {
	_ = unix.Madvise(block, unix.MADV_DONTNEED) // If the system keeps the pages, nothing is lost but them.
}
