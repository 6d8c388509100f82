package eventlog

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

const (
	// maxBlockBytes is lz4-java's largest block. Spark's are 32 KiB.
	maxBlockBytes = 32 << 20
	// maxWindowBytes is what the zstd command accepts. Spark's windows are 512 KiB.
	maxWindowBytes = 128 << 20
)

const (
	lz4Magic    = "LZ4Block"
	snappyMagic = "\x82SNAPPY\x00"
	lzfMagic    = "ZV"
)

var errBadBlock = errors.New("a compressed block is damaged")

// decompress tells the codec by the first bytes, since files get renamed.
func decompress(in *bufio.Reader) (io.ReadCloser, error) {
	head, _ := in.Peek(len(lz4Magic)) // A failure comes again with the next read.
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	b := &blocks{in: in}
	switch {
	case starts("\x28\xb5\x2f\xfd"):
		decoder, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindowBytes),
			zstd.WithDecoderLowmem(false))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	case starts("\x1f\x8b"):
		return gzip.NewReader(in)
	case starts(lz4Magic):
		b.next = b.nextLZ4
	case starts(snappyMagic):
		b.next = b.nextSnappy
	case starts(lzfMagic):
		b.next = b.nextLZF
	default:
		return io.NopCloser(in), nil
	}
	return io.NopCloser(b), nil
}

// blocks reads the block streams of Spark's Java libraries, none of which is its codec's standard frame format.
type blocks struct {
	in            *bufio.Reader
	next          func() error // sets unread
	packed, plain []byte
	unread        []byte
}

func (b *blocks) Read(dst []byte) (int, error) {
	for len(b.unread) == 0 {
		if _, err := b.in.Peek(1); err != nil {
			return 0, err
		}
		if err := b.next(); err != nil {
			return 0, err
		}
	}
	n := copy(dst, b.unread)
	b.unread = b.unread[n:]
	return n, nil
}

// take returns the next n stored bytes, which are valid until it is called again.
func (b *blocks) take(n uint32) ([]byte, error) {
	if n > maxBlockBytes {
		return nil, errBadBlock
	}
	b.packed = slices.Grow(b.packed[:0], int(n))[:n]
	_, err := io.ReadFull(b.in, b.packed)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return b.packed, err
}

// room returns a buffer for n decompressed bytes, which is valid until it is called again.
func (b *blocks) room(n int) []byte {
	b.plain = slices.Grow(b.plain[:0], n)[:n]
	return b.plain
}

// nextLZ4 reads: the magic, a byte with the method, then little-endian stored length, plain length and checksum.
func (b *blocks) nextLZ4() error {
	const methodMask, uncompressed = 0xf0, 0x10
	header, err := b.take(uint32(len(lz4Magic)) + 13)
	if err != nil {
		return err
	}
	header, ok := bytes.CutPrefix(header, []byte(lz4Magic))
	method := header[0] & methodMask
	size := binary.LittleEndian.Uint32(header[5:])
	if !ok || size > maxBlockBytes {
		return errBadBlock
	}
	packed, err := b.take(binary.LittleEndian.Uint32(header[1:]))
	if err != nil {
		return err
	}
	if method == uncompressed {
		b.unread = packed
		return nil
	}
	if n, err := lz4.UncompressBlock(packed, b.room(int(size))); err != nil || n != int(size) {
		return errBadBlock
	}
	b.unread = b.plain
	return nil
}

// nextSnappy reads a big-endian length and a block, or the 16-byte header that starts each stream.
func (b *blocks) nextSnappy() error {
	header, err := b.take(4)
	if err != nil {
		return err
	}
	if string(header) == snappyMagic[:4] {
		_, err := b.take(12)
		return err
	}
	packed, err := b.take(binary.BigEndian.Uint32(header))
	if err != nil {
		return err
	}
	size, err := snappy.DecodedLen(packed)
	if err != nil || size > maxBlockBytes {
		return errBadBlock
	}
	b.unread, err = snappy.Decode(b.room(size), packed)
	if err != nil {
		return errBadBlock
	}
	return nil
}

// nextLZF reads: the magic, whether it is compressed, the big-endian stored length and, if so, the plain length.
func (b *blocks) nextLZF() error {
	header, err := b.take(5)
	if err != nil {
		return err
	}
	compressed := header[2]
	length := uint32(binary.BigEndian.Uint16(header[3:]))
	if string(header[:2]) != lzfMagic || compressed > 1 {
		return errBadBlock
	}
	packed, err := b.take(length + 2*uint32(compressed))
	switch {
	case err != nil:
		return err
	case compressed == 0:
		b.unread = packed
	case expandLZF(b.room(int(binary.BigEndian.Uint16(packed))), packed[2:]):
		b.unread = b.plain
	default:
		return errBadBlock
	}
	return nil
}

// expandLZF reports whether src fills dst exactly. A control byte under 32 starts a run of literals. Any
// other has a match's length in its top three bits, and the top of its distance in the rest.
func expandLZF(dst, src []byte) bool {
	at := 0
	for len(src) >= 2 {
		control := int(src[0])
		src = src[1:]
		if control < 32 {
			n := control + 1
			if n > len(src) || n > len(dst)-at {
				return false
			}
			at += copy(dst[at:], src[:n])
			src = src[n:]
			continue
		}
		n := control>>5 + 2
		if control>>5 == 7 {
			n += int(src[0])
			src = src[1:]
			if len(src) == 0 {
				return false
			}
		}
		from := at - (control&31<<8 + int(src[0]) + 1)
		src = src[1:]
		if from < 0 || n > len(dst)-at {
			return false
		}
		for end := at + n; at < end; { // A match may overlap its own output.
			at += copy(dst[at:end], dst[from:at])
		}
	}
	return len(src) == 0 && at == len(dst)
}
