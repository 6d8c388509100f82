package parquet

import (
	"bufio"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"unsafe"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/format/codec"
)

var errPageCut = errors.New("a page ends before its values do")

// oldDictionary is what version 1 of the format calls the encoding of both a dictionary and its codes.
const oldDictionary = format.PlainDictionary //nolint:staticcheck // DuckDB and Spark still write it.

// A page is a checked page header, and the offset of the body that follows it.
type page struct {
	pageHeader
	offset   int64
	values   int // of a data page, with its NULLs and empty lists; entries of a dictionary
	encoding format.Encoding
}

func (p *page) isCoded() bool {
	return p.encoding == format.RLEDictionary || p.encoding == oldDictionary
}

// size returns the larger of the page's two sizes.
func (p *page) size() int { return int(max(p.CompressedSize, p.UncompressedSize)) }

func (p *page) checkSum(sum uint32) error {
	if sum != uint32(p.CRC.V) {
		return fmt.Errorf("the page at byte %d fails its checksum", p.offset)
	}
	return nil
}

// levelBytes returns how much of the body comes before what is compressed.
func (p *page) levelBytes() int {
	if p.Type != format.DataPageV2 {
		return 0
	}
	return int(p.V2.V.RepetitionBytes) + int(p.V2.V.DefinitionBytes)
}

// levelsFit reports whether the page, as stored and once decompressed, has room for the levels that it declares.
func (p *page) levelsFit() bool {
	return min(p.V2.V.RepetitionBytes, p.V2.V.DefinitionBytes) >= 0 &&
		p.levelBytes() <= int(min(p.CompressedSize, p.UncompressedSize))
}

// headerWindow is how much is read at a time to parse a header. Without statistics one is about 25 bytes.
const headerWindow = 512

// A pageReader walks the page headers of a chunk.
type pageReader struct {
	source     io.ReaderAt
	codec      format.CompressionCodec
	offset     int64 // of the next header
	end        int64
	rowsLeft   int
	dictionary page // the zero page, which is a data page, until one has been passed

	window *bufio.Reader
	input  thrift.Reader
}

func (r *pageReader) reset(source io.ReaderAt, meta *chunkMeta) {
	if r.window == nil {
		r.window = bufio.NewReaderSize(nil, headerWindow)
		r.input = new(thrift.CompactProtocol).NewReader(r.window)
	}
	r.source = source
	r.codec = meta.Codec
	r.rowsLeft = int(meta.Values)
	r.dictionary = page{}
	r.offset = meta.start()
	r.end = r.offset + meta.CompressedSize
}

func (r *pageReader) hasDictionary() bool { return r.dictionary.Type == format.DictionaryPage }

// next returns the next data page that has rows.
func (r *pageReader) next() (page, error) {
	for {
		if r.offset == r.end {
			return page{}, fmt.Errorf("its pages end %d rows early", r.rowsLeft)
		}
		at := r.offset
		p, err := r.readHeader()
		if err == nil {
			err = r.check(&p)
		}
		if err != nil {
			return page{}, fmt.Errorf("the page header at byte %d: %w", at, err)
		}
		if p.Type != format.DictionaryPage && p.values > 0 {
			r.rowsLeft -= p.values
			return p, nil
		}
	}
}

func (r *pageReader) readHeader() (p page, err error) {
	section := io.NewSectionReader(r.source, r.offset, r.end-r.offset)
	r.window.Reset(section)
	if err := decodeThrift(r.input, r.window, section.Size(), &p.pageHeader); err != nil {
		return p, err
	}
	read, err := section.Seek(0, io.SeekCurrent)
	p.offset = r.offset + read - int64(r.window.Buffered())
	if p.CompressedSize < 0 || p.UncompressedSize < 0 || int64(p.CompressedSize) > r.end-p.offset {
		return p, errors.New("the page does not fit in its chunk")
	}
	r.offset = p.offset + int64(p.CompressedSize)
	return p, err
}

// check completes p from the part of its header that its type calls for, and checks it against the chunk.
func (r *pageReader) check(p *page) error {
	switch {
	case p.Type == format.IndexPage:
		return nil
	case p.Type == format.DictionaryPage && p.Dictionary.Valid:
		return r.checkDictionary(p)
	case p.Type == format.DataPage && p.V1.Valid:
		p.values = int(p.V1.V.Values)
		p.encoding = p.V1.V.Encoding
	case p.Type == format.DataPageV2 && p.V2.Valid:
		p.values = int(p.V2.V.Values)
		p.encoding = p.V2.V.Encoding
	default:
		return errors.New("the page is of no known type")
	}
	switch {
	case p.values < 0 || p.values > r.rowsLeft:
		return fmt.Errorf("the page has %d rows where %d are left", p.values, r.rowsLeft)
	case !p.levelsFit():
		return errors.New("the levels do not fit in the page")
	case p.isCoded() && !r.hasDictionary():
		return errors.New("the page needs a dictionary, and there is none")
	}
	return nil
}

func (r *pageReader) checkDictionary(p *page) error {
	p.values = int(p.Dictionary.V.Values)
	p.encoding = p.Dictionary.V.Encoding
	switch {
	case r.hasDictionary():
		return errors.New("the chunk has a second dictionary")
	case p.encoding != format.Plain && p.encoding != oldDictionary:
		return fmt.Errorf("the dictionary has encoding %s", p.encoding)
	case p.values < 0 || p.values/8 > int(p.UncompressedSize):
		return fmt.Errorf("the page is too small for %d dictionary entries", p.values)
	}
	r.dictionary = *p
	return nil
}

func (r *pageReader) isCompressed(p *page) bool {
	return r.codec != format.Uncompressed && (p.Type != format.DataPageV2 || p.V2.V.Compressed != thrift.New(false))
}

// readBody returns the page's bytes, decompressed, in the buffer into. It uses spare for the stored bytes.
func (r *pageReader) readBody(p *page, into, spare *buffer) ([]byte, error) {
	if !r.isCompressed(p) {
		return r.readStored(p, into)
	}
	stored, err := r.readStored(p, spare)
	if err != nil {
		return nil, err
	}
	body, err := into.take(int(p.UncompressedSize))
	if err != nil {
		return nil, err
	}
	levels := copy(body, stored[:p.levelBytes()])
	if levels < len(body) {
		err = codec.Decompress(r.codec, body[levels:], stored[levels:])
	}
	return body, err
}

func (r *pageReader) readStored(p *page, into *buffer) ([]byte, error) {
	stored, err := into.take(int(p.CompressedSize))
	if err != nil {
		return nil, err
	}
	if err := readAt(r.source, stored, p.offset); err != nil {
		return nil, err
	}
	if p.CRC.Valid {
		err = p.checkSum(crc32.ChecksumIEEE(stored))
	}
	return stored, err
}

const (
	// padding is the capacity after a page's end. Bit unpacking reads whole groups of 8 values, and 32 bytes more.
	padding = 128
	// pageAlignment is that of a page's end, which is where its values end whatever levels come before them.
	pageAlignment = 16
)

// A buffer is a block that is used again and again, and grows as needed.
type buffer struct {
	account *memory.Account
	block   []byte
}

// take returns n bytes, with padding after them. What the buffer held is lost.
func (b *buffer) take(n int) ([]byte, error) {
	start := -n & (pageAlignment - 1)
	if need := start + n + padding; need > cap(b.block) {
		b.free()
		block, err := b.account.Alloc(need)
		if err != nil {
			return nil, err
		}
		b.block = block
	}
	return b.block[start : start+n], nil
}

// resize returns the first n bytes of the block, and keeps what they were.
func (b *buffer) resize(n int) ([]byte, error) {
	if n > cap(b.block) {
		block, err := b.account.Alloc(n)
		if err != nil {
			return nil, err
		}
		copy(block, b.block[:cap(b.block)])
		b.free()
		b.block = block
	}
	return b.block[:n], nil
}

func (b *buffer) free() {
	b.account.Free(b.block)
	b.block = nil
}

// view returns the first n values that data holds, without copying them.
func view[T any](data []byte, n int) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), n)
}
