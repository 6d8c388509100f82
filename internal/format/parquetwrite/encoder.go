package parquetwrite

import (
	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/format/codec"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A rowSink takes the rows of a column.
type rowSink interface {
	// plainBound returns at least the bytes that rows [from, to) of v take as PLAIN.
	plainBound(v *vector.Vector, from, to int) int
	// add appends rows [from, to) of v to the chunk.
	add(v *vector.Vector, from, to int) error
}

// An encoder makes the chunks of one leaf, one after the other.
// If its column is nested, its rows are the leaf's entries.
type encoder interface {
	rowSink
	// drain writes the chunk so far, which ends its use of a dictionary. Nothing else may be written until finish.
	drain(out *file) error
	// finish writes the rest of the chunk and resets the encoder.
	finish(out *file) (chunkMetaData, error)
	// reset drops the chunk and frees its memory.
	reset()
}

func newEncoder(space *workspace, t types.Type, element format.SchemaElement, levels pageLevels) encoder {
	switch t.Layout() {
	case types.BoolLayout:
		return newChunkEncoder(space, levels, booleanKind())
	case types.Int32Layout:
		return newChunkEncoder(space, levels, integerKind[int32]())
	case types.Int64Layout:
		switch {
		case element.Type.V == format.Int32:
			return newChunkEncoder(space, levels, narrowDecimalKind())
		case element.Type.V == format.Int96:
			return newChunkEncoder(space, levels, int96Kind())
		case t.Kind == types.Timestamp && space.timestamps == TimestampMillis:
			return newChunkEncoder(space, levels, millisKind())
		}
		return newChunkEncoder(space, levels, integerKind[int64]())
	case types.Int128Layout:
		return newChunkEncoder(space, levels, wideDecimalKind(int(element.TypeLength.V)))
	case types.Float32Layout:
		return newChunkEncoder(space, levels, floatKind[int32](float32Infinity))
	case types.Float64Layout:
		return newChunkEncoder(space, levels, floatKind[int64](float64Infinity))
	default:
		return newChunkEncoder(space, levels, bytesKind(t.Kind == types.String))
	}
}

// A chunkEncoder is the encoder of values held as T. The open page's values are ids while the
// dictionary is open, and PLAIN bytes after that.
type chunkEncoder[T comparable] struct {
	space *workspace
	kind  *kind[T]
	text  textMeter

	dictionary dictionary[T]
	trial      trial
	bounds     bounds[T]
	nullCount  int64
	pages      pages

	rows   int // of the open page
	levels pageLevels
	ids    []uint32
	plain  []byte
}

func newChunkEncoder[T comparable](space *workspace, levels pageLevels, k *kind[T]) *chunkEncoder[T] {
	e := &chunkEncoder[T]{space: space, kind: k, levels: levels, dictionary: dictionary[T]{share: share{space}, kind: k}}
	e.pages.space = space
	if k.width == 8 {
		e.pages.words = new(codec.WordCompressor)
	}
	e.reset()
	return e
}

func (e *chunkEncoder[T]) reset() {
	e.dictionary.release()
	e.pages.release()
	e.levels.release(e.space)
	release(e.space, &e.ids)
	release(e.space, &e.plain)
	e.pages.meta = chunkMetaData{}
	e.bounds = bounds[T]{}
	e.nullCount = 0
	e.rows = 0
	e.trial = e.trial.next(e.kind.hash != nil)
}

func (e *chunkEncoder[T]) plainBound(v *vector.Vector, from, to int) int {
	if e.kind.width > 0 {
		return (to - from) * e.kind.width
	}
	return (to-from)*lengthBytes + e.text.bound(v, from, to)
}

func (e *chunkEncoder[T]) add(v *vector.Vector, from, to int) error {
	if err := e.space.arena.Reset(); err != nil {
		return err
	}
	return e.addVector(v.Slice(e.space.arena, from, to))
}

func (e *chunkEncoder[T]) addVector(v *vector.Vector) error {
	if e.trial.open {
		return e.addByDictionary(v)
	}
	return e.addPlain(v)
}

// addInParts adds a vector that is too large for one page.
func (e *chunkEncoder[T]) addInParts(v *vector.Vector, parts int) error {
	rows := (v.Len + parts - 1) / parts
	for from := 0; from < v.Len; from += rows {
		if err := e.addVector(v.Slice(e.space.arena, from, min(from+rows, v.Len))); err != nil {
			return err
		}
	}
	return nil
}

// pageRows is the most rows of a page: as many ids as its bytes hold.
func (e *chunkEncoder[T]) pageRows() int { return e.space.pageBytes / bytesOf[uint32](1) }

func (e *chunkEncoder[T]) addPlain(v *vector.Vector) error {
	values := presentValues[T](e.space.arena, v)
	size := e.kind.plainSize(values)
	limit := e.space.pageBytes
	if size > limit && v.Len > 1 {
		return e.addInParts(v, (size+limit-1)/limit)
	}
	if len(e.plain)+size > limit || e.rows+v.Len > e.pageRows() {
		if err := e.sealPage(); err != nil {
			return err
		}
	}
	if err := e.stagePlain(values, size); err != nil {
		return err
	}
	return e.addLevels(v, len(values))
}

func (e *chunkEncoder[T]) stagePlain(values []T, size int) error {
	start := len(e.plain)
	if err := reserve(e.space, &e.plain, max(start+size, e.space.pageBytes)); err != nil {
		return err
	}
	e.plain = e.plain[:start+size]
	e.kind.putPlain(e.plain[start:], values)
	e.bounds.include(e.kind, values)
	return nil
}

func (e *chunkEncoder[T]) addLevels(v *vector.Vector, present int) error {
	nulls := v.Nulls
	if present == v.Len {
		nulls = nil
	}
	e.rows += v.Len
	e.nullCount += int64(v.Len - present)
	return e.levels.add(e.space, v.Len, nulls)
}

// sealPage encodes and compresses the open page.
func (e *chunkEncoder[T]) sealPage() error {
	s := e.space
	rows := e.rows
	if rows == 0 {
		return nil
	}
	size := e.levels.maxSize() + max(len(e.plain)+packSlack, maxIDsSize(len(e.ids), e.dictionary.idWidth()))
	if err := reserve(s, &s.page, size); err != nil {
		return err
	}
	body := e.levels.seal(s.page)
	encoding := format.RLEDictionary
	if e.trial.open {
		body = appendIDs(body, e.ids, e.dictionary.idWidth())
		e.trial.used = true
	} else {
		body, encoding = e.kind.appendPage(body, e.plain)
	}
	e.rows = 0
	e.ids = e.ids[:0]
	e.plain = e.plain[:0]
	return e.pages.addData(body, rows, encoding)
}

func (e *chunkEncoder[T]) drain(out *file) error {
	if err := e.closeDictionary(); err != nil {
		return err
	}
	if e.trial.used && !e.pages.started() {
		if err := e.writeDictionary(out); err != nil {
			return err
		}
	}
	e.dictionary.release()
	return e.pages.writeData(out)
}

func (e *chunkEncoder[T]) writeDictionary(out *file) error {
	s := e.space
	d := &e.dictionary
	if err := reserve(s, &s.page, d.bytes); err != nil {
		return err
	}
	e.kind.putPlain(s.page[:d.bytes], d.entries)
	e.bounds.include(e.kind, d.entries) // Every entry is the value of some row.
	return e.pages.writeDictionary(out, s.page[:d.bytes], len(d.entries))
}

func (e *chunkEncoder[T]) finish(out *file) (chunkMetaData, error) {
	defer e.reset()
	if err := e.closeDictionary(); err != nil {
		return chunkMetaData{}, err
	}
	if err := e.sealPage(); err != nil {
		return chunkMetaData{}, err
	}
	if err := e.drain(out); err != nil {
		return chunkMetaData{}, err
	}
	meta := e.pages.meta
	meta.Statistics = e.bounds.statistics(e.kind)
	meta.Statistics.NullCount.Set(e.nullCount)
	return meta, nil
}

// presentValues returns the values of the rows that are not NULL.
func presentValues[T any](a *vector.Arena, v *vector.Vector) []T {
	if vector.NilIfNone(v.Nulls) != nil {
		v = vector.Take(a, v.WithNulls(a, nil), vector.Where(a, v.Nulls, false))
	}
	return vector.Values[T](vector.Flatten(a, v))
}

// shortText is the length up to which a dictionary's longest entry may stand for every row's.
const shortText = 128

// A textMeter bounds the text of rows, without visiting them if they are coded and all entries are short.
type textMeter struct {
	reuse   vector.Reuse
	longest int
}

func (m *textMeter) bound(v *vector.Vector, from, to int) (bytes int) {
	if v.Dict == nil {
		return textLength(vector.Values[string](v)[from:to])
	}
	entries := vector.Values[string](v.Dict.Values)
	byCode, fresh := m.reuse.Observe(v)
	if fresh {
		m.longest = 0
		for _, entry := range entries {
			m.longest = max(m.longest, len(entry))
		}
	}
	if byCode && m.longest <= shortText {
		return (to - from) * m.longest
	}
	for _, code := range v.Codes[from:to] {
		bytes += len(entries[code])
	}
	return bytes
}
