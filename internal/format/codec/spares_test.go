package codec

import (
	"runtime"
	"testing"

	"github.com/parquet-go/parquet-go/format"
)

func TestOneCallerHoldsOneCoderHoweverManyCores(t *testing.T) {
	const cores = 32
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	page := make([]byte, 128<<10)
	for i := range page {
		page[i] = byte(i * i >> 7)
	}
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	for _, c := range []format.CompressionCodec{format.Zstd, format.Gzip} {
		before := heap()
		for range cores {
			compressed, err := Compress(c, nil, page)
			if err != nil {
				t.Fatal(err)
			}
			if err := Decompress(c, page, compressed); err != nil {
				t.Fatal(err)
			}
		}
		const decompressorBytes = 1 << 20
		if grown := heap() - before; grown > CompressorBytes(c)+decompressorBytes {
			t.Errorf("%s keeps %d bytes", c, grown)
		}
	}
}
