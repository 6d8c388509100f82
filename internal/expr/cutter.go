package expr

import (
	"cmp"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// MaxPieceText is the most text that an operator's expressions may make, or return, for more than one row.
const MaxPieceText = 4 * vector.BatchBytes

// A Cutter bounds the memory of expressions, whose results can be of any size. It tries many rows at once
// under a limit on the arena's text, and if they pass the limit it tries again with fewer.
//
// Where the cuts fall does not show. Random functions go back to where they were before a second try,
// and the error that is raised is that of the first row that fails.
type Cutter struct {
	task    *Task // may be nil
	maxText int
	maxRows int
	rows    int // in the next piece
}

// NewCutter returns a cutter for expressions that were compiled in env.
func NewCutter(env Env) Cutter { return newCutter(env.Task, MaxPieceText, vector.BatchRows) }

func newCutter(task *Task, maxText, maxRows int) Cutter {
	return Cutter{task: task, maxText: maxText, maxRows: maxRows, rows: maxRows}
}

// OfAtMost returns the cutter with another bound on the rows of a piece.
func (c Cutter) OfAtMost(rows int) Cutter { return newCutter(c.task, c.maxText, rows) }

// Each passes one piece of the batch after another to compute, and then to use. It resets the arena before
// each piece. A call of compute may be thrown away, so it must only evaluate expressions in that arena.
func (c *Cutter) Each(a *vector.Arena, b *vector.Batch, compute, use vector.Emit) error {
	var piece *vector.Batch
	computeRange := func(from, to int) error {
		piece = b.Range(a, from, to)
		return compute(piece)
	}
	return c.EachRange(a, b.Len, computeRange, func(int) error { return use(piece) })
}

// EachRange is Each for the numbers of n rows.
func (c *Cutter) EachRange(a *vector.Arena, n int, compute func(from, to int) error, use func(from int) error) error {
	const shrinkage = 8
	var failure error // Once it is set, pieces are computed only to find the first row that fails.
	for from := 0; from < n; {
		if err := a.Reset(); err != nil {
			return cmp.Or(failure, err)
		}
		rows := min(c.rows, n-from)
		err := c.try(a, from, from+rows, compute)
		if err != nil && !memory.IsExceeded(err) {
			failure = err
		}
		if err != nil && rows == 1 {
			return cmp.Or(failure, err)
		}
		if err != nil {
			c.rows = max(rows/shrinkage, 1)
			continue
		}
		if rows == c.rows && a.TextBytes() < c.maxText/4 {
			c.rows = min(2*rows, c.maxRows)
		}
		if failure == nil {
			if err := use(from); err != nil {
				return err
			}
		}
		from += rows
	}
	return failure
}

// try computes some rows under the limit, and takes back their random draws if that fails.
func (c *Cutter) try(a *vector.Arena, from, to int, compute func(from, to int) error) error {
	if to-from > 1 {
		a.LimitText(c.maxText)
		defer a.LimitText(0)
	}
	before := c.task.save()
	err := compute(from, to)
	if err != nil {
		before.restore()
	}
	return err
}
