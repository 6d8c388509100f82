package codec

import (
	"bytes"
	"errors"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

// zstdWindow is as large as a page usually gets. The encoder's memory follows from it.
const zstdWindow = 1 << 20

var (
	gzipWriters  = spares[*gzip.Writer]{create: func() (*gzip.Writer, error) { return gzip.NewWriter(nil), nil }}
	zstdEncoders = spares[*zstd.Encoder]{create: func() (*zstd.Encoder, error) {
		return zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(zstdWindow),
			zstd.WithEncoderCRC(false), zstd.WithZeroFrames(true))
	}}
)

// MaxCompressedLen returns the most bytes that Compress makes of n, with any codec.
func MaxCompressedLen(n int) int { return n + n/8 + 64 }

// CompressorBytes returns about what a call of Compress holds on the Go heap.
func CompressorBytes(c format.CompressionCodec) int64 {
	switch c {
	case format.Gzip:
		return 1 << 20
	case format.Zstd:
		return 2 << 20
	default:
		return 0
	}
}

// Compress appends the compressed src to dst, which stays where it is if it has MaxCompressedLen bytes to spare.
func Compress(c format.CompressionCodec, dst, src []byte) ([]byte, error) {
	switch c {
	case format.Uncompressed:
		return append(dst, src...), nil
	case format.Snappy:
		// The library writes into the spare room if that is enough, and then append has nothing to move.
		return append(dst, s2.EncodeSnappy(dst[len(dst):cap(dst)], src)...), nil
	case format.Gzip:
		return encodeGzip(dst, src)
	case format.Zstd:
		encoder, err := zstdEncoders.get()
		if err != nil {
			return nil, err
		}
		defer zstdEncoders.put(encoder)
		return encoder.EncodeAll(src, dst), nil
	default:
		return nil, sqlerr.Unsupported("writing Parquet compressed with %s", c)
	}
}

func encodeGzip(dst, src []byte) ([]byte, error) {
	writer, err := gzipWriters.get()
	if err != nil {
		return nil, err
	}
	defer gzipWriters.put(writer)
	out := bytes.NewBuffer(dst)
	writer.Reset(out)
	_, err = writer.Write(src)
	err = errors.Join(err, writer.Close())
	return out.Bytes(), err
}
