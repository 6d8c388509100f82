package parquet

import (
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func TestDecimalBytesOfEveryLength(t *testing.T) {
	r, arena := rand.New(rand.NewPCG(9, 10)), vector.NewArena(newBudget(t).NewAccount("the test"))
	for range 5000 {
		stored, sign := make([]byte, 1+r.IntN(20)), byte(-r.IntN(2))
		for i, first := 0, r.IntN(len(stored)+1); i < len(stored); i++ {
			if stored[i] = sign; i >= first {
				stored[i] = byte(r.Uint32())
			}
		}
		want := new(big.Int).SetBytes(stored)
		want.Sub(want, new(big.Int).Lsh(big.NewInt(int64(stored[0]>>7)), uint(8*len(stored))))
		for _, as := range []types.Type{types.DecimalOf(18, 0), types.DecimalOf(38, 0)} {
			fits := new(big.Int).Rsh(want, uint(8*as.Layout().Width()-1)).Cmp(big.NewInt(int64(int8(stored[0])>>7))) == 0
			v, err := fromBigEndian(as)(arena, vector.Of(types.Of(types.Binary), []string{string(stored)}, nil))
			if fits != (err == nil) || fits && v.Value(0).Wide.Add(decimal.FromInt64(v.Value(0).Int)).Big().Cmp(want) != 0 {
				t.Fatalf("%x as %s is not %s: %v", stored, as, want, err)
			}
		}
	}
}
