package dataset

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/storage"
)

// A DeletionVector is the positions of a file's deleted rows, which Delta Lake and Iceberg store alike:
//
//	in a file:  Size (4, big-endian) | bitmap | its CRC-32 (4, big-endian)
//	bitmap:     portableMagic (4) | count (8) | for each: the positions' high half (4), a Roaring bitmap
//	or, in big-endian:  nativeMagic (4) | count (4) | for each high half from 0: length (4), a Roaring bitmap
type DeletionVector struct {
	Path         string // of its file; if it is Inline, of the data file
	Offset, Size int64
	Inline       []byte // or nil
	Rows         int64
}

const (
	portableMagic = 1681511377
	nativeMagic   = 1681511376
	// VectorFraming is how many more bytes than its Size a deletion vector takes in a file.
	VectorFraming = 8
)

type opener func(path string) (storage.Reader, error)

// mark adds the vector's positions to dead.
func (v *DeletionVector) mark(open opener, account *memory.Account, dead rowSet) (err error) {
	bitmap := v.Inline
	if bitmap == nil {
		if v.Offset < 0 || v.Size < 0 || v.Size > 1<<31 {
			return v.failure(fmt.Errorf("it cannot have %d bytes at %d", v.Size, v.Offset))
		}
		const copies = 2 // as stored, and parsed
		if err := account.Reserve(copies * v.Size); err != nil {
			return err
		}
		defer account.Release(copies * v.Size)
		if bitmap, err = v.read(open); err != nil {
			return err
		}
	}
	rows, err := markBitmap(bitmap, dead)
	if err == nil && rows != v.Rows {
		err = fmt.Errorf("it has %d rows, and the table says %d", rows, v.Rows)
	}
	if err != nil {
		return v.failure(err)
	}
	return nil
}

func (v *DeletionVector) failure(err error) error {
	return storage.ReadError(v.Path, fmt.Errorf("a deletion vector is damaged: %w", err))
}

func (v *DeletionVector) read(open opener) ([]byte, error) {
	file, err := open(v.Path)
	if err != nil {
		return nil, storage.ReadError(v.Path, err)
	}
	defer func() { _ = file.Close() }() // It was only read.
	framed := make([]byte, v.Size+VectorFraming)
	switch n, err := file.ReadAt(framed, v.Offset); {
	case n == len(framed):
	case errors.Is(err, io.EOF):
		return nil, v.failure(errors.New("its file is cut short"))
	default:
		return nil, storage.ReadError(v.Path, err)
	}
	bitmap := framed[4:][:v.Size]
	size := int64(binary.BigEndian.Uint32(framed))
	checksum := binary.BigEndian.Uint32(framed[4+v.Size:])
	if size != v.Size || checksum != crc32.ChecksumIEEE(bitmap) {
		return nil, v.failure(errors.New("its length or its checksum is wrong"))
	}
	return bitmap, nil
}

func markBitmap(bitmap []byte, dead rowSet) (rows int64, err error) {
	var count uint64
	var rest *bytes.Reader
	portable := len(bitmap) >= 12 && binary.LittleEndian.Uint32(bitmap) == portableMagic
	switch {
	case portable:
		count = binary.LittleEndian.Uint64(bitmap[4:])
		rest = bytes.NewReader(bitmap[12:])
	case len(bitmap) >= 8 && binary.BigEndian.Uint32(bitmap) == nativeMagic:
		count = uint64(binary.BigEndian.Uint32(bitmap[4:]))
		rest = bytes.NewReader(bitmap[8:])
	default:
		return 0, errors.New("it does not start as one does")
	}
	for i := range count {
		var high uint32
		if err := binary.Read(rest, binary.LittleEndian, &high); err != nil {
			return 0, err
		}
		if !portable {
			high = uint32(i)
		}
		lows := roaring.New()
		if _, err := lows.ReadFrom(rest); err != nil {
			return 0, err
		}
		for it := lows.Iterator(); it.HasNext(); rows++ {
			if err := dead.addChecked(int64(high)<<32 | int64(it.Next())); err != nil {
				return 0, err
			}
		}
	}
	return rows, nil
}
