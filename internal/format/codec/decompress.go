package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

var errLength = errors.New("its length is not the one declared")

var (
	gzipReaders  = sync.Pool{New: func() any { return new(gzip.Reader) }}
	zstdDecoders = spares[*zstd.Decoder]{create: func() (*zstd.Decoder, error) {
		return zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true))
	}}
)

// Decompress fills dst, which has the exact uncompressed length, from src. It never writes past len(dst).
func Decompress(c format.CompressionCodec, dst, src []byte) error {
	var decode func(dst, src []byte) error
	switch c {
	case format.Uncompressed:
		decode = decodeUncompressed
	case format.Snappy:
		decode = decodeSnappy
	case format.Gzip:
		decode = decodeGzip
	case format.Zstd:
		decode = decodeZstd
	case format.Brotli:
		decode = decodeBrotli
	case format.Lz4:
		decode = decodeLZ4
	case format.Lz4Raw:
		decode = decodeLZ4Block
	default:
		return unreadable(c)
	}
	if len(dst) == 0 && len(src) == 0 { // Some writers store nothing at all for a page without values.
		return nil
	}
	if err := decode(dst[:len(dst):len(dst)], src); err != nil {
		return fmt.Errorf("corrupt %s data: %w", c, err)
	}
	return nil
}

func unreadable(c format.CompressionCodec) error {
	if c == format.LZO {
		return sqlerr.Unsupported("Parquet compressed with LZO")
	}
	return sqlerr.Unsupported("Parquet compression codec number %d", int(c))
}

func checkLength(dst []byte, n int, err error) error {
	if err == nil && n != len(dst) {
		return errLength
	}
	return err
}

func decodeUncompressed(dst, src []byte) error {
	copy(dst, src)
	return checkLength(dst, len(src), nil)
}

func decodeSnappy(dst, src []byte) error {
	n, err := s2.DecodedLen(src)
	if err = checkLength(dst, n, err); err != nil {
		return err
	}
	return decodeSnappyBlock(dst, src)
}

func decodeZstd(dst, src []byte) error {
	decoder, err := zstdDecoders.get()
	if err != nil {
		return err
	}
	defer zstdDecoders.put(decoder)
	out, err := decoder.DecodeAll(src, dst[:0])
	if err == nil && len(out) > 0 && len(out) == len(dst) && &out[0] != &dst[0] {
		copy(dst, out) // The decoder may move to a buffer with room to spare.
	}
	return checkLength(dst, len(out), err)
}

func decodeGzip(dst, src []byte) error {
	reader, _ := gzipReaders.Get().(*gzip.Reader)
	defer gzipReaders.Put(reader)
	if err := reader.Reset(bytes.NewReader(src)); err != nil {
		return err
	}
	return readExactly(dst, reader)
}

func decodeBrotli(dst, src []byte) error {
	return readExactly(dst, brotli.NewReader(bytes.NewReader(src)))
}

// readExactly fills dst and then reads the end of the stream, where its checksum is.
func readExactly(dst []byte, stream io.Reader) error {
	if _, err := io.ReadFull(stream, dst); err != nil {
		return err
	}
	_, err := io.ReadFull(stream, make([]byte, 1))
	switch {
	case err == nil:
		return errLength
	case errors.Is(err, io.EOF):
		return nil
	}
	return err
}

func decodeLZ4Block(dst, src []byte) error {
	n, err := lz4.UncompressBlock(src, dst)
	return checkLength(dst, n, err)
}

// decodeLZ4 reads Hadoop's framing or else a bare block, which Arrow once wrote under the same name.
func decodeLZ4(dst, src []byte) error {
	if decodeHadoopLZ4(dst, src) {
		return nil
	}
	return decodeLZ4Block(dst, src)
}

// decodeHadoopLZ4 reads frames. A frame is its uncompressed length and then the blocks that make it
// up, each after its compressed length. Lengths are 4 bytes, big-endian.
func decodeHadoopLZ4(dst, src []byte) bool {
	length := func() (n int, ok bool) {
		if len(src) < 4 {
			return 0, false
		}
		n = int(binary.BigEndian.Uint32(src))
		src = src[4:]
		return n, true
	}
	for len(src) > 0 {
		left, ok := length()
		if !ok || left > len(dst) {
			return false
		}
		for left > 0 {
			size, ok := length()
			if !ok || size > len(src) {
				return false
			}
			n, err := lz4.UncompressBlock(src[:size], dst[:left:left])
			if err != nil {
				return false
			}
			src = src[size:]
			dst = dst[n:]
			left -= n
		}
	}
	return len(dst) == 0
}
