package parquet

import (
	"context"
	"unsafe"

	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/value/vector"
)

const (
	// spoolBufferBytes is enough to make a system call cheap.
	spoolBufferBytes = 128 << 10
	// fairParts: a column may always hold an equal share of one of so many parts of the scan's memory.
	fairParts = 4
	// maxSpooledRow is the size past which the copies that spooling makes of a row take more than a page does.
	maxSpooledRow = 2 << 20
)

// A spooler lets a scan read more columns than it has memory for pages of. A column that would take the scan past
// [Options].ScanBytes decodes its coming batches to a spill file, frees its page and its dictionary, and
// then reads one record from that file for each batch.
type spooler struct {
	cancelled func() error
	columns   int   // leaves that the row group is read from
	held      int64 // by all the cursors

	file     *spill.File // nil until a column has batches to keep
	recorder recorder
	arena    *vector.Arena // for a record that is being made or passed over
	buffer   buffer
}

// A spool is the records of one column or leaf, which stand for the batches numbered [next, end).
type spool struct {
	records   spill.Records
	next, end int
}

func (s *spooler) reset(ctx context.Context, sources []Source) {
	s.closeFile()
	s.cancelled = ctx.Err
	s.columns = 0
	for _, source := range sources {
		if source.Column != nil {
			s.columns += max(len(source.Column.leaves), 1)
		}
	}
}

func (s *spooler) closeFile() {
	s.file.Close()
	s.file = nil
}

func (s *spooler) free() {
	s.closeFile()
	s.recorder.free()
	s.arena.Close()
	s.buffer.free()
}

// holdsTooMuch counts what the cursor now holds, and reports whether it must give that up to the other columns.
func (c *cursor) holdsTooMuch() bool {
	s := &c.spooler
	limit := c.options.ScanBytes
	if limit == 0 || s.columns == 1 {
		return false
	}
	held := c.streamed.heldBytes() + c.spilled.heldBytes()
	for _, b := range c.buffers() {
		held += int64(cap(b.block))
	}
	s.held += held - c.held
	c.held = held
	return s.held > limit && c.largestRow <= maxSpooledRow && held > limit/int64(fairParts*s.columns)
}

// isSpooled reports whether the current batch has a record in the cursor's spool.
func (c *cursor) isSpooled() bool { return c.batches.number < c.spool.end }

// startRecord returns the recorder, with an empty record.
func (s *spooler) startRecord() *recorder {
	s.recorder.record = s.recorder.record[:0]
	return &s.recorder
}

// keepRecord returns a copy of the record just made, which lasts for the batch.
func (c *cursor) keepRecord() (record, error) {
	made := c.spooler.recorder.record
	room, err := roomForRecord(c.batch, len(made))
	copy(room, made)
	return room, err
}

// roomForRecord returns n bytes that are aligned for any value.
func roomForRecord(a *vector.Arena, n int) ([]byte, error) {
	room, err := a.Bytes(n + wordBytes)
	if err != nil {
		return nil, err
	}
	return room[-uintptr(unsafe.Pointer(&room[0]))&(wordBytes-1):][:n], nil
}

// spoolAhead fills the spool with the coming batches, of which recordRows makes the records.
func (c *cursor) spoolAhead(recordRows func(r *recorder, start, end int) error) error {
	s := &c.spooler
	ends, err := c.batches.ahead()
	if err != nil || len(ends) == 0 {
		return err
	}
	if s.file == nil {
		if s.file, err = c.options.Spill.Create(); err != nil {
			return err
		}
	}
	buffer, err := s.buffer.resize(spoolBufferBytes)
	if err != nil {
		return err
	}
	out := s.file.NewRecordWriter(buffer)
	start := c.batches.end
	for _, end := range ends {
		if err := s.cancelled(); err != nil {
			return err
		}
		if err := s.arena.Reset(); err != nil {
			return err
		}
		if err := recordRows(s.startRecord(), start, end); err != nil {
			return err
		}
		if err := out.Append(s.recorder.record); err != nil {
			return err
		}
		start = end
	}
	next := c.batches.number + 1
	c.spool = spool{next: next, end: next + len(ends)}
	c.spool.records, err = out.Finish()
	return err
}

// readSpool returns the record of the current batch, passing over those of batches that were never loaded.
func (c *cursor) readSpool() (record, error) {
	for c.spool.next < c.batches.number {
		if err := c.spooler.arena.Reset(); err != nil {
			return nil, err
		}
		if _, err := c.spool.take(c.spooler.arena); err != nil {
			return nil, err
		}
	}
	return c.spool.take(c.batch)
}

func (s *spool) take(a *vector.Arena) (record, error) {
	room, err := roomForRecord(a, s.records.NextBytes())
	if err != nil {
		return nil, err
	}
	s.next++
	return s.records.Next(room)
}

// spoolRows spools a flat column whose current batch is v. It returns the record of that batch.
func (c *cursor) spoolRows(v *vector.Vector) (record, error) {
	if err := c.spooler.startRecord().appendVector(c.batch, v); err != nil {
		return nil, err
	}
	current, err := c.keepRecord()
	if err != nil {
		return nil, err
	}
	defer c.release()
	return current, c.spoolAhead(func(r *recorder, start, end int) error {
		v, err := c.assemble(c.spooler.arena, start, end-start)
		if err != nil {
			return err
		}
		return r.appendVector(c.spooler.arena, v)
	})
}

// spoolWindows spools a leaf that is at the start of the current batch. It returns the record of that batch.
func (l *leafReader) spoolWindows() (record, error) {
	c := l.cursor
	if err := l.recordWindows(c.spooler.startRecord(), c.batches.end); err != nil {
		return nil, err
	}
	current, err := c.keepRecord()
	if err != nil {
		return nil, err
	}
	defer l.release()
	return current, c.spoolAhead(func(r *recorder, _, end int) error { return l.recordWindows(r, end) })
}

// recordWindows records the windows before a row, and then an empty one.
func (l *leafReader) recordWindows(r *recorder, row int) error {
	for {
		if err := l.decodeWindow(row); err != nil {
			return err
		}
		if err := appendArray(r, l.repetitions); err != nil || len(l.repetitions) == 0 {
			return err
		}
		if err := appendArray(r, l.definitions); err != nil {
			return err
		}
		if !l.hasValues() {
			continue
		}
		if err := r.appendVector(l.arena, l.values); err != nil {
			return err
		}
	}
}

// replayWindow moves to the next window of the batch's record.
func (l *leafReader) replayWindow() {
	l.at = 0
	l.next = 0
	rest := l.replayed
	l.repetitions = takeArray[uint32](&rest)
	if len(l.repetitions) == 0 {
		return // The empty window stays, for any later call.
	}
	l.definitions = takeArray[uint32](&rest)
	if l.hasValues() {
		l.values = rest.takeVector(l.cursor.batch, l.target)
	}
	l.replayed = rest
}

func (l *leafReader) hasValues() bool {
	return !l.levelsOnly() && occurrences(l.definitions, l.definition) > 0
}
