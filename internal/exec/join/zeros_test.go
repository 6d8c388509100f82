package join

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestFlagZerosAgreesWithItsTwin(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for n := range 5 * zerosAtOnce {
		rows := make([]uint32, n)
		for i := range rows {
			rows[i] = random.Uint32N(2) << random.UintN(32)
		}
		want := make([]bool, n)
		flagEachZero(want, rows)
		flags := slices.Repeat([]bool{true}, n+1)
		if got := flagZeros(flags, rows); !slices.Equal(got, want) || !flags[n] {
			t.Errorf("%v gave %v", rows, flags)
		}
	}
}
