package parquetwrite

import (
	"hash/crc32"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/format/codec"
)

// pages are the finished pages of one chunk. They wait, because the dictionary goes before them.
type pages struct {
	space  *workspace
	sealed segments
	later  []spill.Extent // the pages after those, on disk
	held   int64
	meta   chunkMetaData
	words  *codec.WordCompressor // if PLAIN values have 8 bytes; it learns from chunk to chunk
}

// addData keeps a data page.
func (p *pages) addData(body []byte, rows int, encoding format.Encoding) error {
	data := thrift.New(dataPageHeader{
		Values:             int32(rows),
		Encoding:           encoding,
		DefinitionEncoding: format.RLE,
		RepetitionEncoding: format.RLE,
	})
	header, compressed, err := p.compress(pageHeader{Type: format.DataPage, Data: data}, encoding, body)
	if err != nil {
		return err
	}
	size := int64(len(header) + len(compressed))
	p.held += size
	p.meta.Values += int64(rows)
	p.space.sealedBytes += size
	if len(p.later) == 0 && !p.space.spillsPages() {
		return p.sealed.write(p.space, header, compressed)
	}
	extent, err := p.space.waitingPages.add(header, compressed)
	p.later = append(p.later, extent)
	return err
}

// writeDictionary starts the chunk in the file with its dictionary page.
func (p *pages) writeDictionary(out *file, body []byte, entries int) error {
	dictionary := thrift.New(format.DictionaryPageHeader{NumValues: int32(entries), Encoding: format.Plain})
	header, compressed, err := p.compress(
		pageHeader{Type: format.DictionaryPage, Dictionary: dictionary}, format.Plain, body)
	if err != nil {
		return err
	}
	p.meta.DictionaryOffset = out.offset
	return out.write(header, compressed)
}

// writeData moves the data pages so far to the file.
func (p *pages) writeData(out *file) error {
	if !p.started() {
		p.meta.DataOffset = out.offset
	}
	defer p.release()
	if err := out.write(p.sealed...); err != nil {
		return err
	}
	return p.space.waitingPages.writeTo(out, p.later)
}

func (p *pages) started() bool { return p.meta.DataOffset != 0 }

func (p *pages) release() {
	p.sealed.release(p.space)
	p.space.sealedBytes -= p.held
	p.held = 0
	p.later = nil
}

// compress counts a page in the chunk's metadata and returns it as stored. The result is valid until the next page.
func (p *pages) compress(
	header pageHeader, encoding format.Encoding, body []byte,
) (encoded, compressed []byte, err error) {
	s := p.space
	bound := codec.MaxCompressedLen(len(body))
	if bound > math.MaxInt32 {
		return nil, nil, sqlerr.Unsupported("writing a value of %d bytes to Parquet, whose pages end at 2 GiB", len(body))
	}
	compressed = body
	if s.codec != format.Uncompressed {
		if err := reserve(s, &s.compressed, bound); err != nil {
			return nil, nil, err
		}
		compress := codec.Compress
		if p.words != nil && header.Type == format.DataPage && encoding == format.Plain {
			compress = p.words.Compress
		}
		if compressed, err = compress(s.codec, s.compressed, body); err != nil {
			return nil, nil, err
		}
	}
	header.UncompressedBytes = int32(len(body))
	header.CompressedBytes = int32(len(compressed))
	header.CRC = int32(crc32.ChecksumIEEE(compressed))
	if encoded, err = marshal(&header); err != nil {
		return nil, nil, err
	}
	p.meta.UncompressedBytes += int64(len(encoded) + len(body))
	p.meta.CompressedBytes += int64(len(encoded) + len(compressed))
	p.meta.countPage(header.Type, encoding)
	return encoded, compressed, nil
}

func (meta *chunkMetaData) countPage(kind format.PageType, encoding format.Encoding) {
	for i, stats := range meta.EncodingStats {
		if stats.PageType == kind && stats.Encoding == encoding {
			meta.EncodingStats[i].Count++
			return
		}
	}
	first := format.PageEncodingStats{PageType: kind, Encoding: encoding, Count: 1}
	meta.EncodingStats = append(meta.EncodingStats, first)
	for _, used := range []format.Encoding{format.RLE, encoding} {
		if !slices.Contains(meta.Encodings, used) {
			meta.Encodings = append(meta.Encodings, used)
		}
	}
}
