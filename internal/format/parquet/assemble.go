package parquet

import (
	"errors"
	"io"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

var (
	errLevels = errors.New(
		"its repetition and definition levels do not fit the schema, or those of the columns beside it")
	errNullKey = errors.New("a map has a NULL key")
)

// An assembler makes the rows of a nested column from its leaves, and is the lazy column of the current
// batch. It follows the column's shape, not the file's levels, so no file can make it build a malformed value.
type assembler struct {
	*workspace
	column *Column
	leaves []*leafReader // those past the column's are kept for another file
	err    error         // the first failure, after which the positions mean nothing

	start, end int
	out        []byte // the batch's rows, each as a part
	loaded     *vector.Vector
}

func (a *assembler) reset(source io.ReaderAt, column *Column, group Group) error {
	a.column = column
	a.err = nil
	for i, l := range column.leaves {
		if i == len(a.leaves) {
			a.leaves = append(a.leaves, newLeafReader(a.workspace))
		}
		if err := a.leaves[i].reset(source, l, group); err != nil {
			return err
		}
	}
	return nil
}

func (a *assembler) free() {
	for _, l := range a.leaves {
		l.free()
	}
	memory.Free(a.account, a.out)
	a.leaves = nil
	a.out = nil
}

// rows returns the column of n rows from start, which is not before the end of the last ones.
func (a *assembler) rows(start, n int) vector.Column {
	if cap(a.out) > 4*vector.BatchBytes { // It grew for one large row.
		memory.Free(a.account, a.out)
		a.out = nil
	}
	a.start = start
	a.end = start + n
	a.out = a.out[:0]
	a.loaded = nil
	return a
}

// Load assembles the rows, the first time that it is called.
func (a *assembler) Load() (*vector.Vector, error) {
	if a.loaded == nil && a.err == nil {
		a.loaded = a.assemble()
	}
	return a.loaded, a.err
}

func (a *assembler) assemble() *vector.Vector {
	leaves := a.leaves[:len(a.column.leaves)]
	for _, l := range leaves {
		if err := l.startBatch(); err != nil {
			a.fail(l, err)
			return nil
		}
	}
	ends := vector.Alloc[int](a.batch, a.end-a.start)
	for row := range ends {
		if !a.appendPart(a.column.shape, 0) {
			return nil
		}
		ends[row] = len(a.out)
	}
	for _, l := range leaves {
		if a.hasEntry(l) {
			a.fail(l, errLevels)
		}
	}
	if a.err != nil {
		return nil
	}
	values := a.batch.Strings(len(ends))
	nulls := vector.Alloc[bool](a.batch, len(ends))
	text := vector.AsString(a.out)
	from := 0
	for row, to := range ends {
		nulls[row] = text[from] == nested.Null
		if !nulls[row] {
			values[row] = text[from+1 : to]
		}
		from = to
	}
	return vector.Wrap(a.batch, a.column.target, values, vector.NilIfNone(nulls))
}

// fail keeps the first failure. It returns false, as does every method below after one.
func (a *assembler) fail(l *leafReader, err error) bool {
	if a.err == nil {
		a.err = l.cursor.failure(err)
	}
	return false
}

// hasEntry reports whether the leaf has another entry in the batch, and puts it in the window.
func (a *assembler) hasEntry(l *leafReader) bool { return l.at < len(l.repetitions) || a.refill(l) }

func (a *assembler) refill(l *leafReader) bool {
	if a.err != nil {
		return false
	}
	if err := l.fill(a.end); err != nil {
		return a.fail(l, err)
	}
	return len(l.repetitions) > 0
}

// reserve makes room for n more bytes.
func (a *assembler) reserve(n int) bool { return n <= cap(a.out)-len(a.out) || a.grow(n) }

func (a *assembler) grow(n int) bool {
	grown, err := memory.Grow(a.account, a.out, len(a.out)+n)
	if err != nil {
		return a.fail(a.leaves[0], err)
	}
	a.out = grown[:len(a.out)]
	return true
}

func (a *assembler) appendByte(b byte) bool {
	if len(a.out) == cap(a.out) && !a.grow(1) {
		return false
	}
	a.out = append(a.out, b)
	return true
}

// appendPart appends one part, whose first entry in each leaf must have the repetition level.
func (a *assembler) appendPart(s *shape, repetition uint32) bool {
	if s.kind == absentShape {
		return a.appendNull(s)
	}
	first := a.leaves[s.from]
	if !a.hasEntry(first) || first.repetitions[first.at] != repetition {
		return a.fail(first, errLevels)
	}
	switch definition := first.definitions[first.at]; {
	case definition < s.present:
		return a.passEntry(s, levels{definition, repetition}) && a.appendNull(s)
	case s.kind == valueShape:
		return a.appendValue(first)
	case s.kind == structShape:
		return a.appendByte(nested.Present) && a.appendParts(s, repetition)
	case s.kind == probeShape:
		// The probe leaf has no value to append, so its entries for this part are only passed over.
		first.at++
		for a.hasEntry(first) && first.repetitions[first.at] > s.inner.repetition {
			first.at++
		}
		return a.err == nil
	case definition < s.inner.definition: // The list is empty.
		return a.passEntry(s, levels{definition, repetition}) &&
			a.appendByte(nested.Present) && a.appendByte(nested.End)
	}
	return a.appendByte(nested.Present) && a.appendElements(s, repetition) && a.appendByte(nested.End)
}

func (a *assembler) appendNull(s *shape) bool {
	if s.ifNull != nil {
		return a.fail(a.leaves[s.from], s.ifNull)
	}
	return a.appendByte(nested.Null)
}

func (a *assembler) appendParts(s *shape, repetition uint32) bool {
	for i := range s.parts {
		if !a.appendPart(&s.parts[i], repetition) {
			return false
		}
	}
	return true
}

func (a *assembler) appendElements(s *shape, repetition uint32) bool {
	first := a.leaves[s.from]
	for a.appendParts(s, repetition) {
		if !a.hasEntry(first) || first.repetitions[first.at] != s.inner.repetition {
			return a.err == nil
		}
		repetition = s.inner.repetition
	}
	return false
}

// passEntry passes over the one entry that a NULL or an empty list has in each of its leaves.
func (a *assembler) passEntry(s *shape, want levels) bool {
	for _, l := range a.leaves[s.from:s.to] {
		if !a.hasEntry(l) || (levels{l.definitions[l.at], l.repetitions[l.at]}) != want {
			return a.fail(l, errLevels)
		}
		l.at++
	}
	return true
}

// For room, a short string is taken to be all escapes, which spares counting them.
const (
	shortText     = 1 << 10
	maxShortBytes = 2 + 2*shortText
)

// appendValue appends the leaf's next value. It runs for every value of a nested column, so it goes by the
// layout that the leaf has cached, and appends the commonest layouts without nested.AppendPart's dispatch.
func (a *assembler) appendValue(l *leafReader) bool {
	v := l.values
	i := l.next
	size := maxShortBytes
	if l.layout == types.BytesLayout && len(vector.Values[string](v)[i]) > shortText {
		size = nested.PartSize(v, i)
	}
	if !a.reserve(size) {
		return false
	}
	l.at++
	l.next = i + 1
	switch l.layout {
	case types.Int32Layout:
		a.out = nested.AppendInt32(append(a.out, nested.Present), vector.Values[int32](v)[i])
	case types.Int64Layout:
		a.out = nested.AppendInt64(append(a.out, nested.Present), vector.Values[int64](v)[i])
	case types.BytesLayout:
		a.out = nested.AppendString(append(a.out, nested.Present), vector.Values[string](v)[i])
	default:
		a.out = nested.AppendPart(a.out, v, i)
	}
	return true
}
