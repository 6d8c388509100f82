// Package spilltest has a disk in memory that counts its files, and fails or changes bytes on demand.
package spilltest

import (
	"errors"
	"io"
	"io/fs"
	"sync"

	"github.com/dovetail/dovetail/internal/base/spill"
)

// ErrInjected is the cause of the failed call's error.
var ErrInjected = errors.New("injected failure")

// A Disk is a spill.Disk in memory. The zero Disk is ready, and never fails. It is safe for concurrent use.
type Disk struct {
	// FailNth is the creation, write or read that fails, counting from 1.
	FailNth int

	mu                sync.Mutex
	files             []*file
	calls, open, peak int
}

type file struct {
	disk   *Disk
	data   []byte
	closed bool
}

func (d *Disk) String() string { return "the test disk" }

// Create implements spill.Disk.
func (d *Disk) Create() (spill.RawFile, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	f := &file{disk: d}
	if err := f.call(); err != nil {
		return nil, err
	}
	d.files = append(d.files, f)
	d.open++
	d.peak = max(d.peak, d.open)
	return f, nil
}

// Failed reports whether the nth call was reached.
func (d *Disk) Failed() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.FailNth > 0 && d.calls >= d.FailNth
}

// Files returns how many files were made, how many are open, and the most that were open at once.
func (d *Disk) Files() (made, open, peak int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.files), d.open, d.peak
}

// Flip inverts the byte at the offset of each file that is long enough.
func (d *Disk) Flip(offset int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, f := range d.files {
		if offset < int64(len(f.data)) {
			f.data[offset] ^= 0xFF
		}
	}
}

func (f *file) call() error {
	if f.closed {
		return fs.ErrClosed
	}
	f.disk.calls++
	if f.disk.calls == f.disk.FailNth {
		return ErrInjected
	}
	return nil
}

func (f *file) WriteAllAt(pieces [][]byte, offset int64) error {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	if err := f.call(); err != nil {
		return err
	}
	for _, piece := range pieces {
		f.data = append(f.data, make([]byte, max(0, int(offset)+len(piece)-len(f.data)))...)
		offset += int64(copy(f.data[offset:], piece))
	}
	return nil
}

func (f *file) ReadAt(p []byte, offset int64) (int, error) {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	if err := f.call(); err != nil {
		return 0, err
	}
	n := copy(p, f.data[min(int(offset), len(f.data)):])
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

func (f *file) Close() error {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	if f.closed {
		return fs.ErrClosed
	}
	f.data = nil
	f.closed = true
	f.disk.open--
	return nil
}
