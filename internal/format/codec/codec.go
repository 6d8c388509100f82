// Package codec compresses and decompresses Parquet pages. Its functions are safe for concurrent use.
//
// It reads UNCOMPRESSED, SNAPPY, GZIP, ZSTD, BROTLI, LZ4 and LZ4_RAW, and writes the first four.
// [Decompress] takes a page whole, and a [Stream] takes one that is too large for that.
package codec

import (
	"strings"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

// Parse returns the codec to write with, from a value of spark.sql.parquet.compression.codec.
func Parse(name string) (format.CompressionCodec, error) {
	const writable = "snappy, zstd, gzip or none"
	switch strings.ToLower(name) {
	case "none", "uncompressed":
		return format.Uncompressed, nil
	case "snappy":
		return format.Snappy, nil
	case "gzip":
		return format.Gzip, nil
	case "zstd":
		return format.Zstd, nil
	case "lzo", "brotli", "lz4", "lz4_raw":
		return 0, sqlerr.Unsupported("writing Parquet compressed with %s; use %s", name, writable)
	}
	return 0, sqlerr.CodecNotAvailableWithAvailableCodecsSuggestion.New("no codec %q; use %s", name, writable)
}

// Extension returns what Spark puts before ".parquet" in the name of a file written with c.
func Extension(c format.CompressionCodec) string {
	switch c {
	case format.Uncompressed:
		return ""
	case format.Gzip:
		return ".gz"
	default:
		return "." + strings.ToLower(c.String())
	}
}
