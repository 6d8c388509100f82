package keys

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
	"github.com/dovetail/dovetail/internal/value/vector/vectortest"
)

func newArena() *vector.Arena { return vector.NewArena(memory.NewBudget(0).NewAccount("the test")) }

func TestWordsAndHashesAgreeWithCompare(t *testing.T) {
	rng, a := rand.New(rand.NewPCG(1, 2)), newArena()
	for _, typ := range vectortest.Types() {
		for range 20 {
			values := vectortest.Values(rng, typ, 100, true)
			v := vectortest.Vector(rng, typ, values)
			words := make([][]int64, len(values))
			for part := range WordCount(typ) {
				for i, word := range Word(a, v, part) {
					words[i] = append(words[i], word)
				}
			}
			// The other side is coded by chance, and has other values under its NULLs.
			hashes, others := Hash(a, []*vector.Vector{v}, v.Len, 7),
				Hash(a, []*vector.Vector{vectortest.Vector(rng, typ, values)}, v.Len, 7)
			partitions := Partitions(a, []*vector.Vector{vectortest.Vector(rng, typ, present(values))}, len(present(values)),
				7, 1000)
			for i, x := range values {
				if !x.Null {
					if int(partitions[0]) != Partition(hashes[i]>>32<<32, 1000) {
						t.Fatalf("%s: %v has another partition where there is no NULL", typ, x)
					}
					partitions = partitions[1:]
				}
				for j, y := range values {
					c := types.Compare(typ, x, y)
					if !x.Null && !y.Null && WordCount(typ) > 0 && slices.Compare(words[i], words[j]) != c {
						t.Fatalf("%s: %v and %v have the words %x and %x", typ, x, y, words[i], words[j])
					}
					if (hashes[i] == others[j]) != (x.Null == y.Null && c == 0) {
						t.Fatalf("%s: %v and %v have the hashes %x and %x", typ, x, y, hashes[i], others[j])
					}
				}
			}
		}
	}
}

func present(values []types.Value) []types.Value {
	return slices.DeleteFunc(slices.Clone(values), func(v types.Value) bool { return v.Null })
}

func TestTheWordsOfAKeyCannotTradePlaces(t *testing.T) {
	var smalls []int64
	var wides []decimal.Int128
	for i := range int64(27) {
		smalls, wides = append(smalls, i%3), append(wides, decimal.Int128{Hi: i / 3 % 3, Lo: uint64(i / 9)})
	}
	small, wide := vector.Of(types.Of(types.Long), smalls, nil), vector.Of(types.DecimalOf(38, 0), wides, nil)
	for _, columns := range [][]*vector.Vector{{small, wide}, {wide, small}} {
		if hashes := slices.Sorted(slices.Values(Hash(newArena(), columns, 27, 7))); len(slices.Compact(hashes)) != 27 {
			t.Errorf("keys that start with %s share hashes", columns[0].Type)
		}
	}
}

func TestOneZeroAndOneNaN(t *testing.T) {
	if FloatWord(0) != FloatWord(math.Copysign(0, -1)) ||
		FloatWord(math.NaN()) != FloatWord(math.Float64frombits(math.MaxUint64)) {
		t.Error("equal floats have different words")
	}
}

func TestAPartitionSplitsEvenlyUnderAnotherSeed(t *testing.T) {
	const n, count = 64_000, 8
	a, xs, ys := newArena(), make([]int64, n), make([]int32, n)
	for i := range xs {
		xs[i], ys[i] = int64(i/250)<<32, int32(i%250)
	}
	columns := []*vector.Vector{vector.Of(types.Of(types.Long), xs, nil), vector.Of(types.Of(types.Int), ys, nil)}
	var cells [count * count]int
	second := Hash(a, columns, n, 1)
	for i, hash := range Hash(a, columns, n, 0) {
		cells[Partition(hash, count)*count+Partition(second[i], count)]++
		if Partition(hash, 3*count)/3 != Partition(hash, count) {
			t.Fatalf("the partitions of %x do not nest", hash)
		}
	}
	if least, most := slices.Min(cells[:]), slices.Max(cells[:]); least < 850 || most > 1150 {
		t.Errorf("cells have %d to %d rows, want about 1000", least, most)
	}
}

// A warehouse keeps sketches of these hashes, so a change to one is a change of its format.
func TestHashesStayAsTheyAre(t *testing.T) {
	for _, test := range []struct {
		typ   types.Type
		value types.Value
		want  uint64
	}{
		{types.Of(types.Long), types.Value{Int: -7}, 0xFF5995C0DEDEF876},
		{types.Of(types.Double), types.Value{Float: 1.5}, 0x5E390DAED843D163},
		{types.DecimalOf(38, 0), types.Value{Wide: decimal.Int128{Lo: 1, Hi: 2}}, 0xB34E9159B39F0671},
		{types.Of(types.String), types.Value{Str: "dovetail"}, 0x9730CB99BFA762E2},
	} {
		if got := Hash(newArena(), []*vector.Vector{vector.FromValues(test.typ, test.value)}, 1, 7)[0]; got != test.want {
			t.Errorf("%s: got %#X, want %#X", test.typ, got, test.want)
		}
	}
}
