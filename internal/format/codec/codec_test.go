package codec

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/snappy"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func words(n int, word func(i int) uint64) (page []byte) {
	for i := range n {
		page = binary.LittleEndian.AppendUint64(page, word(i))
	}
	return page
}

func prices(r *rand.Rand, n int) []byte {
	return words(n, func(int) uint64 { return math.Float64bits(float64(r.IntN(1e6)) / 100) })
}

func lz4Block(t testing.TB, data []byte) []byte {
	t.Helper()
	block := make([]byte, lz4.CompressBlockBound(len(data)))
	n, err := lz4.CompressBlock(data, block, nil)
	must(t, err)
	return block[:n]
}

func hadoopFrame(t testing.TB, blocks ...[]byte) []byte {
	t.Helper()
	frame := binary.BigEndian.AppendUint32(nil, uint32(len(slices.Concat(blocks...))))
	for _, data := range blocks {
		block := lz4Block(t, data)
		frame = append(binary.BigEndian.AppendUint32(frame, uint32(len(block))), block...)
	}
	return frame
}

type compressed struct {
	codec  format.CompressionCodec
	stored []byte
}

// everyForm returns the data, of at least 900 bytes, in each form that can be read.
func everyForm(t testing.TB, data []byte) map[string]compressed {
	t.Helper()
	compress := func(c format.CompressionCodec, data []byte) []byte {
		out, err := Compress(c, nil, data)
		must(t, err)
		return out
	}
	var brotlied bytes.Buffer
	writer := brotli.NewWriter(&brotlied)
	_, err := writer.Write(data)
	must(t, err)
	must(t, writer.Close())
	return map[string]compressed{
		"none":         {format.Uncompressed, data},
		"snappy":       {format.Snappy, compress(format.Snappy, data)},
		"gzip":         {format.Gzip, compress(format.Gzip, data)},
		"gzip members": {format.Gzip, slices.Concat(compress(format.Gzip, data[:99]), compress(format.Gzip, data[99:]))},
		"zstd":         {format.Zstd, compress(format.Zstd, data)},
		"brotli":       {format.Brotli, brotlied.Bytes()},
		"lz4_raw":      {format.Lz4Raw, lz4Block(t, data)},
		"Arrow's lz4":  {format.Lz4, lz4Block(t, data)},
		"Hadoop's lz4": {format.Lz4, slices.Concat(hadoopFrame(t, data[:500], data[500:900]), hadoopFrame(t, data[900:]))},
	}
}

func TestDecompress(t *testing.T) {
	data := prices(rand.New(rand.NewPCG(1, 1)), 300)
	for name, test := range everyForm(t, data) {
		t.Run(name, func(t *testing.T) {
			decompress := func(n int, stored []byte) ([]byte, error) {
				room := make([]byte, n+64)
				err := Decompress(test.codec, room[:n], stored)
				if !bytes.Equal(room[n:], make([]byte, 64)) {
					t.Fatalf("wrote past %d bytes", n)
				}
				return room[:n], err
			}
			if got, err := decompress(len(data), test.stored); err != nil || !bytes.Equal(got, data) {
				t.Fatalf("wrong bytes, or %v", err)
			}
			for _, n := range []int{0, 1, len(data) - 1, len(data) + 1} {
				if _, err := decompress(n, test.stored); err == nil {
					t.Errorf("%d bytes passed for %d", len(data), n)
				}
			}
			for i := 0; i < len(test.stored); i += 7 {
				if got, err := decompress(len(data), test.stored[:i]); err == nil && !bytes.Equal(got, data) {
					t.Errorf("cut at %d: no error", i)
				}
				damaged := slices.Clone(test.stored)
				damaged[i] ^= 0x55
				_, _ = decompress(len(data), damaged) // Without a checksum it may pass, but must stay in bounds.
			}
		})
	}
}

func TestUnknownCodecIsNamed(t *testing.T) {
	for c, name := range map[format.CompressionCodec]string{format.LZO: "LZO", 77: "77"} {
		if err := Decompress(c, nil, nil); sqlerr.Class(err) != "UNSUPPORTED_FEATURE" || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestCompressStaysInPlace(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for _, c := range []format.CompressionCodec{format.Uncompressed, format.Snappy, format.Gzip, format.Zstd} {
		for _, n := range []int{0, 1, 40_000} {
			data := words(n, func(int) uint64 { return r.Uint64() })
			room := make([]byte, 3, 3+MaxCompressedLen(len(data)))
			out, err := Compress(c, room, data)
			must(t, err)
			got := make([]byte, len(data))
			must(t, Decompress(c, got, out[3:]))
			if &out[0] != &room[0] || !bytes.Equal(got, data) {
				t.Errorf("%s, %d words: moved or changed", c, n)
			}
		}
	}
}

func TestNames(t *testing.T) {
	for name, want := range map[string]string{
		"SNAPPY": ".snappy", "gzip": ".gz", "zstd": ".zstd", "none": "", "uncompressed": "",
		"lz4": "UNSUPPORTED_FEATURE", "snapy": "CODEC_NOT_AVAILABLE",
	} {
		if c, err := Parse(name); Extension(c)+sqlerr.Class(err) != want {
			t.Errorf("%s: got %s, %v", name, c, err)
		}
	}
}

func wordPages(r *rand.Rand, n int) map[string][]byte {
	far := words(9000, func(int) uint64 { return r.Uint64() })
	return map[string][]byte{
		"prices":      prices(r, n),
		"random":      words(n, func(int) uint64 { return r.Uint64() }),
		"constant":    words(n, func(int) uint64 { return 7 }),
		"some bytes":  words(n, func(int) uint64 { return r.Uint64() << (8 * r.IntN(9)) }),
		"far repeats": words(n, func(i int) uint64 { return binary.LittleEndian.Uint64(far[8*(i%(8190+i/20_000)):]) }),
	}
}

func TestWordsAreStandardSnappy(t *testing.T) {
	for name, page := range wordPages(rand.New(rand.NewPCG(3, 3)), maxWordPage/wordBytes) {
		for phase := range wordBytes {
			src := page[phase*3:]
			out := appendWords(make([]byte, 0, MaxCompressedLen(len(src))), src, window{phase, 4 + phase&2})
			if got, err := snappy.DecodeStrict(nil, out); err != nil || !bytes.Equal(got, src) {
				t.Errorf("%s, phase %d: wrong bytes, or %v", name, phase, err)
			}
		}
	}
}

func TestWordCompressorKeepsUpWithTheData(t *testing.T) {
	pages := wordPages(rand.New(rand.NewPCG(4, 4)), 8<<10)
	var w WordCompressor
	for _, name := range []string{"prices", "constant", "prices", "random"} {
		page := pages[name]
		general, err := Compress(format.Snappy, nil, page)
		must(t, err)
		room, got := make([]byte, 0, MaxCompressedLen(len(page))), make([]byte, len(page))
		for range pagesPerTrial + 2 {
			out, err := w.Compress(format.Snappy, room, page)
			must(t, err)
			must(t, Decompress(format.Snappy, got, out))
			if !bytes.Equal(got, page) || float64(len(out)) > 1.1*float64(len(general)) {
				t.Fatalf("%s: wrong bytes, or %d of them against %d", name, len(out), len(general))
			}
		}
		if byWords := w.ratio > 0; byWords != (name == "prices") {
			t.Errorf("%s: by words is %v", name, byWords)
		}
	}
}

func BenchmarkSnappyOfPrices(b *testing.B) {
	const pageBytes, pages = 128 << 10, 16 // More than a branch predictor can learn.
	data, room := prices(rand.New(rand.NewPCG(5, 5)), pages*pageBytes/wordBytes),
		make([]byte, 0, MaxCompressedLen(pageBytes))
	for name, compress := range map[string]func(format.CompressionCodec, []byte, []byte) ([]byte, error){
		"general": Compress, "words": new(WordCompressor).Compress,
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				for page := range slices.Chunk(data, pageBytes) {
					_, err := compress(format.Snappy, room, page)
					must(b, err)
				}
			}
		})
	}
}
