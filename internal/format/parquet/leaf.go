package parquet

import (
	"io"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// windowEntries is the most entries of a leaf that are decoded at a time. A column may have hundreds of leaves.
const windowEntries = 1024

// A leafReader moves through the entries of a leaf, a window at a time. A window lies within one page,
// so its values may view the page, and within the rows that are wanted, so they are no more than a batch.
type leafReader struct {
	nestedLeaf
	layout types.Layout
	cursor *cursor
	arena  *vector.Arena // lasts for a window
	room   []uint32      // for the repetition levels that are read ahead, and the window's definition levels
	starts []pageStart   // of the pages that have not been reached
	index  []pageStart   // of all the pages, as the gauge found them

	ahead []uint32 // the repetition levels after the window, as far as they are decoded
	begun int      // rows that have an entry in or before the window

	repetitions, definitions []uint32
	values                   *vector.Vector // flat
	at, next                 int            // the window's next entry, and its next value

	replayed record // the rest of the batch's windows, if the leaf is spooled
}

// A pageStart is how many entries come before a page, and how many rows they begin.
type pageStart struct{ entries, rows int }

func newLeafReader(w *workspace) *leafReader {
	return &leafReader{cursor: newCursor(w), arena: vector.NewArena(w.account)}
}

func (l *leafReader) reset(source io.ReaderAt, of nestedLeaf, group Group) (err error) {
	l.nestedLeaf = of
	l.layout = of.target.Layout()
	l.index = l.index[:0]
	l.cursor.reset(source, &Chunk{column: of.Column, group: group, options: l.cursor.options})
	l.rewind()
	l.room, err = memory.Grow(l.cursor.account, l.room, 2*windowEntries)
	return err
}

func (l *leafReader) rewind() {
	l.cursor.rewind()
	l.starts = l.index
	l.ahead = nil
	l.begun = 0
	l.repetitions = nil
	l.at = 0
	l.replayed = nil
}

// release frees what decoding takes. To read on, the reader must seek from the first row.
func (l *leafReader) release() {
	l.cursor.release()
	l.arena.Close()
	l.rewind()
}

// startBatch moves to the first entry of the current batch.
func (l *leafReader) startBatch() (err error) {
	c := l.cursor
	l.repetitions = nil
	l.replayed = nil
	if c.isSpooled() {
		l.replayed, err = c.readSpool()
		return err
	}
	if err := l.seek(c.batches.start); err != nil || !c.holdsTooMuch() {
		return err
	}
	l.replayed, err = l.spoolWindows()
	return err
}

func (l *leafReader) free() {
	memory.Free(l.cursor.account, l.room)
	memory.Free(l.cursor.account, l.index)
	l.arena.Close()
	l.cursor.free()
}

// seek moves to the first entry of a row, leaving unread the pages that end before it.
func (l *leafReader) seek(row int) error {
	var last pageStart
	for len(l.starts) > 0 && l.starts[0].rows <= row {
		last = l.starts[0]
		l.starts = l.starts[1:]
	}
	if last.entries >= l.cursor.pageEnd {
		l.begun = last.rows
		l.ahead = nil
		if err := l.cursor.openPageOf(last.entries); err != nil {
			return err
		}
	}
	for {
		present, err := l.slide(row)
		if err != nil || len(l.repetitions) == 0 {
			return err
		}
		if _, err := l.pass(present); err != nil {
			return err
		}
	}
}

// fill moves to the next window before a row, with its values. The window is empty if that row is next.
func (l *leafReader) fill(row int) error {
	if l.replayed != nil {
		l.replayWindow()
		return nil
	}
	return l.decodeWindow(row)
}

func (l *leafReader) decodeWindow(row int) error {
	present, err := l.slide(row)
	switch c := l.cursor; {
	case err != nil || present == 0:
	case c.coded:
		if l.values, err = c.readCodes(l.arena, present, nil); err == nil {
			l.values = vector.Flatten(l.arena, l.values)
		}
	default:
		l.values, err = c.decode(l.arena, c.values, present)
	}
	return err
}

// slide moves to the next window before a row, and returns how many values the caller must decode or pass.
func (l *leafReader) slide(row int) (present int, err error) {
	c := l.cursor
	l.repetitions = nil
	l.at = 0
	l.next = 0
	if len(l.ahead) == 0 {
		if l.isPast(row) {
			return 0, nil
		}
		if err := c.openPageOf(c.row); err != nil {
			return 0, err
		}
		l.ahead = l.room[:min(windowEntries, c.step(), c.pageEnd-c.row)]
		if err := c.repetitions.levels(l.ahead, l.repetition); err != nil {
			return 0, err
		}
	}
	n, begun := entriesOf(l.ahead, row-l.begun)
	if n == 0 {
		return 0, nil
	}
	l.definitions = l.room[windowEntries:][:n]
	if err := c.levels.levels(l.definitions, l.definition); err != nil {
		return 0, err
	}
	l.repetitions = l.ahead[:n]
	l.ahead = l.ahead[n:]
	l.begun += begun
	c.row += n
	if l.levelsOnly() {
		return 0, nil
	}
	return occurrences(l.definitions, l.definition), l.arena.Reset()
}

// isPast reports whether it is known, without a look at the next entry, that those before a row are all read.
func (l *leafReader) isPast(row int) bool {
	return l.cursor.row == l.cursor.chunk.NumRows() || l.repetition == 0 && l.begun == row
}

// entriesOf returns how many entries begin no more than the given number of rows, and how many they do begin.
func entriesOf(repetitions []uint32, rows int) (n, begun int) {
	begun = occurrences(repetitions, 0)
	if begun <= rows {
		return len(repetitions), begun
	}
	for begun = 0; begun <= rows; n++ {
		begun += vector.Bit(repetitions[n] == 0)
	}
	return n - 1, rows
}

func occurrences(levels []uint32, level uint32) (n int) {
	for _, l := range levels {
		n += vector.Bit(l == level)
	}
	return n
}

// pass passes over the window's n values. It returns their lengths if they are text of any length.
func (l *leafReader) pass(n int) (lengths []int32, err error) {
	c := l.cursor
	switch text, measures := c.values.(textDecoder); {
	case n == 0:
	case c.coded:
		return c.passCodes(l.arena, n)
	case measures:
		return text.pass(l.arena, n)
	default:
		_, err = c.values.decode(l.arena, n)
	}
	return lengths, err
}
