package sort

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
	"github.com/dovetail/dovetail/internal/value/vector/vectortest"
)

func sampleBounds(t *testing.T, r exec.Resources, s *source, size, partitions int) [][]types.Value {
	t.Helper()
	sampler, err := NewSampler(r, s.columns, s.keys, size)
	must(t, err)
	must(t, s.Run(t.Context(), 0, sampler.Add))
	return sampler.Bounds(partitions)
}

func partition(t *testing.T, r exec.Resources, s *source, bounds [][]types.Value) [][]row {
	t.Helper()
	partitioner, err := NewByRange(r, s.columns, s.keys, bounds)
	must(t, err)
	parts, rest := make([][]row, len(bounds)+1), s.rows
	must(t, s.Run(t.Context(), 0, func(b *vector.Batch) error {
		assigned, err := partitioner.Assign(b)
		for _, p := range assigned {
			parts[p], rest = append(parts[p], rest[0]), rest[1:]
		}
		return err
	}))
	return parts
}

func TestRangesAreInOrderAndKeepEqualKeysTogether(t *testing.T) {
	for seed := range 200 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s, partitions := randomSource(seed), []int{1, 2, 9, 500}[seed%4]
			r := resources(t, nil, plenty, []int64{1, plenty}[seed/4%2], s.batchRows)
			bounds := sampleBounds(t, r, s, 100, partitions)
			if len(bounds) >= partitions {
				t.Fatalf("%d bounds for %d partitions", len(bounds), partitions)
			}
			s.batchRows++
			vectortest.RequireRows(t, sampleBounds(t, r, s, 100, partitions), bounds)
			var all []row
			for i, part := range partition(t, r, s, bounds) {
				slices.SortStableFunc(part, s.compare)
				if len(all) > 0 && len(part) > 0 && s.compare(all[len(all)-1], part[0]) >= 0 {
					t.Fatalf("partition %d does not start after the one before it", i)
				}
				if r.Share == plenty && len(part) == 0 && len(s.rows) > 0 {
					t.Fatalf("partition %d does not hold even its bound", i)
				}
				all = append(all, part...)
			}
			vectortest.RequireRows(t, all, s.sorted())
		})
	}
}

func TestRangesAreEvenForSortedInput(t *testing.T) {
	s := keyed(types.Long, 80_000, 1000, func(i int) types.Value { return types.Value{Int: int64(i)} })
	r := resources(t, nil, plenty, plenty, 1000)
	for i, part := range partition(t, r, s, sampleBounds(t, r, s, 2000, 8)) {
		if len(part) < 8000 || len(part) > 12_000 {
			t.Errorf("partition %d has %d rows, want about 10,000", i, len(part))
		}
	}
}

func TestSampleOfHugeStringsIsSmall(t *testing.T) {
	s := keyed(types.String, 100, 1, func(i int) types.Value {
		return types.Value{Str: fmt.Sprint(i) + strings.Repeat("x", 100<<10)}
	})
	if bounds := sampleBounds(t, resources(t, nil, 64<<10, 32<<10, 1), s, 50, 4); len(bounds) != 3 {
		t.Errorf("got %d bounds, want 3", len(bounds))
	}
}
