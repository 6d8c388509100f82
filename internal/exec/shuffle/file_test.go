package shuffle

import (
	"bytes"
	"io"
	"slices"
	"testing"

	"github.com/dovetail/dovetail/internal/base/spill/spilltest"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// exported is a store that several processes have written.
type exported struct {
	workload
	files   []File
	data    map[string][]byte
	summary Summary
	read    int // bytes
}

func export(t *testing.T, w workload) *exported {
	e := &exported{workload: w, data: map[string][]byte{}}
	for writer := range w.writers {
		f, out := w.start(t, &spilltest.Disk{}), &bytes.Buffer{}
		must(t, f.write(writer))
		if writer%2 == 0 {
			must(t, f.budget.ReclaimAll())
		}
		file, err := f.store.Export(t.Context(), out, 0, w.partitions)
		if must(t, err); file.Bytes() != int64(out.Len()) {
			t.Errorf("a file of %d bytes is said to have %d", out.Len(), file.Bytes())
		}
		file.Name = string(rune('a' + writer))
		e.files, e.data[file.Name], e.summary = append(e.files, file), out.Bytes(), f.store.Summary()
	}
	e.summary.Sizes = nil
	return e
}

type countingReader struct {
	io.ReaderAt
	io.Closer
	read *int
}

func (r countingReader) ReadAt(p []byte, offset int64) (int, error) {
	*r.read += len(p)
	return r.ReaderAt.ReadAt(p, offset)
}

// ids imports a range into a store of its own, and returns its rows after checking their texts.
func (e *exported) ids(t *testing.T, part Range) (ids []int64, err error) {
	f := e.start(t, &spilltest.Disk{})
	must(t, f.store.Declare(0, e.summary))
	open := func(file File) (storage.Reader, error) {
		return countingReader{bytes.NewReader(e.data[file.Name]), io.NopCloser(nil), &e.read}, nil
	}
	if err := f.store.Import(t.Context(), open, e.files, []Range{part}, 1); err != nil {
		return nil, err
	}
	r := f.resources()
	defer r.Account.Close()
	err = f.store.NewReader(r).Read(t.Context(), f.store, part, func(b *vector.Batch) error {
		columns, err := b.LoadAll(nil)
		for row := 0; row < b.Len && err == nil; row++ {
			id := columns[0].Value(row).Int
			if ids = append(ids, id); columns[1].Value(row) != f.text(id) {
				t.Errorf("row %d has another text", id)
			}
		}
		return err
	})
	return ids, err
}

func mixedTexts(id int64) int {
	if id%1000 == 0 {
		return 300_000
	}
	return int(id%90) - 5
}

func TestPiecesImportedApartHaveEachRowOnce(t *testing.T) {
	e := export(t, workload{
		limit: 32 << 20, partitions: 5, writers: 6, rows: 3000, batchRows: 100, textBytes: mixedTexts,
	})
	var all []int64
	parts := []Range{{From: 0, To: 2}, {2, 4, 0, 3}, {2, 4, 1, 3}, {2, 4, 2, 3}, {4, 5, 0, 2}, {4, 5, 1, 2}}
	for _, part := range parts {
		ids, err := e.ids(t, part)
		must(t, err)
		all = append(all, ids...)
	}
	if slices.Sort(all); len(all) != 18_000 || len(slices.Compact(all)) != 18_000 {
		t.Errorf("%d different rows", len(all))
	}
	bytesFor := func(part Range) int {
		e.read = 0
		_, err := e.ids(t, part)
		must(t, err)
		return e.read
	}
	if piece, whole := bytesFor(Range{1, 2, 2, 6}), bytesFor(Whole(1)); piece > whole/3 {
		t.Errorf("a sixth of a partition took %d of its %d bytes", piece, whole)
	}
}

func TestEveryChangedByteOfAFileIsNoticed(t *testing.T) {
	textBytes := func(id int64) int { return int(id) }
	e := export(t, workload{limit: 8 << 20, partitions: 2, writers: 1, rows: 6, batchRows: 4, textBytes: textBytes})
	for at := range e.data["a"] {
		e.data["a"][at] ^= 0x40
		if _, err := e.ids(t, Range{To: 2}); err == nil {
			t.Errorf("byte %d was not", at)
		}
		e.data["a"][at] ^= 0x40
	}
}
