package vector_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
	"github.com/dovetail/dovetail/internal/value/vector/vectortest"
)

func newArena(t *testing.T) (*vector.Arena, *memory.Account) {
	account := memory.NewBudget(1 << 20).NewAccount("the test")
	t.Cleanup(account.Budget().Trim)
	t.Cleanup(account.Close)
	return vector.NewArena(account), account
}

func requireValues(t *testing.T, what string, v *vector.Vector, want []types.Value) {
	t.Helper()
	got := make([]types.Value, v.Len)
	for i := range got {
		got[i] = v.Value(i)
	}
	if !vectortest.Same(got, want) {
		t.Fatalf("%s of %s is %v, want %v", what, v.Type, got, want)
	}
}

func TestEveryFormKeepsTheValues(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	a, _ := newArena(t)
	for _, typ := range vectortest.Types() {
		for range 50 {
			values := vectortest.Values(rng, typ, 1+rng.IntN(20), true)
			v, rows := vectortest.Vector(rng, typ, values), make([]uint32, rng.IntN(30))
			for i := range rows {
				rows[i] = rng.Uint32N(uint32(v.Len))
			}
			from := rng.IntN(v.Len + 1)
			requireValues(t, "Flatten", vector.Flatten(a, v), values)
			requireValues(t, "Slice", v.Slice(a, from, v.Len), values[from:])
			requireValues(t, "Take", vector.Take(a, v, rows), vector.Gather(make([]types.Value, len(rows)), values, rows))
			requireValues(t, "Repeat", vector.Repeat(a, vector.NewConstant(typ, values[0]), 3), slices.Repeat(values[:1], 3))
			if err := a.Reset(); err != nil {
				t.Fatal(err)
			}
		}
	}
}

type counted struct{ loads int }

func (c *counted) Load() (*vector.Vector, error) {
	c.loads++
	return vector.Of(types.Of(types.Long), []int64{10, 20, 30}, nil), nil
}

func TestSelectLoadsOnceAndOnlyWhenAsked(t *testing.T) {
	a, _ := newArena(t)
	read, unread := &counted{}, &counted{}
	selected := (&vector.Batch{Len: 3, Columns: []vector.Column{read, unread}}).Select(a, []uint32{2, 0})
	for range 2 {
		v, err := selected.Columns[0].Load()
		if err != nil {
			t.Fatal(err)
		}
		requireValues(t, "Select", v, []types.Value{{Int: 30}, {Int: 10}})
	}
	if read.loads != 1 || unread.loads != 0 {
		t.Errorf("the columns were loaded %d and %d times", read.loads, unread.loads)
	}
}

func TestFlags(t *testing.T) {
	a, _ := newArena(t)
	x, y := []bool{true, false, false}, []bool{false, false, true}
	either := vector.Either(a, vector.Either(a, nil, x), vector.Either(a, y, nil))
	if vector.Count(either) != 2 || !slices.Equal(vector.Where(a, either, true), []uint32{0, 2}) ||
		!slices.Equal(vector.Where(a, either, false), []uint32{1}) {
		t.Errorf("either of %v and %v is %v", x, y, either)
	}
	if vector.NilIfNone(x[1:]) != nil || vector.NilIfNone(y) == nil {
		t.Error("NilIfNone is wrong")
	}
}

func TestArenaSettlesAndIsCharged(t *testing.T) {
	a, account := newArena(t)
	text := []byte(strings.Repeat("text", 2000))
	batch := func() {
		for range 10 {
			vector.New(a, types.Of(types.String), 100)
			vector.Zeroed[int64](a, 1000)
			if got, err := a.Text(text); err != nil || got != string(text) {
				t.Fatalf("copying text: %v", err)
			}
		}
		if err := a.Reset(); err != nil {
			t.Fatal(err)
		}
	}
	for range 5 {
		batch()
	}
	if allocs := testing.AllocsPerRun(5, batch); allocs > 0 || account.Used() < 96_000 {
		t.Errorf("a batch makes %v allocations, and %d bytes are charged", allocs, account.Used())
	}
	if _, err := a.Bytes(2 << 20); !memory.IsExceeded(err) {
		t.Errorf("text past the budget: %v", err)
	}
	vector.Alloc[uint8](a, 2<<20)
	if err := a.Reset(); !memory.IsExceeded(err) {
		t.Errorf("values past the budget: %v", err)
	}
	if a.Close(); account.Used() != 0 {
		t.Errorf("%d bytes stay charged", account.Used())
	}
}

func TestReuseWaitsForAsManyRowsAsEntries(t *testing.T) {
	a, _ := newArena(t)
	flat := vector.Of(types.Of(types.Int), make([]int32, 5), nil)
	first, second := &vector.Dictionary{Values: flat}, &vector.Dictionary{Values: flat}
	var reuse vector.Reuse
	for i, step := range []struct {
		dict          *vector.Dictionary
		byCode, fresh bool
	}{{first, false, false}, {first, true, true}, {first, true, false}, {second, false, false}, {second, true, true}} {
		if byCode, fresh := reuse.Observe(vector.Repeat(a, step.dict, 3)); byCode != step.byCode || fresh != step.fresh {
			t.Errorf("step %d: by code %v, fresh %v", i, byCode, fresh)
		}
	}
}
