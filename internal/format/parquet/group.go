package parquet

import (
	"errors"
	"fmt"

	"github.com/dovetail/dovetail/internal/storage"
)

// A Group is what a footer says of one row group. It is immutable.
type Group struct {
	meta   *groupMeta
	number int
}

// NumGroups returns the number of row groups. Those with no rows are left out.
func (f *File) NumGroups() int { return len(f.meta.RowGroups) + len(f.index) }

// NumRows returns the number of rows in a row group.
func (f *File) NumRows(group int) int {
	if f.index != nil {
		return int(f.index[group].rows)
	}
	return int(f.meta.RowGroups[group].Rows)
}

// A GroupReader gets the row groups of files, for one goroutine. Its zero value is ready for use.
// Those of an indexed footer are read from the file again, and many at a time if they are asked for in order.
type GroupReader struct {
	file   *File
	start  int64 // of the window in the file's footer
	window []byte
}

// Read returns a row group of the file.
func (r *GroupReader) Read(f *File, number int) (Group, error) {
	if number < 0 || number >= f.NumGroups() {
		err := fmt.Errorf("it has no row group %d, so it was changed while it was being read", number)
		return Group{}, storage.ReadError(f.path, err)
	}
	if f.index == nil {
		return Group{meta: &f.meta.RowGroups[number], number: number}, nil
	}
	meta, err := r.decode(f, f.index[number])
	if err != nil {
		return Group{}, storage.ReadError(f.path, fmt.Errorf("row group %d: %w", number, err))
	}
	return Group{meta: meta, number: number}, nil
}

func (r *GroupReader) decode(f *File, entry groupEntry) (*groupMeta, error) {
	start := int64(entry.start)
	end := int64(entry.end)
	if f != r.file || start < r.start || end > r.start+int64(len(r.window)) {
		if err := r.slide(f, start, end); err != nil {
			return nil, err
		}
	}
	meta := new(groupMeta)
	if _, err := f.decodeFooter(r.window[start-r.start:end-r.start], meta); err != nil {
		return nil, err
	}
	if meta.Rows != int64(entry.rows) {
		return nil, errors.New("the file was changed while it was being read")
	}
	return meta, f.checkGroup(meta)
}

// slide reads a new window, which has at least the bytes [start, end) of the footer. Groups may still view the old one.
func (r *GroupReader) slide(f *File, start, end int64) error {
	source, err := f.store.Open(f.path)
	if err != nil {
		return err
	}
	defer closeSource(source)
	length := min(max(end-start, f.windowBytes), f.footer.Length-start)
	window, err := f.readFooter(source, start, length)
	if err != nil {
		return err
	}
	*r = GroupReader{file: f, start: start, window: window}
	return nil
}

func checkRows(rows int64) error {
	if rows < 0 || rows > MaxGroupRows {
		return fmt.Errorf("it has %d rows, and the limit is %d", rows, MaxGroupRows)
	}
	return nil
}

// checkGroup checks that a row group agrees with the schema, and that its chunks lie before the footer.
func (f *File) checkGroup(group *groupMeta) error {
	if err := checkRows(group.Rows); err != nil || group.Rows == 0 {
		return err
	}
	leaves := f.leaves
	dataEnd := f.footer.Offset
	if len(group.Chunks) != len(leaves) {
		return fmt.Errorf("it has %d columns, and the schema has %d", len(group.Chunks), len(leaves))
	}
	for i := range group.Chunks {
		chunk := &group.Chunks[i]
		switch meta := &chunk.Meta; {
		case chunk.OtherFile != "":
			return fmt.Errorf("its data is in another file, %s", chunk.OtherFile)
		case meta.start() < int64(len(magic)) || meta.CompressedSize <= 0 || meta.CompressedSize > dataEnd-meta.start():
			return fmt.Errorf("chunk %d lies outside the file's data", i)
		case meta.Values < group.Rows || meta.UncompressedSize < 0:
			return fmt.Errorf("chunk %d is too small for %d rows", i, group.Rows)
		}
	}
	for i, leaf := range leaves {
		meta := &group.Chunks[i].Meta
		if meta.Type != leaf.element.Type.V || leaf.repetition == 0 && meta.Values != group.Rows {
			return fmt.Errorf("column `%s` has %d values of type %s, not %d of type %s",
				leaf.element.Name, meta.Values, meta.Type, group.Rows, leaf.element.Type.V)
		}
	}
	return nil
}
