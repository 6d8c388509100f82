package shuffle

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"testing"

	"github.com/klauspost/compress/s2"

	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/base/spill/spilltest"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/testkit/fuzztest"
	"github.com/dovetail/dovetail/internal/value/vector"
	"github.com/dovetail/dovetail/internal/value/vector/vectortest"
)

const fuzzPartitions = 2

func smallWorkload(hasText bool) workload {
	w := workload{limit: 8 << 20, partitions: fuzzPartitions, writers: 1, rows: 7, batchRows: 3}
	if hasText {
		w.textBytes = func(id int64) int { return int(id%7) - 1 }
	}
	return w
}

// reseal makes the checksums of a file's blocks and index right, so that a change gets past them.
func reseal(blocks, index []byte) []byte {
	data := slices.Concat(blocks, index)
	for rest := data[:len(blocks)]; len(rest) >= blockHeaderBytes; {
		end := min(blockHeaderBytes+int(binary.LittleEndian.Uint32(rest[8:])), len(rest))
		binary.LittleEndian.PutUint32(rest[12:], spill.Checksum(rest[:12], rest[blockHeaderBytes:end]))
		rest = rest[end:]
	}
	for rest := data[len(blocks):]; len(rest) >= entryBytes; rest = rest[entryBytes:] {
		binary.LittleEndian.PutUint32(rest[24:], spill.Checksum(rest[:24]))
	}
	return data
}

// fileOfPage returns the blocks and the index of a file whose first partition is one page.
func fileOfPage(page []byte, rows int64) (blocks, index []byte) {
	packed := s2.Encode(nil, page)
	for _, n := range []int{int(rows), len(page), len(packed), 0} {
		blocks = binary.LittleEndian.AppendUint32(blocks, uint32(n))
	}
	end := int64(len(blocks) + len(packed))
	for _, e := range []entry{{}, {end, Size{rows, int64(len(page))}}, {end: end}} {
		index = appendEntry(index, e)
	}
	return append(blocks, packed...), index
}

func (f *fixture) importResealed(t *testing.T, blocks, index []byte, part Range) error {
	open := func(File) (storage.Reader, error) { return fuzztest.OneFile(reseal(blocks, index)).Open("") }
	files := []File{{To: fuzzPartitions, IndexAt: int64(len(blocks))}}
	return f.store.Import(t.Context(), open, files, []Range{part}, 1)
}

func (f *fixture) readRows(t *testing.T, part Range) (rows []vectortest.Row, err error) {
	r := f.resources()
	defer r.Account.Close()
	err = f.store.NewReader(r).Read(t.Context(), f.store, part, func(b *vector.Batch) (err error) {
		rows, err = vectortest.AppendRows(rows, b)
		return err
	})
	return rows, err
}

// FuzzImport checks that a file which is imported can be read.
// With an index, the data is blocks; with none, it is one page of rows.
func FuzzImport(f *testing.F) {
	for _, hasText := range []bool{false, true} {
		w, out := smallWorkload(hasText).start(f, &spilltest.Disk{}), &bytes.Buffer{}
		must(f, w.write(0))
		file, err := w.store.Export(f.Context(), out, 0, fuzzPartitions)
		must(f, err)
		page := w.store.shards[0].chains[0].pages[0]
		f.Add(out.Bytes()[:file.IndexAt], out.Bytes()[file.IndexAt:], w.store.Summary().Sizes, uint8(0), hasText)
		f.Add(slices.Clone(page.data), []byte{}, []byte{}, uint8(page.rows), hasText)
	}
	f.Fuzz(func(t *testing.T, blocks, index, sizes []byte, rows uint8, hasText bool) {
		fuzztest.LimitHeap(t, 64<<20)
		if len(index) == 0 {
			blocks, index = fileOfPage(blocks, int64(rows))
		}
		w := smallWorkload(hasText).start(t, &spilltest.Disk{})
		part := Range{To: fuzzPartitions, Piece: int(rows % 2), Pieces: int(rows%2) + 1}
		if w.store.Declare(0, Summary{Sizes: sizes, HasNulls: []bool{false, true}[:len(w.store.Columns())]}) != nil ||
			w.importResealed(t, blocks, index, part) != nil {
			return
		}
		_, err := w.readRows(t, part)
		must(t, err)
	})
}

func TestFilesWhosePartsDoNotFitAreRefused(t *testing.T) {
	row := func(end byte, text string) string { return "\x0012345678" + string([]byte{end, 0, 0, 0}) + text }
	for name, c := range map[string]struct {
		hasText bool
		page    string
		rows    int64
		index   []entry // in place of the right one
		fits    bool
	}{
		"numbers":                 {page: "1234567812345678", rows: 2, fits: true},
		"too few numbers":         {page: "12345678", rows: 2},
		"texts":                   {hasText: true, page: row(15, "ab") + row(13, ""), rows: 2, fits: true},
		"too many texts":          {hasText: true, page: row(15, "ab") + row(13, ""), rows: 1},
		"a row of no size":        {hasText: true, page: row(0, ""), rows: 1},
		"a text past the page":    {hasText: true, page: row(16, "ab"), rows: 1},
		"rows that have no block": {page: "12345678", rows: 1, index: []entry{{}, {size: Size{1, 8}}, {}}},
	} {
		blocks, index := fileOfPage([]byte(c.page), c.rows)
		for i, e := range c.index {
			index = appendEntry(index[:i*entryBytes], e)
		}
		f := smallWorkload(c.hasText).start(t, &spilltest.Disk{})
		err := f.importResealed(t, blocks, index, Range{To: fuzzPartitions})
		if c.fits && err != nil || !c.fits && !errors.Is(err, ErrDamaged) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// FuzzSpilled inverts bytes of a store's spill file, which must then give its rows or fail.
func FuzzSpilled(f *testing.F) {
	f.Add([]byte{}, true)
	f.Add([]byte{3, 40, 200}, false)
	f.Fuzz(func(t *testing.T, gaps []byte, hasText bool) {
		fuzztest.LimitHeap(t, 64<<20)
		disk, all := &spilltest.Disk{}, Range{To: fuzzPartitions}
		w := smallWorkload(hasText).start(t, disk)
		must(t, w.write(0))
		must(t, w.write(1))
		must(t, w.budget.ReclaimAll())
		want, err := w.readRows(t, all)
		if must(t, err); len(want) != 2*w.rows || w.space.Written() == 0 {
			t.Fatalf("%d rows, and %d bytes spilled", len(want), w.space.Written())
		}
		var at int64
		for _, gap := range gaps {
			at += int64(gap)
			disk.Flip(at % w.space.Written())
		}
		if got, err := w.readRows(t, all); err == nil {
			vectortest.RequireRows(t, got, want)
		} else if sqlerr.Class(err) != sqlerr.SpillFailed.Name {
			t.Error(err)
		}
	})
}
