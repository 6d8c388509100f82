package sparkhash

import (
	"slices"
	"testing"

	"github.com/dovetail/dovetail/internal/memory"
	"github.com/dovetail/dovetail/internal/types"
	"github.com/dovetail/dovetail/internal/vector"
)

// The answers are Spark's. Those for every scalar type are in testdata/conformance/hash.slt.
func TestNestedValues(t *testing.T) {
	ints, strings := types.Of(types.Int), types.Of(types.String)
	lists := &vector.Vector{ // [1, 2], [2, 1], [1, NULL, 2], [] and NULL
		Type: types.ArrayOf(ints, true), Len: 5, Offsets: []int64{0, 2, 4, 7, 7, 8}, Nulls: []bool{4: true},
		Children: []*vector.Vector{vector.Of(ints, []int32{1, 2, 2, 1, 1, 9, 2, 9}, []bool{5: true, 7: false})},
	}
	structs := &vector.Vector{ // {1, x}, {NULL, x} and NULL
		Type: types.StructOf(types.Field{Type: ints}, types.Field{Type: strings}), Len: 3, Nulls: []bool{2: true},
		Children: []*vector.Vector{vector.Of(ints, []int32{1, 9, 9}, []bool{false, true, false}), vector.Of(strings, []string{"x", "x", "x"}, nil)},
	}
	account := memory.NewBudget(1 << 20).NewAccount("a test")
	defer account.Close()
	for _, c := range []struct {
		v       *vector.Vector
		murmur3 []int32
		xxHash  []int64
	}{
		{lists, []int32{-222940379, 601480897, -222940379, 42, 42}, []int64{-8133857028838179022, -1045842817996895599, -8133857028838179022, 42, 42}},
		{structs, []int32{-1305545736, -80340190, 42}, []int64{8510603489595372987, -5636050478767222463, 42}},
	} {
		narrow, wide := slices.Repeat([]int32{Seed}, c.v.Len), slices.Repeat([]int64{Seed}, c.v.Len)
		Murmur3(vector.NewArena(account), narrow, c.v)
		XXHash64(vector.NewArena(account), wide, c.v)
		if !slices.Equal(narrow, c.murmur3) || !slices.Equal(wide, c.xxHash) {
			t.Errorf("%s hashes to %d and %d", c.v.Type, narrow, wide)
		}
	}
}
