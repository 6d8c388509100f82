package csv

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestMarksAreFoundAtEveryPlace(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		wanted := []byte{byte(random.Uint32()), '\n', 0}
		var block [blockBytes]byte
		var want uint64
		for i := range block {
			if block[i] = wanted[random.IntN(3)] ^ []byte{0, 1, 0x80, 0xff}[random.IntN(4)]; bytes.Contains(wanted,
				block[i:i+1]) {
				want |= 1 << i
			}
		}
		m := newMarks(wanted...)
		if fast, portable := findMarks(&block, &m), findMarksPortably(&block, &m); fast != want || portable != want {
			t.Fatalf("%x in %x: got %x and %x, want %x", wanted, block, fast, portable, want)
		}
	}
}
