package join

import (
	"context"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A loader copies batches into a build table, for one goroutine.
type loader struct {
	table    *buildTable
	computed *exec.Evaluators
	arena    *vector.Arena // lasts for a batch
	text     *vector.Arena // holds the text of the rows that it has copied

	// Of the current batch:
	vectors []*vector.Vector // flat, for each column of the table; nil for one that stays in the store
	rows    int
	lengths []int // the text to copy for each row; nil if the table copies none
}

func newLoader(r exec.Resources, t *buildTable, side *Side) (*loader, error) {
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

// prepare makes b, with its computed keys, the current batch.
func (l *loader) prepare(b *vector.Batch, computed []*vector.Vector) (err error) {
	l.vectors = l.vectors[:0]
	l.rows = b.Len
	l.lengths = nil
	for i := range l.table.columns {
		if l.table.columns[i].inStore {
			l.vectors = append(l.vectors, nil)
			continue
		}
		var v *vector.Vector
		if i < len(b.Columns) {
			v, err = b.Columns[i].Load()
			if err != nil {
				return err
			}
		} else {
			v = computed[i-len(b.Columns)]
		}
		v = vector.Flatten(l.arena, v)
		l.vectors = append(l.vectors, v)
		if l.table.ownsText(i) {
			l.lengths = addTextLengths(l.arena, l.lengths, v)
		}
	}
	return nil
}

// addTextLengths adds the lengths of v's strings, if it has any, to lengths, where nil is all zeros.
func addTextLengths(a *vector.Arena, lengths []int, v *vector.Vector) []int {
	if !v.Type.IsVariableWidth() {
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

// fitting returns the end of the batch's rows, from the given one on, that the table can take without
// passing limit bytes. An empty table takes at least one row, so that a join always makes progress.
func (l *loader) fitting(from int, limit int64) int {
	t := l.table
	room := limit - t.bytes()
	rowBytes := t.rowBytes
	count := min(int64(l.rows-from), max(room, 0)/rowBytes, int64(maxTableRows-t.rows))
	end := from + int(count)
	if l.lengths != nil {
		for i := from; i < end; i++ {
			room -= rowBytes + int64(l.lengths[i])
			if room < 0 {
				end = i
				break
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

// put copies the batch's rows [from, to) into the table, from build row at on.
// Loaders can do so in parallel, each to rows of its own.
func (l *loader) put(at, from, to int) error {
	t := l.table
	textBytes, longest := l.measureText(from, to)
	text, err := l.text.Bytes(textBytes)
	if err != nil {
		return err
	}
	for i, v := range l.vectors {
		c := &t.columns[i]
		if c.inStore {
			continue
		}
		if t.ownsText(i) {
			stored := vector.Over(c.typ, t.rows+1, c.data, nil)
			text = copyText(vector.Values[string](stored)[at:], vector.Values[string](v)[from:to], text)
		} else {
			width := c.typ.Layout().Width()
			copy(c.data[at*width:], v.Bytes()[from*width:to*width])
		}
		if !c.nullable {
			continue
		}
		if v.Nulls == nil {
			clear(c.nulls[at : at+to-from])
		} else {
			copy(c.nulls[at:], v.Nulls[from:to])
		}
	}
	l.updateStatistics(from, to, textBytes, longest)
	return nil
}

// measureText returns the text in the batch's rows [from, to), and the most in one of them.
func (l *loader) measureText(from, to int) (total, longest int) {
	if l.lengths == nil {
		return 0, 0
	}
	for _, length := range l.lengths[from:to] {
		total += length
		longest = max(longest, length)
	}
	return total, longest
}

// updateStatistics tells the table of the text and the NULLs in the batch's rows [from, to).
func (l *loader) updateStatistics(from, to, textBytes, longest int) {
	t := l.table
	t.mu.Lock()
	defer t.mu.Unlock()
	t.textBytes += int64(textBytes)
	t.longestText = max(t.longestText, longest)
	for i, v := range l.vectors {
		c := &t.columns[i]
		if !c.hasNulls && v != nil && v.Nulls != nil {
			c.hasNulls = vector.NilIfNone(v.Nulls[from:to]) != nil
		}
	}
}

// copyText copies the values into room, sets out to the copies, and returns the rest of room.
func copyText(out, values []string, room []byte) []byte {
	out = out[:len(values)]
	for i, value := range values {
		if value == "" {
			out[i] = "" // A pointer into room could be one past its block.
			continue
		}
		n := copy(room, value)
		out[i] = vector.AsString(room[:n])
		room = room[len(value):]
	}
	return room
}

// reset drops the table's rows and their text.
func (l *loader) reset() error {
	l.table.reset()
	return l.text.Reset()
}
