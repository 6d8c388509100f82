package spill

import (
	"io"

	"github.com/dovetail/dovetail/internal/base/memory"
)

const (
	// blobBlock is what one checksum covers, and so the least that is read.
	blobBlock       = 4 << 10
	blobBufferBytes = 16 * blobBlock
)

// A Blob is bytes that are written in order, sealed, and then read at any offset. It is for one goroutine.
type Blob struct {
	file    *File
	account *memory.Account
	size    int
	sums    []uint32 // of each block
	buffer  []byte   // what is yet to be written; once sealed, the block at cached
	cached  int
}

// NewBlob makes an empty blob, which the caller must close before the account.
func (s *Space) NewBlob(account *memory.Account) (*Blob, error) {
	buffer, err := account.Alloc(blobBufferBytes)
	if err != nil {
		return nil, err
	}
	file, err := s.Create()
	if err != nil {
		account.Free(buffer)
		return nil, err
	}
	return &Blob{file: file, account: account, buffer: buffer[:0], cached: -1}, nil
}

// Len returns the number of bytes appended.
func (b *Blob) Len() int { return b.size }

// HeldBytes returns the memory that the blob takes. A nil Blob takes none.
func (b *Blob) HeldBytes() int64 {
	if b == nil {
		return 0
	}
	return int64(cap(b.buffer) + 4*cap(b.sums))
}

// Append adds bytes to a blob that is not sealed.
func (b *Blob) Append(data []byte) error {
	if b.cached >= 0 {
		b.buffer = b.buffer[:0]
		b.cached = -1
	}
	b.size += len(data)
	for len(data) > 0 {
		n := min(len(data), blobBufferBytes-len(b.buffer))
		b.buffer = append(b.buffer, data[:n]...)
		data = data[n:]
		if len(b.buffer) == blobBufferBytes {
			if err := b.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

// Seal ends the writing.
func (b *Blob) Seal() error { return b.flush() }

// Pause is Seal after which more can be appended, once reading is done. It adds zeros up to the end of a block.
func (b *Blob) Pause() error {
	if err := b.Append(make([]byte, -b.size&(blobBlock-1))); err != nil {
		return err
	}
	return b.flush()
}

func (b *Blob) flush() (err error) {
	data := b.buffer
	for at := 0; at < len(data); at += blobBlock {
		if b.sums, err = memory.Grow(b.account, b.sums, len(b.sums)+1); err != nil {
			return err
		}
		b.sums[len(b.sums)-1] = Checksum(data[at:min(at+blobBlock, len(data))])
	}
	b.buffer = data[:0]
	return b.file.WriteAt([][]byte{data}, b.file.Allot(int64(len(data))))
}

// Fill fills dst with the bytes from an offset of a sealed blob.
func (b *Blob) Fill(dst []byte, offset int) error {
	if offset+len(dst) > b.size {
		return io.ErrUnexpectedEOF
	}
	for len(dst) > 0 {
		n, err := b.readSome(dst, offset)
		if err != nil {
			return err
		}
		dst = dst[n:]
		offset += n
	}
	return nil
}

// readSome fills the start of dst, and returns how much of it. Whole blocks go straight there, past the cache.
func (b *Blob) readSome(dst []byte, offset int) (int, error) {
	block := offset / blobBlock
	within := offset % blobBlock
	whole := len(dst) &^ (blobBlock - 1)
	if within == 0 && whole > 0 {
		return whole, b.readBlocks(dst[:whole], block)
	}
	if block != b.cached {
		if err := b.cache(block); err != nil {
			return 0, err
		}
	}
	return copy(dst, b.buffer[within:]), nil
}

// cache reads a block into the buffer.
func (b *Blob) cache(block int) error {
	b.buffer = b.buffer[:min(blobBlock, b.size-block*blobBlock)]
	b.cached = -1
	if err := b.readBlocks(b.buffer, block); err != nil {
		return err
	}
	b.cached = block
	return nil
}

func (b *Blob) readBlocks(dst []byte, first int) error {
	if _, err := b.file.raw.ReadAt(dst, int64(first)*blobBlock); err != nil {
		return b.file.space.failure("read", err)
	}
	for at := 0; at < len(dst); at += blobBlock {
		if Checksum(dst[at:min(at+blobBlock, len(dst))]) != b.sums[first+at/blobBlock] {
			return b.file.space.failure("read", errChanged)
		}
	}
	return nil
}

// Close removes the file and returns the memory. It does nothing to a nil Blob.
func (b *Blob) Close() {
	if b != nil {
		b.file.Close()
		b.account.Free(b.buffer)
		memory.Free(b.account, b.sums)
	}
}
