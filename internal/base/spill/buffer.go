package spill

import (
	"runtime"

	"github.com/dovetail/dovetail/internal/base/memory"
)

// A Buffer is small records that are read in any order. The first are in memory, and the rest in a file.
// It is safe for concurrent use, and is plain data as long as it has no file.
type Buffer struct {
	Held []byte
	file *File `wire:"-"`
}

// Read returns a record, which must not be changed.
func (b *Buffer) Read(record Extent) ([]byte, error) {
	if record.Offset < int64(len(b.Held)) {
		return b.Held[record.Offset:][:record.Len:record.Len], nil
	}
	defer runtime.KeepAlive(b)
	record.Offset -= int64(len(b.Held))
	return b.file.Read(make([]byte, record.Len), record)
}

// pendingBytes is how much a BufferWriter gathers for one write.
const pendingBytes = 64 << 10

// A BufferWriter fills a Buffer. It is for one goroutine.
type BufferWriter struct {
	space     *Space
	account   *memory.Account
	allowance int64

	buffer  *Buffer
	size    int64
	pending []byte
}

// NewBufferWriter returns a writer that holds up to allowance bytes in memory, and charges those to the account.
func (s *Space) NewBufferWriter(account *memory.Account, allowance int64) *BufferWriter {
	return &BufferWriter{space: s, account: account, allowance: allowance, buffer: &Buffer{}}
}

// Append adds a record, which must not be empty.
func (w *BufferWriter) Append(record []byte) (Extent, error) {
	extent := Extent{Offset: w.size, Len: uint32(len(record))}
	w.size += int64(len(record))
	if w.size <= w.allowance {
		w.buffer.Held = append(w.buffer.Held, record...)
		return extent, w.account.Reserve(int64(len(record)))
	}
	extent.Checksum = Checksum(record)
	w.pending = append(w.pending, record...)
	if len(w.pending) < pendingBytes {
		return extent, nil
	}
	return extent, w.flush()
}

func (w *BufferWriter) flush() error {
	if len(w.pending) == 0 {
		return nil
	}
	if w.buffer.file == nil {
		file, err := w.space.Create()
		if err != nil {
			return err
		}
		w.buffer.file = file
	}
	_, err := w.buffer.file.Append(w.pending)
	w.pending = w.pending[:0]
	return err
}

// Flush returns the records so far. They can be read until Close.
func (w *BufferWriter) Flush() (*Buffer, error) { return w.buffer, w.flush() }

// Keep ends the writing, and returns records that outlast Close. Their file goes when nothing refers to them.
func (w *BufferWriter) Keep() (*Buffer, error) {
	if err := w.flush(); err != nil {
		return nil, err
	}
	kept := w.buffer
	w.buffer = &Buffer{}
	if kept.file != nil {
		runtime.AddCleanup(kept, (*File).Close, kept.file)
	}
	return kept, nil
}

// Close removes the file of records that were not kept.
func (w *BufferWriter) Close() { w.buffer.file.Close() }
