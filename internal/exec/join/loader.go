package join

import (
	"context"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A loader copies batches into a table, for one goroutine.
type loader struct {
	table    *table
	computed *exec.Evaluators
	arena    *vector.Arena
	text     *vector.Arena // holds the text of the rows that it copied

	vectors []*vector.Vector // the prepared batch: flat, one for each column of the table, or nil for one that is left
	rows    int
	lengths []int // the text in each of its rows; nil if the table has no text
}

func newLoader(r exec.Resources, t *table, side *Side) (*loader, error) {
	computed, err := exec.NewEvaluators(t.computed, side.Columns, r.Env)
	return &loader{table: t, computed: computed, arena: r.NewArena(), text: vector.NewArena(t.account)}, err
}

// each passes the batch to use, in as many pieces as its computed keys need.
// During that call, the other methods take their rows from the piece.
func (l *loader) each(b *vector.Batch, use vector.Emit) error {
	return l.computed.Each(l.arena, b, func(piece *vector.Batch, computed []*vector.Vector) error {
		if err := l.prepare(piece, computed); err != nil {
			return err
		}
		return use(piece)
	})
}

// run is each for all batches of a source.
func (l *loader) run(ctx context.Context, s source, use vector.Emit) error {
	return s.run(ctx, func(b *vector.Batch) error { return l.each(b, use) })
}

func (l *loader) prepare(b *vector.Batch, computed []*vector.Vector) (err error) {
	l.vectors, l.rows, l.lengths = l.vectors[:0], b.Len, nil
	for i := range l.table.columns {
		var v *vector.Vector
		if i >= len(b.Columns) {
			v = computed[i-len(b.Columns)]
		} else if !l.table.columns[i].left {
			if v, err = b.Columns[i].Load(); err != nil {
				return err
			}
		}
		if v != nil {
			v = vector.Flatten(l.arena, v)
		}
		if l.vectors = append(l.vectors, v); l.table.ownsText(i) {
			l.lengths = addTextLengths(l.arena, l.lengths, v)
		}
	}
	return nil
}

// addTextLengths adds the lengths of v's strings, if it has any, to lengths, where nil is all zeros.
func addTextLengths(a *vector.Arena, lengths []int, v *vector.Vector) []int {
	if v.Type.Layout() != types.BytesLayout {
		return lengths
	}
	if lengths == nil {
		lengths = vector.Zeroed[int](a, v.Len)
	}
	for i, text := range vector.Values[string](vector.Flatten(a, v)) {
		lengths[i] += len(text)
	}
	return lengths
}

// fitting returns the end of the rows, from the given one on, that the table can take without
// passing limit bytes. An empty table takes at least one row.
func (l *loader) fitting(from int, limit int64) int {
	t := l.table
	room, rowBytes := limit-t.bytes(), t.rowBytes
	end := from + int(min(int64(l.rows-from), max(room, 0)/rowBytes, int64(maxTableRows-t.rows)))
	if l.lengths != nil {
		for i := from; i < end; i++ {
			if room -= rowBytes + int64(l.lengths[i]); room < 0 {
				end = i
			}
		}
	}
	if t.rows == 0 {
		return max(end, from+1)
	}
	return end
}

// append adds the rows [from, to) to the end of the table.
func (l *loader) append(from, to int) error {
	before := l.table.rows
	if err := l.table.resize(before + to - from); err != nil {
		return err
	}
	return l.put(before+1, from, to)
}

// put copies the rows [from, to) into the table from its row at on.
func (l *loader) put(at, from, to int) error {
	t := l.table
	total, longest := 0, 0
	if l.lengths != nil {
		for _, n := range l.lengths[from:to] {
			total, longest = total+n, max(longest, n)
		}
	}
	text, err := l.text.Bytes(total)
	if err != nil {
		return err
	}
	for i, v := range l.vectors {
		c := &t.columns[i]
		if c.left {
			continue
		}
		if t.ownsText(i) {
			stored := vector.Over(c.typ, t.rows+1, c.data, nil)
			text = copyText(vector.Values[string](stored)[at:], vector.Values[string](v)[from:to], text)
		} else {
			width := c.typ.Layout().Width()
			copy(c.data[at*width:], v.Bytes()[from*width:to*width])
		}
		if c.nullable && v.Nulls == nil {
			clear(c.nulls[at : at+to-from])
		} else if c.nullable {
			copy(c.nulls[at:], v.Nulls[from:to])
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.textBytes, t.longestText = t.textBytes+int64(total), max(t.longestText, longest)
	for i, v := range l.vectors {
		t.columns[i].hasNulls = t.columns[i].hasNulls || v != nil && v.Nulls != nil && vector.NilIfNone(v.Nulls[from:to]) != nil
	}
	return nil
}

// copyText sets out to copies of the values that lie in room, and returns the rest of room.
func copyText(out, values []string, room []byte) []byte {
	for i, value := range values {
		if out[i] = ""; value != "" {
			out[i], room = vector.AsString(room[:copy(room, value)]), room[len(value):]
		}
	}
	return room
}

// empty drops the table's rows and their text.
func (l *loader) empty() error {
	l.table.empty()
	return l.text.Reset()
}
