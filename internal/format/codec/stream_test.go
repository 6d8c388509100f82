package codec

import (
	"bytes"
	"encoding/binary"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/base/memory"
)

// stream returns the size bytes of a stream, read in pieces of up to step, and the most memory that it held.
func (c compressed) stream(tb testing.TB, budget *memory.Budget, size, step int) (data []byte, peak int64, err error) {
	tb.Helper()
	account := budget.NewAccount("the stream")
	s, err := NewStream(c.codec, account, io.NewSectionReader(bytes.NewReader(c.stored), 0, int64(len(c.stored))), size)
	data = make([]byte, size)
	for piece := range slices.Chunk(data, step) {
		if err == nil {
			err = s.Fill(piece)
		}
	}
	if s.Close(); account.Used() != 0 {
		tb.Fatalf("%d bytes are still charged", account.Used())
	}
	return data, account.Peak(), err
}

func newBudget(tb testing.TB, limit int64) *memory.Budget {
	budget := memory.NewBudget(limit)
	tb.Cleanup(budget.Trim)
	return budget
}

// stretches returns at least n bytes that call for literals and matches of every length, and offsets up to reach.
func stretches(r *rand.Rand, n, reach int) []byte {
	data := prices(r, 200)
	for len(data) < n {
		length, offset := r.IntN(1<<r.IntN(18)), 1+r.IntN(min(1<<r.IntN(24), reach, len(data)))
		for literal := r.IntN(2) == 0; length > 0; length-- {
			if data = append(data, data[len(data)-offset]); literal {
				data[len(data)-1] = byte(r.Uint32())
			}
		}
		data = append(data, prices(r, r.IntN(300))...)
	}
	return data
}

func TestStreamsGiveTheData(t *testing.T) {
	data, budget := stretches(rand.New(rand.NewPCG(6, 6)), 2<<20, 2<<20), newBudget(t, 64<<20)
	for name, test := range everyForm(t, data) {
		for _, step := range []int{13, 70_001, len(data)} {
			if got, _, err := test.stream(t, budget, len(data), step); err != nil || !bytes.Equal(got, data) {
				t.Errorf("%s in steps of %d: wrong bytes, or %v", name, step, err)
			}
		}
	}
}

func TestDamagedStreamsFailCleanly(t *testing.T) {
	r, budget := rand.New(rand.NewPCG(7, 7)), newBudget(t, 16<<20)
	data := slices.Concat(prices(r, 120), make([]byte, 700), prices(r, 20))
	for name, test := range everyForm(t, data) {
		for _, n := range []int{1, len(data) - 1, len(data) + 1} {
			if _, _, err := test.stream(t, budget, n, 100); err == nil {
				t.Errorf("%s: %d bytes passed for %d", name, len(data), n)
			}
		}
		for i := 0; i < len(test.stored); i += 3 {
			if got, _, err := (compressed{test.codec, test.stored[:i]}).stream(t, budget, len(data), 100); err == nil &&
				!bytes.Equal(got, data) {
				t.Errorf("%s cut at %d: no error", name, i)
			}
			damaged, want := compressed{test.codec, slices.Clone(test.stored)}, make([]byte, len(data))
			damaged.stored[i] ^= 1 << r.IntN(8)
			got, _, err := damaged.stream(t, budget, len(data), 100)
			if err == nil && Decompress(test.codec, want, damaged.stored) == nil && !bytes.Equal(got, want) {
				t.Errorf("%s damaged at %d: the stream and the library disagree", name, i)
			}
		}
	}
}

func TestSnappyKeepsTheHistoryThatItNeeds(t *testing.T) {
	const matched = 64
	literal := prices(rand.New(rand.NewPCG(8, 8)), 1<<19)
	for _, test := range []struct {
		offset int
		peak   int64
	}{{usualHistory, 512 << 10}, {300 << 10, 2 << 20}, {len(literal), 6 << 20}} {
		want := slices.Concat(literal, literal[len(literal)-test.offset:][:matched])
		stored := binary.LittleEndian.AppendUint32(append(binary.AppendUvarint(nil, uint64(len(want))), 63<<2),
			uint32(len(literal)-1))
		stored = binary.LittleEndian.AppendUint32(append(append(stored, literal...), (matched-1)<<2|3), uint32(test.offset))
		page := compressed{format.Snappy, stored}
		if got, peak, err := page.stream(t, newBudget(t, 16<<20), len(want), 5000); err != nil ||
			!bytes.Equal(got, want) || peak > test.peak {
			t.Errorf("offset %d: wrong bytes, or a peak of %d, or %v", test.offset, peak, err)
		}
		if _, _, err := page.stream(t, newBudget(t, 512<<10), len(want),
			5000); memory.IsExceeded(err) != (test.offset > usualHistory) {
			t.Errorf("offset %d in a small budget: got %v", test.offset, err)
		}
	}
}

func BenchmarkSnappyStream(b *testing.B) {
	data, budget := prices(rand.New(rand.NewPCG(9, 9)), 1<<20), newBudget(b, 64<<20)
	stored := binary.AppendUvarint(nil, uint64(len(data)))
	for fragment := range slices.Chunk(data, usualHistory) { // As Google's compressor does.
		block, err := Compress(format.Snappy, nil, fragment)
		must(b, err)
		_, n := binary.Uvarint(block)
		stored = append(stored, block[n:]...)
	}
	b.Run("whole", func(b *testing.B) {
		b.SetBytes(int64(len(data)))
		for b.Loop() {
			must(b, Decompress(format.Snappy, make([]byte, len(data)), stored))
		}
	})
	b.Run("stream", func(b *testing.B) {
		b.SetBytes(int64(len(data)))
		for b.Loop() {
			_, _, err := compressed{format.Snappy, stored}.stream(b, budget, len(data), 32<<10)
			must(b, err)
		}
	})
}
