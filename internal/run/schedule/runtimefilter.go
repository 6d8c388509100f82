package schedule

import (
	"context"
	"slices"
	"time"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/exec/keyset"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/value/types"
)

// buildRuntimeFilter collects the filter's keys, and marks the splits of its scan that can have none of them.
func (s *stage) buildRuntimeFilter(ctx context.Context, n *physical.Node, r exec.Resources) error {
	filter, start := n.Op.(*physical.RuntimeFilter), time.Now()
	defer func() { s.metricsOf(n).Time += time.Since(start) }()
	rows := s.stores[filter.Store]
	set, err := keyset.Build(ctx, r, rows.Store, expr.Ref(rows.Columns()[filter.Place]))
	if err != nil {
		return err
	}
	s.keySets[n] = set
	scanNode := physical.ScanUnder(n)
	scan := scanNode.Op.(*physical.Scan)
	field := scan.Fields[slices.IndexFunc(scan.Columns, func(c expr.Column) bool { return c.ID == filter.Key.Column })]
	predicates := predicatesOf(set, field, filter.Key.Type)
	if predicates == nil || filter.WholeKeys && !set.Exact {
		return nil
	}
	if s.skipped[scanNode] == nil {
		s.skipped[scanNode] = make([]bool, len(scan.Splits))
	}
	// A task of a cluster must not read the footers of the files that are other tasks'.
	for files := range slices.Chunk(s.filesOf(scanNode, s.own), filteredFiles) {
		kept, _, err := s.place.Files.Splits(ctx, scan.Table.Subset(files), nil, predicates)
		if err != nil {
			return err
		}
		isKept := map[[2]int]bool{}
		for _, split := range kept {
			isKept[[2]int{files[split.File], split.RowGroup}] = true
		}
		for i, split := range scan.Splits {
			_, isAmong := slices.BinarySearch(files, split.File)
			if isAmong && !isKept[[2]int{split.File, split.RowGroup}] && !s.skipped[scanNode][i] {
				s.skipped[scanNode][i] = true
				r.Events.Add("row groups skipped")
			}
		}
	}
	return nil
}

// filteredFiles is how many files are tried against a runtime filter at a time, which bounds the memory for it.
const filteredFiles = 16 << 10

func predicatesOf(set *keyset.Set, field int, t types.Type) []dataset.Predicate {
	switch {
	case t.IsNested():
	case len(set.Listed) > 0:
		return []dataset.Predicate{{Op: dataset.In, Field: field, Values: set.Listed}}
	case set.Bounded:
		return []dataset.Predicate{
			{Op: dataset.GreaterEqual, Field: field, Values: []types.Value{{Int: set.Lowest}}},
			{Op: dataset.LessEqual, Field: field, Values: []types.Value{{Int: set.Highest}}},
		}
	}
	return nil
}
