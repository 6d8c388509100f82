package dataset

import (
	"context"
	"iter"

	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A Table has every ability that package table names. Its parts are its files.
var _ interface {
	table.Files
	table.Narrower
	table.Bounder
	table.Outliner
} = (*Table)(nil)

// filesOf returns the Files that all of a query's tables share.
func filesOf(q *table.Query) *Files {
	return table.CacheOf(q, func(q *table.Query) *Files {
		files := NewFiles(q.Store).Within(q.Memory)
		if q.OnWorker {
			return files.OnAnotherMachine()
		}
		return files
	})
}

// Schema implements table.Table.
func (t *Table) Schema() []types.Field { return t.Fields }

// Stats implements table.Table.
func (t *Table) Stats() *table.Statistics { return t.Statistics }

// Describe implements table.Table.
func (t *Table) Describe() table.Description {
	info := t.Format.Info()
	d := table.Description{Format: info.Name, Location: t.Path, SplitName: "RowGroups", RowsFrom: "file footers"}
	if !info.HasFooters {
		d.SplitName = "Ranges"
		d.RowsFrom = "file sizes"
		d.RowsGuessed = true
	}
	if t.Snapshot != nil {
		d.Version = t.Snapshot.Name
		d.NotNullUnchecked = true
	}
	return d
}

// Layout implements table.Table.
func (t *Table) Layout() table.Layout {
	return table.Layout{PartitionFields: t.PartitionFields, Buckets: t.Buckets, Partitions: t.Partitions, Parts: t}
}

// Splits implements table.Table.
func (t *Table) Splits(
	ctx context.Context, q *table.Query, fields []int, filters []table.Predicate,
) (splits []table.Split, skipped int, err error) {
	return filesOf(q).Splits(ctx, t, fields, filters)
}

// SplitParts implements table.PartSplitter.
func (t *Table) SplitParts(
	ctx context.Context, q *table.Query, files, fields []int, filters []table.Predicate,
) ([]table.Split, error) {
	splits, _, err := filesOf(q).Splits(ctx, t.subset(files), fields, filters)
	if err != nil {
		return nil, err
	}
	for i := range splits {
		splits[i].Part = files[splits[i].Part]
	}
	return splits, nil
}

// NewReader implements table.Table.
func (t *Table) NewReader(q *table.Query, fields []int, o table.ReadOptions) table.Reader {
	return filesOf(q).NewReader(t, fields, o.Account, format.Limits{
		BatchRows:     o.BatchRows,
		Share:         o.Share,
		ScanBytes:     o.BufferBytes,
		PrefetchBytes: o.PrefetchBytes,
		Spill:         o.Spill,
	})
}

// Bounds implements table.Bounder.
func (t *Table) Bounds(q *table.Query, splits []table.Split, fields []int) []table.Range {
	return filesOf(q).Bounds(t, splits, fields)
}

// Outline implements table.Outliner.
func (t *Table) Outline(q *table.Query, fields []int) (splits []table.Split, source string, ok bool) {
	splits, ok = filesOf(q).Outline(t, fields)
	return splits, "the table's log", ok
}

// URIOf implements table.Files.
func (t *Table) URIOf(i int) (string, error) {
	file, err := t.File(i)
	if err != nil {
		return "", err
	}
	return file.URI(), nil
}

// Paths implements table.Files.
func (t *Table) Paths() iter.Seq[string] {
	return func(yield func(string) bool) {
		files := t.Whereabouts()
		for i := range files {
			if !yield(files[i].Path) {
				return
			}
		}
	}
}
