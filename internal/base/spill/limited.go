package spill

import (
	"io"
	"sync"
)

// segmentBytes is the unit in which a shared file is dealt out. What is not written of one stays a hole.
const segmentBytes = 1 << 20

// A Limited is a Disk that makes any number of files while it keeps few open on another.
//
// The first are that disk's own, since writes to one file take turns in the kernel. Those past the
// limit are lists of segments of one more file, which they share.
type Limited struct {
	disk  Disk
	limit int

	mu      sync.Mutex
	own     int
	shared  RawFile // nil while no file is in it
	sharers int
	end     int64   // of the shared file
	free    []int64 // the offsets of its segments that no file has
}

// Limit returns a disk that has at most limit files open on the given one.
func Limit(disk Disk, limit int) *Limited { return &Limited{disk: disk, limit: limit} }

func (d *Limited) String() string { return d.disk.String() }

// Create implements Disk.
func (d *Limited) Create() (RawFile, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.own < d.limit-1 {
		file, err := d.disk.Create()
		if err != nil {
			return nil, err
		}
		d.own++
		return ownFile{file, sync.OnceValue(func() error { return d.closeOwn(file) })}, nil
	}
	if d.shared == nil {
		file, err := d.disk.Create()
		if err != nil {
			return nil, err
		}
		d.shared = file
	}
	d.sharers++
	return &segmentedFile{disk: d, shared: d.shared, segments: map[int64]int64{}}, nil
}

type ownFile struct {
	RawFile
	closeOnce func() error
}

func (f ownFile) Close() error { return f.closeOnce() }

func (d *Limited) closeOwn(file RawFile) error {
	err := file.Close() // It can take long, so not under the lock.
	d.mu.Lock()
	defer d.mu.Unlock()
	d.own--
	return err
}

type segmentedFile struct {
	disk     *Limited
	shared   RawFile
	segments map[int64]int64 // offsets in the shared file, by number; under the disk's lock
}

// locate returns where an offset is in the shared file. A write gets a segment if there is none.
func (f *segmentedFile) locate(offset int64, write bool) (at int64, ok bool) {
	d := f.disk
	d.mu.Lock()
	defer d.mu.Unlock()
	start, ok := f.segments[offset/segmentBytes]
	if !ok && write {
		if last := len(d.free) - 1; last >= 0 {
			start = d.free[last]
			d.free = d.free[:last]
		} else {
			start = d.end
			d.end += segmentBytes
		}
		f.segments[offset/segmentBytes] = start
		ok = true
	}
	return start + offset%segmentBytes, ok
}

func roomInSegment(offset int64) int { return int(segmentBytes - offset%segmentBytes) }

func (f *segmentedFile) WriteAllAt(pieces [][]byte, offset int64) error {
	var gathered [][]byte // from start to offset, within one segment
	start := offset
	flush := func() error {
		if len(gathered) == 0 {
			return nil
		}
		at, _ := f.locate(start, true)
		err := f.shared.WriteAllAt(gathered, at)
		gathered = gathered[:0]
		start = offset
		return err
	}
	for _, piece := range pieces {
		for len(piece) > 0 {
			n := min(len(piece), roomInSegment(offset))
			gathered = append(gathered, piece[:n])
			piece = piece[n:]
			offset += int64(n)
			if offset%segmentBytes != 0 {
				break
			}
			if err := flush(); err != nil {
				return err
			}
		}
	}
	return flush()
}

func (f *segmentedFile) ReadAt(p []byte, offset int64) (read int, err error) {
	for read < len(p) {
		at, ok := f.locate(offset, false)
		if !ok {
			return read, io.EOF
		}
		n, err := f.shared.ReadAt(p[read:min(len(p), read+roomInSegment(offset))], at)
		read += n
		if err != nil {
			return read, err
		}
		offset += int64(n)
	}
	return read, nil
}

func (f *segmentedFile) Close() error {
	d := f.disk
	d.mu.Lock()
	defer d.mu.Unlock()
	if f.segments == nil {
		return nil
	}
	for _, start := range f.segments {
		d.free = append(d.free, start)
	}
	f.segments = nil
	d.sharers--
	if d.sharers > 0 {
		return nil
	}
	d.shared = nil
	d.end = 0
	d.free = nil
	return f.shared.Close()
}
