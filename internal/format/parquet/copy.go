package parquet

import (
	"cmp"
	"errors"
	"hash/crc32"
	"io"
	"math"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const (
	// copyPieceBytes stays in the second-level cache from its read to its checksum and its write.
	copyPieceBytes = 256 << 10
	// maxCopiedHeaderBytes bounds a page header that has no statistics.
	maxCopiedHeaderBytes = 128
	// longestChecksum takes five bytes in a header, as fifteen of sixteen checksums do.
	longestChecksum = math.MaxInt32
)

var errLateDictionary = errors.New("its dictionary comes after a data page")

// A CopiedPage describes a page that [Chunk.CopyTo] wrote. Both sizes include its header.
type CopiedPage struct {
	Type                           format.PageType
	Encoding                       format.Encoding
	StoredBytes, UncompressedBytes int64
}

// CopyTo writes the chunk's pages to out, still compressed, and calls copied for each. A page is verified against its
// checksum, and gets one if it has none. Its statistics stay behind, as do pages with no rows.
//
// The buffer is scratch space of at least a kilobyte. A page that does not fit in it is read twice if it has no
// checksum. After an error, out may hold a part of the chunk.
func (c *Chunk) CopyTo(out io.Writer, buffer []byte, copied func(CopiedPage)) error {
	file := c.column.file
	source, err := file.store.Open(file.path)
	if err != nil {
		return c.readError(err)
	}
	defer closeSource(source)
	expect(source, c.group, Source{Column: c.column})

	copier := pageCopier{chunk: c, source: source, out: out, pending: buffer[:0:len(buffer)], copied: copied}
	var pages pageReader
	pages.reset(source, c.meta())
	for isFirst := true; pages.rowsLeft > 0; isFirst = false {
		p, err := pages.next()
		if err != nil {
			return c.readError(err)
		}
		if isFirst && pages.hasDictionary() {
			if err := copier.copy(pages.dictionary); err != nil {
				return err
			}
		}
		if pages.hasDictionary() && !copier.hasDictionary {
			return c.readError(errLateDictionary)
		}
		if err := copier.copy(p); err != nil {
			return err
		}
	}
	return copier.flush()
}

// A pageCopier reads the bodies of pages straight to their places among the bytes that it will write.
type pageCopier struct {
	chunk         *Chunk
	source        io.ReaderAt
	out           io.Writer
	pending       []byte // not yet written; its capacity is the whole buffer
	copied        func(CopiedPage)
	hasDictionary bool
}

func (c *pageCopier) copy(p page) error {
	size := maxCopiedHeaderBytes + int(p.CompressedSize)
	if len(c.pending) >= copyPieceBytes || size > cap(c.pending)-len(c.pending) {
		if err := c.flush(); err != nil {
			return err
		}
	}
	copyPage := c.copyWhole
	if size > cap(c.pending) {
		copyPage = c.copyInPieces
	}
	headerBytes, err := copyPage(&p)
	if err != nil {
		return err
	}
	c.hasDictionary = c.hasDictionary || p.Type == format.DictionaryPage
	c.copied(CopiedPage{
		Type:              p.Type,
		Encoding:          p.encoding,
		StoredBytes:       int64(headerBytes) + int64(p.CompressedSize),
		UncompressedBytes: int64(headerBytes) + int64(p.UncompressedSize),
	})
	return nil
}

// copyWhole adds a page that fits to the pending bytes.
func (c *pageCopier) copyWhole(p *page) (headerBytes int, err error) {
	// The header's length depends on the checksum, so the body goes where it will most likely belong.
	likely := uint32(longestChecksum)
	if p.CRC.Valid {
		likely = uint32(p.CRC.V)
	}
	header, err := p.encodeHeader(likely)
	if err != nil {
		return 0, err
	}
	room := c.pending[len(c.pending):cap(c.pending)]
	bodyAt := len(header)
	body := room[bodyAt : bodyAt+int(p.CompressedSize)]

	var sum uint32
	for at := 0; at < len(body); at += copyPieceBytes {
		piece := body[at:min(at+copyPieceBytes, len(body))]
		if sum, err = c.read(piece, p.offset+int64(at), sum); err != nil {
			return 0, err
		}
	}
	if p.CRC.Valid {
		err = c.verify(p, sum)
	} else {
		header, err = p.encodeHeader(sum)
	}
	if err != nil {
		return 0, err
	}

	if len(header) != bodyAt {
		copy(room[len(header):], body)
	}
	copy(room, header)
	c.pending = c.pending[:len(c.pending)+len(header)+len(body)]
	return len(header), nil
}

// copyInPieces writes a page that is larger than the buffer. Nothing may be pending.
func (c *pageCopier) copyInPieces(p *page) (headerBytes int, err error) {
	if !p.CRC.Valid {
		sum, err := c.stream(p, io.Discard)
		if err != nil {
			return 0, err
		}
		p.CRC.Set(int32(sum))
	}
	header, err := p.encodeHeader(uint32(p.CRC.V))
	if err != nil {
		return 0, err
	}
	if _, err := c.out.Write(header); err != nil {
		return 0, err
	}
	sum, err := c.stream(p, c.out)
	if err != nil {
		return 0, err
	}
	return len(header), c.verify(p, sum)
}

// stream passes a page's body through the buffer to out, and returns its checksum.
func (c *pageCopier) stream(p *page, out io.Writer) (sum uint32, err error) {
	size := int(p.CompressedSize)
	step := min(cap(c.pending), copyPieceBytes)
	for at := 0; at < size; at += step {
		piece := c.pending[:min(step, size-at)]
		if sum, err = c.read(piece, p.offset+int64(at), sum); err != nil {
			return 0, err
		}
		if _, err := out.Write(piece); err != nil {
			return 0, err
		}
	}
	return sum, nil
}

// read fills piece from the source, and returns the checksum with those bytes added.
func (c *pageCopier) read(piece []byte, offset int64, sum uint32) (uint32, error) {
	if err := readAt(c.source, piece, offset); err != nil {
		return 0, c.chunk.readError(err)
	}
	return crc32.Update(sum, crc32.IEEETable, piece), nil
}

func (c *pageCopier) verify(p *page, sum uint32) error {
	if err := p.checkSum(sum); err != nil {
		return c.chunk.readError(err)
	}
	return nil
}

func (c *pageCopier) flush() error {
	if len(c.pending) == 0 {
		return nil
	}
	_, err := c.out.Write(c.pending)
	c.pending = c.pending[:0]
	return err
}

// encodeHeader returns the page's header with this checksum, and only the part that its type calls for.
func (p *page) encodeHeader(sum uint32) ([]byte, error) {
	header := pageHeader{
		Type:             p.Type,
		UncompressedSize: p.UncompressedSize,
		CompressedSize:   p.CompressedSize,
		CRC:              thrift.New(int32(sum)),
	}
	switch p.Type {
	case format.DictionaryPage:
		header.Dictionary = p.Dictionary
	case format.DataPageV2:
		header.V2 = p.V2
	default:
		header.V1 = p.V1
		// Other readers require the field, and a zero would be left out.
		header.V1.V.RepetitionEncoding = cmp.Or(p.V1.V.RepetitionEncoding, format.RLE)
	}
	return thrift.Marshal(new(thrift.CompactProtocol), &header)
}
