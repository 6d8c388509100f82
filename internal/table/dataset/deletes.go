package dataset

import (
	"context"
	"fmt"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/format/parquet"
	"github.com/dovetail/dovetail/internal/format/parquetfile"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// Deletes say which rows of a data file are no longer in its table. Files share the lists.
type Deletes struct {
	Name     string // of the data file, as lists of positions spell it
	Sequence int64  // of the data file

	Vector    *DeletionVector    // or nil
	Positions [][]DeleteFile     // those count that are no older than the data file
	Equality  []*EqualityDeletes // those of their files count that are newer than the data file
}

// A DeleteFile is a Parquet file that lists deleted rows.
type DeleteFile struct {
	Path                 string
	Size, Rows, Sequence int64
}

// A rowSet has a bit for each row of a file.
type rowSet struct {
	words []uint64
	rows  int64
}

func (s rowSet) add(row int64) { s.words[row>>6] |= 1 << (row & 63) }

func (s rowSet) addChecked(row int64) error {
	if row < 0 || row >= s.rows {
		return fmt.Errorf("it deletes row %d of a file of %d rows", row, s.rows)
	}
	s.add(row)
	return nil
}

// without returns those of n rows that are not in the set, counted from first.
func (s rowSet) without(a *vector.Arena, first int64, n int) []uint32 {
	kept := vector.Alloc[uint32](a, n)
	count := 0
	for i := range n {
		row := first + int64(i)
		kept[count] = uint32(i)
		count += int(^s.words[row>>6] >> (row & 63) & 1)
	}
	return kept[:count]
}

// A deleter takes the deleted rows out of what a Reader reads. It marks them before a row group is scanned.
type deleter struct {
	*Reader
	parquet *parquetfile.Reader
	footer  *parquet.File // of the file that is being read

	arena  *vector.Arena
	marked *Deletes // the file whose positions dead has
	dead   rowSet
	keys   map[*EqualityDeletes]*keySet // those of the file's that fit in memory whole

	vectors *storage.Pin // the object that had the last deletion vector
}

// openVectors opens a file of deletion vectors. Many data files share one, so its size is not asked for again.
func (d *deleter) openVectors(path string) (storage.Reader, error) {
	objects, ok := storage.ObjectsAt(d.access.Store(), path)
	if !ok {
		return d.access.Store().Open(path)
	}
	if d.vectors == nil || d.vectors.Object().Path != path {
		object, err := objects.Head(path)
		if err != nil {
			return nil, err
		}
		d.vectors = storage.NewPin(object)
	}
	return objects.OpenPinned(d.vectors)
}

func (d *deleter) close() {
	d.keepKeys(nil)
	memory.Free(d.account, d.dead.words)
	d.arena.Close()
}

// readLive is Read for a file that has deletes.
func (r *Reader) readLive(ctx context.Context, split format.Split, deletes *Deletes, emit vector.Emit) (err error) {
	if r.deleter == nil {
		r.deleter = &deleter{
			Reader:  r,
			parquet: r.reader.(*parquetfile.Reader), // Only a Snapshot has deletes.
			arena:   vector.NewArena(r.account),
			keys:    map[*EqualityDeletes]*keySet{},
		}
	}
	d := r.deleter
	d.footer, err = d.parquet.Open(r.file, split)
	if err != nil {
		return err
	}
	if err := d.markPositions(ctx, deletes); err != nil {
		return err
	}
	if err := d.markEqual(ctx, split, deletes); err != nil {
		return err
	}
	next := parquetfile.RowsBefore(d.footer, split.Number)
	var live vector.Batch
	return r.reader.Read(ctx, r.file, split, func(b *vector.Batch) error {
		if err := d.arena.Reset(); err != nil {
			return err
		}
		kept := d.dead.without(d.arena, next, b.Len)
		next += int64(b.Len)
		switch len(kept) {
		case 0:
			return nil
		case b.Len:
			return emit(b)
		}
		live = b.Select(d.arena, kept)
		return emit(&live)
	})
}

func (d *deleter) markPositions(ctx context.Context, deletes *Deletes) (err error) {
	if d.marked == deletes {
		return nil
	}
	d.marked = nil
	d.dead.rows = parquetfile.RowsBefore(d.footer, d.footer.NumGroups())
	if d.dead.words, err = memory.Grow(d.account, d.dead.words, int(d.dead.rows/64+1)); err != nil {
		return err
	}
	clear(d.dead.words)
	if deletes.Vector != nil {
		if err := deletes.Vector.mark(d.openVectors, d.account, d.dead); err != nil {
			return err
		}
	}
	for _, lists := range deletes.Positions {
		for _, list := range lists {
			if list.Sequence < deletes.Sequence {
				continue
			}
			if err := d.markListed(ctx, list, deletes.Name); err != nil {
				return err
			}
		}
	}
	d.marked = deletes
	return nil
}

// positionColumns returns the columns of one of Iceberg's lists of positions.
func positionColumns() []KeyColumn {
	column := func(name string, id int32, kind types.Kind) KeyColumn {
		return KeyColumn{
			Field: types.Field{Name: name, Type: types.Of(kind)},
			At:    format.Locator{ID: id, Names: []string{name}},
		}
	}
	return []KeyColumn{column("file_path", 2147483546, types.String), column("pos", 2147483545, types.Long)}
}

// markListed marks the positions that a list has for the data file of a name.
func (d *deleter) markListed(ctx context.Context, list DeleteFile, name string) error {
	mayHaveName := func(s format.Statistics) bool { return !s.Bounded || s.Min.Str <= name && name <= s.Max.Str }
	return d.scanList(ctx, list, positionColumns(), mayHaveName, func(b *vector.Batch) error {
		names, err := b.Columns[0].Load()
		if err == nil {
			err = d.arena.Reset()
		}
		if err != nil {
			return err
		}
		var positions *vector.Vector
		for i, listed := range vector.Values[string](vector.Flatten(d.arena, names)) {
			if listed != name || names.IsNull(i) {
				continue
			}
			if positions == nil {
				if positions, err = b.Columns[1].Load(); err != nil {
					return err
				}
				positions = vector.Flatten(d.arena, positions)
				if vector.Count(positions.Nulls) > 0 {
					return storage.ReadError(list.Path, fmt.Errorf("a position in %s is NULL", name))
				}
			}
			if err := d.dead.addChecked(vector.Values[int64](positions)[i]); err != nil {
				return storage.ReadError(list.Path, err)
			}
		}
		return nil
	})
}

// scanList emits columns of a delete file, in the row groups that are wanted for the statistics of the first.
func (d *deleter) scanList(
	ctx context.Context, list DeleteFile, columns []KeyColumn, wanted func(format.Statistics) bool, emit vector.Emit,
) error {
	file := &format.File{Path: list.Path, Size: list.Size}
	if list.Rows >= 0 {
		file.LoggedRows = new(list.Rows)
	}
	footer, err := parquetfile.Footer(d.access, file)
	if err != nil {
		return err
	}
	sources := make([]parquet.Source, len(columns))
	for i, c := range columns {
		if sources[i].Column, err = footer.ColumnAt(c.Field, c.At); err != nil {
			return err
		}
		if sources[i].Column == nil {
			return storage.ReadError(list.Path, fmt.Errorf("it lacks `%s`, by which it deletes rows", c.Field.Name))
		}
	}
	scanner := d.parquet.NewScanner()
	defer scanner.Close()
	var groups parquet.GroupReader
	for number := range footer.NumGroups() {
		group, err := groups.Read(footer, number)
		if err == nil && wanted(sources[0].Column.Statistics(group)) {
			err = scanner.Scan(ctx, footer, number, sources, emit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
