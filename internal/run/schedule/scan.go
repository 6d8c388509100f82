package schedule

import (
	"context"
	"slices"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/exec/keyset"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A scan is the operator that reads a table.
type scan struct {
	worker  *worker
	op      *physical.Scan
	reader  table.Reader
	skipped []bool // the splits that a runtime filter rules out; may be nil
}

func (w *worker) newScan(n *physical.Node, op *physical.Scan, r exec.Resources) *scan {
	host := &w.execution.host
	reader := op.Table.NewReader(host.Tables, op.Fields, table.ReadOptions{
		Account:       r.Account,
		BatchRows:     r.BatchRows,
		Share:         r.Share,
		BufferBytes:   w.stage.scanBytes,
		PrefetchBytes: RemoteBufferBytes(host.Budget.Limit(), host.Threads),
		Spill:         r.Spill,
	})
	return &scan{worker: w, op: op, reader: reader, skipped: w.stage.skipped[n]}
}

// Run implements exec.Operator.
func (s *scan) Run(ctx context.Context, partition int, emit vector.Emit) error {
	defer func() { s.worker.file = "" }()
	first, end := s.op.SplitsOf(partition)
	for i := first; i < end; i++ {
		if s.skipped != nil && s.skipped[i] {
			continue
		}
		split := s.op.Splits[i]
		if err := s.noteFile(split); err != nil {
			return err
		}
		s.worker.bytesRead += split.Bytes
		if err := s.reader.Read(ctx, split, emit); err != nil {
			return err
		}
	}
	return nil
}

// noteFile tells input_file_name which file a split is in. For a table that is not files the name stays empty.
func (s *scan) noteFile(split table.Split) (err error) {
	if files, ok := s.op.Table.(table.Files); ok {
		s.worker.file, err = files.URIOf(split.Part)
	}
	return err
}

// Close implements exec.Operator.
func (s *scan) Close() error {
	s.reader.Close()
	return nil
}

// splitsOf returns the splits of some partitions of a scan.
func splitsOf(op *physical.Scan, partitions Span) []table.Split {
	first, _ := op.SplitsOf(partitions.From)
	_, end := op.SplitsOf(partitions.To - 1)
	return op.Splits[min(first, end):end]
}

// scanBytes returns about how much some partitions of a scan read.
func scanBytes(op *physical.Scan, partitions Span) (bytes float64) {
	for _, split := range splitsOf(op, partitions) {
		bytes += float64(max(split.RawBytes, split.Bytes, split.Rows))
	}
	return bytes
}

// filteredParts is how many parts are tried against a runtime filter at a time, which bounds the memory for it.
const filteredParts = 16 << 10

// skipSplits marks the splits of a scan in which the column has none of the keys.
func (s *stage) skipSplits(
	ctx context.Context, n *physical.Node, column *expr.Expr, keys *keyset.Set, events exec.Events,
) error {
	op := n.Op.(*physical.Scan)
	index := slices.IndexFunc(op.Columns, func(c expr.Column) bool { return c.ID == column.Column })
	predicates := predicatesOf(keys, op.Fields[index], column.Type)
	splitter, ok := op.Table.(table.PartSplitter)
	if !ok || predicates == nil {
		return nil
	}
	if s.skipped[n] == nil {
		s.skipped[n] = make([]bool, len(op.Splits))
	}
	skipped := s.skipped[n]
	event := "splits skipped"
	if _, ok := op.Table.(table.Files); ok {
		event = "row groups skipped"
	}
	type splitID struct{ part, index int }
	for parts := range slices.Chunk(s.partsOf(n), filteredParts) {
		kept, err := splitter.SplitParts(ctx, s.execution.host.Tables, parts, nil, predicates)
		if err != nil {
			return err
		}
		isKept := map[splitID]bool{}
		for _, split := range kept {
			isKept[splitID{split.Part, split.Index}] = true
		}
		for i, split := range op.Splits {
			_, wasTried := slices.BinarySearch(parts, split.Part)
			if wasTried && !isKept[splitID{split.Part, split.Index}] && !skipped[i] {
				skipped[i] = true
				events.Add(event)
			}
		}
	}
	return nil
}

// partsOf returns, in order, the parts of its table that this process reads in a scan.
// A cluster's worker must not read the footers of the files that are other workers'.
func (s *stage) partsOf(n *physical.Node) (parts []int) {
	s.job.walkLeaves(s.tasks, func(leaf *physical.Node, partitions Span) {
		if leaf != n {
			return
		}
		for _, split := range splitsOf(n.Op.(*physical.Scan), partitions) {
			parts = append(parts, split.Part)
		}
	})
	slices.Sort(parts)
	return slices.Compact(parts)
}

// predicatesOf returns what a field must satisfy to be among the keys, or nil if statistics cannot tell.
func predicatesOf(keys *keyset.Set, field int, t types.Type) []table.Predicate {
	switch {
	case t.IsNested():
		return nil
	case len(keys.Listed) > 0:
		return []table.Predicate{{Op: table.In, Field: field, Values: keys.Listed}}
	case keys.Bounded:
		return []table.Predicate{
			{Op: table.GreaterEqual, Field: field, Values: []types.Value{{Int: keys.Lowest}}},
			{Op: table.LessEqual, Field: field, Values: []types.Value{{Int: keys.Highest}}},
		}
	default:
		return nil
	}
}
