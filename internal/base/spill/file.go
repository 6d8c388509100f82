package spill

import (
	"errors"
	"hash/crc32"
	"sync"
	"sync/atomic"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

var errChanged = errors.New("its checksum is wrong, so the disk has changed the bytes")

// A Space is one operator's use of a disk. It is safe for concurrent use.
type Space struct {
	disk    Disk
	written atomic.Int64
	open    sync.Map // its files, as keys
}

// NewSpace returns a space on the disk.
func NewSpace(disk Disk) *Space { return &Space{disk: disk} }

// Written returns the bytes spilled so far.
func (s *Space) Written() int64 { return s.written.Load() }

// Create makes an empty file, which the caller must close.
func (s *Space) Create() (*File, error) {
	raw, err := s.disk.Create()
	if err != nil {
		return nil, s.failure("make", err)
	}
	file := &File{space: s, raw: raw}
	s.open.Store(file, nil)
	return file, nil
}

// Close closes the files that are still open, for a user that an error may have cut short. None may be in use.
func (s *Space) Close() {
	for key := range s.open.Range {
		file, _ := key.(*File)
		file.Close()
	}
}

func (s *Space) failure(verb string, cause error) error {
	return sqlerr.SpillFailed.New("cannot %s a spill file in %s: %w; --scratch names another folder", verb, s.disk, cause)
}

// A File is a sequence of checksummed extents. It is safe for concurrent use.
type File struct {
	space *Space
	raw   RawFile
	size  atomic.Int64
}

// An Extent is a run of bytes in a file, and what is needed to trust them.
type Extent struct {
	Offset   int64
	Len      uint32
	Checksum uint32
}

// Checksum returns the checksum of the pieces, one after another.
func Checksum(pieces ...[]byte) uint32 {
	table := crc32.MakeTable(crc32.Castagnoli) // The table is made once, and the CPU computes this one.
	var sum uint32
	for _, piece := range pieces {
		sum = crc32.Update(sum, table, piece)
	}
	return sum
}

// Append writes the pieces as one extent.
func (f *File) Append(pieces ...[]byte) (Extent, error) {
	var n int64
	for _, piece := range pieces {
		n += int64(len(piece))
	}
	extent := Extent{Offset: f.Allot(n), Len: uint32(n), Checksum: Checksum(pieces...)}
	return extent, f.WriteAt(pieces, extent.Offset)
}

// Allot sets n bytes aside for WriteAt and returns their offset. Together they write many extents in one call.
func (f *File) Allot(n int64) int64 {
	f.space.written.Add(n)
	return f.size.Add(n) - n
}

// WriteAt writes the pieces into room from Allot.
func (f *File) WriteAt(pieces [][]byte, offset int64) error {
	if err := f.raw.WriteAllAt(pieces, offset); err != nil {
		return f.space.failure("write", err)
	}
	return nil
}

// Read fills the start of buffer with the extent, and returns that part.
func (f *File) Read(buffer []byte, extent Extent) ([]byte, error) {
	buffer = buffer[:extent.Len]
	if _, err := f.raw.ReadAt(buffer, extent.Offset); err != nil {
		return nil, f.space.failure("read", err)
	}
	if Checksum(buffer) != extent.Checksum {
		return nil, f.space.failure("read", errChanged)
	}
	return buffer, nil
}

// Close removes the file. It does nothing to a nil File.
func (f *File) Close() {
	if f != nil {
		f.space.open.Delete(f)
		_ = f.raw.Close() // Nothing in it is wanted any more.
	}
}
