package schedule

import (
	"context"
	"slices"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/exec/keyset"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/format/parquet"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A scan is the operator that reads a table.
type scan struct {
	worker  *worker
	op      *physical.Scan
	reader  *dataset.Reader
	skipped []bool // the splits that a runtime filter rules out; may be nil
}

func (w *worker) newScan(n *physical.Node, op *physical.Scan, r exec.Resources) *scan {
	place := &w.execution.place
	reader := place.Files.NewReader(op.Table, op.Fields, r.Account, parquet.Options{
		BatchRows:     r.BatchRows,
		HoldBytes:     parquet.HoldBytes(r.Share, op.Table.Leaves(op.Fields)),
		ScanBytes:     w.stage.scanBytes,
		PrefetchBytes: RemoteBufferBytes(place.Budget.Limit(), place.Threads),
		Spill:         r.Spill,
	})
	reader.Share = r.Share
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
		file, err := s.op.Table.File(split.File)
		if err != nil {
			return err
		}
		s.worker.file = file.URI()
		s.worker.bytesRead += split.Bytes
		if err := s.reader.Read(ctx, split, emit); err != nil {
			return err
		}
	}
	return nil
}

// Close implements exec.Operator.
func (s *scan) Close() error {
	s.reader.Close()
	return nil
}

// splitsOf returns the splits of some partitions of a scan.
func splitsOf(op *physical.Scan, partitions Span) []dataset.Split {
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

// filteredFiles is how many files are tried against a runtime filter at a time, which bounds the memory for it.
const filteredFiles = 16 << 10

// skipSplits marks the splits of a scan in which the column has none of the keys.
func (s *stage) skipSplits(
	ctx context.Context, n *physical.Node, column *expr.Expr, keys *keyset.Set, events exec.Events,
) error {
	op := n.Op.(*physical.Scan)
	index := slices.IndexFunc(op.Columns, func(c expr.Column) bool { return c.ID == column.Column })
	predicates := predicatesOf(keys, op.Fields[index], column.Type)
	if predicates == nil {
		return nil
	}
	if s.skipped[n] == nil {
		s.skipped[n] = make([]bool, len(op.Splits))
	}
	skipped := s.skipped[n]
	type rowGroup struct{ file, index int }
	for files := range slices.Chunk(s.filesOf(n), filteredFiles) {
		kept, _, err := s.execution.place.Files.Splits(ctx, op.Table.Subset(files), nil, predicates)
		if err != nil {
			return err
		}
		isKept := map[rowGroup]bool{}
		for _, split := range kept {
			isKept[rowGroup{files[split.File], split.RowGroup}] = true
		}
		for i, split := range op.Splits {
			_, wasTried := slices.BinarySearch(files, split.File)
			if wasTried && !isKept[rowGroup{split.File, split.RowGroup}] && !skipped[i] {
				skipped[i] = true
				events.Add("row groups skipped")
			}
		}
	}
	return nil
}

// filesOf returns the indexes, in its table, of the files that this process reads in a scan.
// A part of a job must not read the footers of the files that are other parts'.
func (s *stage) filesOf(n *physical.Node) (files []int) {
	s.job.walkLeaves(s.tasks, func(leaf *physical.Node, partitions Span) {
		if leaf != n {
			return
		}
		for _, split := range splitsOf(n.Op.(*physical.Scan), partitions) {
			files = append(files, split.File)
		}
	})
	slices.Sort(files)
	return slices.Compact(files)
}

// predicatesOf returns what a field must satisfy to be among the keys, or nil if statistics cannot tell.
func predicatesOf(keys *keyset.Set, field int, t types.Type) []dataset.Predicate {
	switch {
	case t.IsNested():
		return nil
	case len(keys.Listed) > 0:
		return []dataset.Predicate{{Op: dataset.In, Field: field, Values: keys.Listed}}
	case keys.Bounded:
		return []dataset.Predicate{
			{Op: dataset.GreaterEqual, Field: field, Values: []types.Value{{Int: keys.Lowest}}},
			{Op: dataset.LessEqual, Field: field, Values: []types.Value{{Int: keys.Highest}}},
		}
	default:
		return nil
	}
}
