package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
)

// rowGroupsField is the number of the list of row groups among the fields of a footer.
const rowGroupsField = 4

// locateFooter returns where the footer lies in a file of size bytes.
func locateFooter(source io.ReaderAt, size int64) (footer storage.Span, err error) {
	room := size - int64(len(magic)+trailerBytes)
	if size == 0 {
		return footer, errors.New("the file is empty")
	}
	if room < 0 {
		return footer, fmt.Errorf("%d bytes are too few for a Parquet file", size)
	}
	var trailer [trailerBytes]byte
	if err := readAt(source, trailer[:], size-int64(trailerBytes)); err != nil {
		return footer, err
	}
	length := int64(binary.LittleEndian.Uint32(trailer[:]))
	mark := string(trailer[4:])
	switch {
	case mark == encryptedMagic:
		return footer, sqlerr.Unsupported("encrypted Parquet files")
	case mark != magic:
		return footer, errors.New("it does not end with " + magic + ", so it is cut short or is not a Parquet file")
	case length > room:
		return footer, fmt.Errorf("a footer of %d bytes cannot be in a file of %d", length, size)
	default:
		return storage.Span{Offset: size - int64(trailerBytes) - length, Length: length}, nil
	}
}

// readFooter returns n bytes of the file's footer, from an offset in it.
func (f *File) readFooter(source io.ReaderAt, from, n int64) ([]byte, error) {
	if n > MaxFooterPartBytes {
		return nil, fmt.Errorf("a part of its footer is too large, and the limit is %s",
			memory.FormatSize(MaxFooterPartBytes))
	}
	data := make([]byte, n)
	return data, readAt(source, data, f.footer.Offset+from)
}

// decodeFooter decodes a struct from the start of data, which is of the file's footer. The struct views data.
func (f *File) decodeFooter(data []byte, into any) (used int, err error) {
	input := new(thrift.CompactProtocol).NewReaderFromBytes(data)
	err = decodeThrift(input, input.(discarder), f.footer.Length, into)
	return input.BytesRead(), corruptFooter(err)
}

func corruptFooter(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the footer is corrupt: %w", err)
}

// A groupEntry is all that is kept of a row group of an indexed footer.
type groupEntry struct {
	start, end uint32 // in the footer
	rows       int32
}

// A footerWalk moves through a footer that is too large to hold.
type footerWalk struct {
	file   *File
	source io.ReaderAt
	at     int64
	window []byte // the bytes from there that are at hand
}

// step passes over the bytes that decode uses, and returns them. It tries again with more for as long as they run out.
func (w *footerWalk) step(decode func(data []byte) (used int, err error)) ([]byte, error) {
	for {
		used, err := decode(w.window)
		if err == nil {
			passed := w.window[:used]
			w.window = w.window[used:]
			w.at += int64(used)
			return passed, nil
		}
		left := w.file.footer.Length - w.at
		ranOut := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if !ranOut || int64(len(w.window)) == left {
			return nil, err
		}
		n := min(max(2*int64(len(w.window)), w.file.windowBytes), left)
		if w.window, err = w.file.readFooter(w.source, w.at, n); err != nil {
			return nil, err
		}
	}
}

// indexFooter notes where each row group is described, and returns the footer as it would be without any.
func (f *File) indexFooter(source io.ReaderAt) ([]byte, error) {
	walk := footerWalk{file: f, source: source}
	head, err := walk.step(f.passToGroups)
	if err != nil {
		return nil, err
	}
	var list thrift.List
	_, err = walk.step(func(data []byte) (used int, err error) {
		input := new(thrift.CompactProtocol).NewReaderFromBytes(data)
		list, err = (&guard{thriftReader: input, size: f.footer.Length}).ReadList()
		return input.BytesRead(), corruptFooter(err)
	})
	if err != nil {
		return nil, err
	}
	f.index = make([]groupEntry, 0, list.Size)
	for number := range list.Size {
		if err := f.indexGroup(&walk); err != nil {
			return nil, fmt.Errorf("row group %d: %w", number, err)
		}
	}
	tail, err := f.readFooter(source, walk.at, f.footer.Length-walk.at)
	emptyList := []byte{byte(thrift.STRUCT)}
	return slices.Concat(head, emptyList, tail), err
}

func (f *File) indexGroup(walk *footerWalk) error {
	var group struct {
		Rows int64 `thrift:"3,required"`
	}
	start := walk.at
	if _, err := walk.step(func(data []byte) (int, error) { return f.decodeFooter(data, &group) }); err != nil {
		return err
	}
	if err := checkRows(group.Rows); err != nil || group.Rows == 0 {
		return err
	}
	f.index = append(f.index, groupEntry{start: uint32(start), end: uint32(walk.at), rows: int32(group.Rows)})
	return nil
}

// passToGroups returns how much of the start of a footer comes before the header of its list of row groups.
func (f *File) passToGroups(data []byte) (used int, err error) {
	input := new(thrift.CompactProtocol).NewReaderFromBytes(data)
	finder := &groupFinder{guard: guard{thriftReader: input, discarder: input.(discarder), size: f.footer.Length}}
	err = thrift.NewDecoder(finder).Decode(new(struct{}))
	switch {
	case finder.found:
		return input.BytesRead(), nil
	case err == nil:
		err = errors.New("it has no list of row groups")
	}
	return 0, corruptFooter(err)
}

// A groupFinder makes the decoding of a footer fail where its row groups start.
type groupFinder struct {
	guard
	field int16 // the latest of the footer's own
	found bool
}

func (g *groupFinder) ReadField() (thrift.Field, error) {
	isOwn := g.depth == 0
	field, err := g.guard.ReadField()
	if err != nil || !isOwn {
		return field, err
	}
	if field.Delta {
		g.field += field.ID
	} else {
		g.field = field.ID
	}
	if g.field == rowGroupsField && field.Type == thrift.LIST {
		g.found = true
		return field, errors.New("the row groups start here")
	}
	return field, nil
}
