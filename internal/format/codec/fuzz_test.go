package codec

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/testkit/fuzztest"
)

// FuzzStream compares the streaming decoders with those that take a page whole.
func FuzzStream(f *testing.F) {
	r := rand.New(rand.NewPCG(2, 2))
	for _, zeros := range []int{700, 70_000} {
		data := slices.Concat(prices(r, 20), make([]byte, zeros), prices(r, 20))
		forms := everyForm(f, data)
		for _, name := range slices.Sorted(maps.Keys(forms)) {
			if form := forms[name]; len(form.stored) < 4000 {
				f.Add(uint8(form.codec), form.stored, uint32(len(data)), uint16(zeros))
			}
		}
	}
	budget := newBudget(f, 8<<20)
	f.Fuzz(func(t *testing.T, codec uint8, stored []byte, size uint32, step uint16) {
		fuzztest.LimitHeap(t, 64<<20)
		page, whole := compressed{format.CompressionCodec(codec % 8), stored}, make([]byte, size%(1<<18))
		streamed, _, err := page.stream(t, budget, len(whole), int(step)+16)
		if wholeErr := Decompress(page.codec, whole, stored); err == nil && wholeErr == nil && !bytes.Equal(streamed, whole) {
			t.Error("the stream and the whole page differ")
		}
	})
}
