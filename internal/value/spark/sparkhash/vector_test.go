package sparkhash

import (
	"errors"
	"slices"
	"testing"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// The answers are Spark's. Those for every scalar type are in testdata/conformance/hash.slt.
func TestNestedValues(t *testing.T) {
	ints, strings := types.Of(types.Int), types.Of(types.String)
	null, one, two, x := types.Value{Null: true}, types.Value{Int: 1}, types.Value{Int: 2}, types.Value{Str: "x"}
	list, pair := types.ArrayOf(ints, true), types.StructOf(types.Field{Type: ints}, types.Field{Type: strings})
	lists := vector.FromValues(list, nested.Of(list, one, two), nested.Of(list, two, one),
		nested.Of(list, one, null, two), nested.Of(list), null)
	structs := vector.FromValues(pair, nested.Of(pair, one, x), nested.Of(pair, null, x), null)
	account := memory.NewBudget(1 << 20).NewAccount("a test")
	defer account.Close()
	for _, c := range []struct {
		v       *vector.Vector
		murmur3 []int32
		xxHash  []int64
	}{
		{
			lists, []int32{-222940379, 601480897, -222940379, 42, 42},
			[]int64{-8133857028838179022, -1045842817996895599, -8133857028838179022, 42, 42},
		},
		{structs, []int32{-1305545736, -80340190, 42}, []int64{8510603489595372987, -5636050478767222463, 42}},
	} {
		narrow, wide := slices.Repeat([]int32{Seed}, c.v.Len), slices.Repeat([]int64{Seed}, c.v.Len)
		err := errors.Join(Murmur3(vector.NewArena(account), narrow, c.v), XXHash64(vector.NewArena(account), wide, c.v))
		if err != nil || !slices.Equal(narrow, c.murmur3) || !slices.Equal(wide, c.xxHash) {
			t.Errorf("%s hashes to %d and %d (%v)", c.v.Type, narrow, wide, err)
		}
	}
}
