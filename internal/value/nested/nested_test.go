package nested

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
	"github.com/dovetail/dovetail/internal/value/vector/vectortest"
)

func newArena(t *testing.T, limit int64) *vector.Arena {
	account := memory.NewBudget(limit).NewAccount("the test")
	t.Cleanup(account.Budget().Trim)
	t.Cleanup(account.Close)
	return vector.NewArena(account)
}

func randomType(rng *rand.Rand, depth int) types.Type {
	part := func() types.Type {
		if scalars := vectortest.Types(); depth == 0 || rng.IntN(2) == 0 {
			return scalars[rng.IntN(len(scalars))]
		}
		return randomType(rng, depth-1)
	}
	switch rng.IntN(3) {
	case 0:
		return types.ArrayOf(part(), true)
	case 1:
		return types.MapOf(part(), part(), true)
	}
	fields := make([]types.Field, rng.IntN(4))
	for i := range fields {
		fields[i].Type = part()
	}
	return types.StructOf(fields...)
}

// A tree is a value, and its parts as they were before they were encoded.
type tree struct {
	types.Value
	parts []tree
}

func randomTree(rng *rand.Rand, t types.Type) tree {
	switch {
	case rng.IntN(6) == 0:
		return tree{Value: types.Value{Null: true}}
	case t.IsFloating() && rng.IntN(2) == 0:
		return tree{Value: types.Value{Float: math.Copysign(0, rng.NormFloat64())}}
	case t.Kind == types.Binary && rng.IntN(2) == 0:
		return tree{Value: types.Value{Str: "\x00\x01\x02\x01\x01\x00"[rng.IntN(3):][:rng.IntN(4)]}}
	case !t.IsNested():
		return tree{Value: vectortest.Value(rng, t)}
	}
	out, n := tree{}, len(t.Fields)
	if t.Kind != types.Struct {
		n *= rng.IntN(4)
	}
	for i := range n {
		out.parts = append(out.parts, randomTree(rng, t.Fields[i%len(t.Fields)].Type))
	}
	out.Value = Of(t, valuesOf(out.parts)...)
	return out
}

func valuesOf(trees []tree) (values []types.Value) {
	for _, x := range trees {
		values = append(values, x.Value)
	}
	return values
}

// compareTrees is Spark's order: part by part, NULLs first, and then the shorter.
func compareTrees(t types.Type, x, y tree) int {
	switch {
	case x.Null || y.Null:
		return vector.Bit(y.Null) - vector.Bit(x.Null)
	case !t.IsNested():
		return types.Compare(t, x.Value, y.Value)
	}
	if t.Kind == types.Map {
		x, y = sortEntries(t, x), sortEntries(t, y)
	}
	for i := range min(len(x.parts), len(y.parts)) {
		if order := compareTrees(t.Fields[i%len(t.Fields)].Type, x.parts[i], y.parts[i]); order != 0 {
			return order
		}
	}
	return cmp.Compare(len(x.parts), len(y.parts))
}

func sortEntries(t types.Type, m tree) tree {
	entries := slices.SortedFunc(slices.Chunk(m.parts, 2), func(x, y []tree) int {
		return compareTrees(types.StructOf(t.Fields...), tree{parts: x}, tree{parts: y})
	})
	return tree{parts: slices.Concat(entries...)}
}

func forRandomVectors(t *testing.T, check func(a *vector.Arena, trees []tree, v *vector.Vector)) {
	rng, a := rand.New(rand.NewPCG(3, 4)), newArena(t, 64<<20)
	for range 400 {
		typ, trees := randomType(rng, 2), make([]tree, 1+rng.IntN(30))
		for i := range trees {
			trees[i] = randomTree(rng, typ)
		}
		check(a, trees, vectortest.Vector(rng, typ, valuesOf(trees)))
		if err := a.Reset(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestUnpackGivesThePartsAndPackTheValues(t *testing.T) {
	forRandomVectors(t, func(a *vector.Arena, trees []tree, v *vector.Vector) {
		p, err := Unpack(a, v)
		if err != nil {
			t.Fatal(err)
		}
		packed, err := Pack(a, p)
		if err != nil {
			t.Fatal(err)
		}
		for row, want := range trees {
			var unpacked, walked []types.Value
			for at, end := p.Span(row); at < end && !want.Null; at++ {
				for _, child := range p.Children {
					unpacked = append(unpacked, child.Value(at))
				}
			}
			for _, part := range All(v.Type, want.Str) {
				walked = append(walked, part)
			}
			parts := valuesOf(want.parts)
			vectortest.RequireRows(t, []vectortest.Row{unpacked, walked, {packed.Value(row)}},
				[]vectortest.Row{parts, parts, {want.Value}})
		}
	})
}

func TestNormalizedBytesOrderAsTheValues(t *testing.T) {
	forRandomVectors(t, func(a *vector.Arena, trees []tree, v *vector.Vector) {
		normal, err := Normalize(a, v)
		if err != nil {
			t.Fatal(err)
		}
		for i, x := range trees {
			for j, y := range trees {
				if !x.Null && !y.Null && strings.Compare(normal.Value(i).Str, normal.Value(j).Str) != compareTrees(v.Type, x, y) {
					t.Fatalf("%s: %v and %v are out of order", v.Type, x.parts, y.parts)
				}
			}
		}
	})
}

func TestElementsAreChargedBeforeTheyAreUnpacked(t *testing.T) {
	a, list := newArena(t, 1<<20), types.ArrayOf(types.Of(types.Int), false)
	long := vector.NewConstant(list, Of(list, slices.Repeat([]types.Value{{}}, 1000)...))
	if _, err := Unpack(a, vector.Repeat(a, long, 1000)); sqlerr.Class(err) != sqlerr.MemoryBudgetExceeded.Name {
		t.Errorf("got %v", err)
	}
}
