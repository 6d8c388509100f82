package sort

import (
	"context"
	"fmt"
	"math"
	"testing"

	"github.com/dovetail/dovetail/internal/base/spill/spilltest"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
	"github.com/dovetail/dovetail/internal/value/vector/vectortest"
)

func TestTopIsTheStartOfTheSort(t *testing.T) {
	for seed := range 210 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s, disk := randomSource(seed), &spilltest.Disk{}
			r := resources(t, disk, plenty, []int64{plenty, 16 << 10}[seed%2], s.batchRows)
			n := []int64{0, 1, 2, 10, 50, 400, math.MaxInt64}[seed%7]
			op, err := NewTop(r, s.input(), s.keys, n)
			must(t, err)
			for range 2 {
				got, err := collect(t.Context(), r, op)
				must(t, err)
				vectortest.RequireRows(t, got, s.sorted()[:min(n, int64(len(s.rows)))])
				requireFreed(t, disk, op.(*top).current, op.(*top).spare)
				s.rows = s.rows[len(s.rows)/2:]
			}
		})
	}
}

// watched counts the batches whose last column is loaded.
type watched struct {
	*source
	last     vector.Column
	loads    int
	isLoaded bool
}

func (w *watched) Load() (*vector.Vector, error) {
	w.loads += vector.Bit(!w.isLoaded)
	w.isLoaded = true
	return w.last.Load()
}

func (w *watched) Run(ctx context.Context, partition int, emit vector.Emit) error {
	return w.source.Run(ctx, partition, func(b *vector.Batch) error {
		w.isLoaded = false
		w.last, b.Columns[len(b.Columns)-1] = b.Columns[len(b.Columns)-1], w
		return emit(b)
	})
}

func TestTopHoldsLittle(t *testing.T) {
	for name, tc := range map[string]struct{ step, loads int }{
		"later rows lose": {1, 1},
		"later rows tie":  {0, 1},
		"later rows win":  {-1, 500},
	} {
		t.Run(name, func(t *testing.T) {
			w := &watched{source: keyed(types.Long, 50_000, 100, func(i int) types.Value {
				return types.Value{Int: int64(i * tc.step)}
			})}
			r := resources(t, nil, plenty, 256<<10, 100)
			op, err := NewTop(r, exec.Input{Source: w, Columns: w.columns}, w.keys, 10)
			must(t, err)
			got, err := collect(t.Context(), r, op)
			must(t, err)
			vectortest.RequireRows(t, got, w.sorted()[:10])
			if w.loads != tc.loads || r.Account.Peak() > 96<<10 {
				t.Errorf("loaded %d batches, want %d; the peak is %d bytes", w.loads, tc.loads, r.Account.Peak())
			}
		})
	}
}
