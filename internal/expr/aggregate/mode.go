package aggregate

import (
	"encoding/binary"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// voting is mode. An entry is a part and its count. Of equally common values it takes the first in its order.
// As in Spark, -0.0 and 0.0 are counted apart.
type voting struct{}

func (voting) configure(c *Call, u Use) error {
	switch err := c.checkArityBetween(0, 2); {
	case err != nil:
		return err
	case len(c.Args) == 0 || u.Distinct:
		key, err := c.onlyKey(u)
		c.Args = append(c.Args, key)
		return err
	case u.WithinGroup != nil:
		return u.wrongOrder(sqlerr.InvalidWithinGroupExpressionWrongNumOrderings,
			"takes either an argument or WITHIN GROUP")
	case len(c.Args) == 1:
		return nil
	case !c.Args[1].IsConstant():
		return sqlerr.NonFoldableArgument.New("argument 2 of `mode` must be a constant").At(c.Args[1].Span)
	case c.Args[1].Type.Kind != types.Boolean && c.Args[1].Type.Kind != types.Null:
		return sqlerr.UnexpectedInputType.New("argument 2 of `mode` must be BOOLEAN, not %s", c.Args[1].Type.SQL()).
			At(c.Args[1].Span)
	}
	ordered, err := c.takeConstant(1, types.Of(types.Boolean), u.Env)
	if err != nil {
		return err
	}
	if ordered.Null {
		return sqlerr.DatatypeMismatchUnexpectedNull.New("argument 2 of `mode` cannot be NULL")
	}
	if ordered.Int != 0 {
		u.WithinGroup = []expr.SortKey{{Expr: c.Args[0]}}
		_, err = c.onlyKey(u)
	}
	return err
}

func (voting) resolve(c *Call) error {
	c.Result.Type = c.Args[0].Type
	return expr.RequireOrder("`mode`", c.Result.Type)
}

func (voting) states(Call) []types.Field { return listState }

func (voting) accumulator(c Call, q *Quota) Accumulator {
	return &tally{lists: newLists(q), Options: c.Options, result: c.Result.Type}
}

// A tally counts each value. If it is Ranked, rows come with their value's count, and it keeps only the best.
type tally struct {
	*lists
	Options
	result types.Type
}

const countBytes = 8

func addCount(entry []byte, count uint64) {
	binary.LittleEndian.PutUint64(entry, binary.LittleEndian.Uint64(entry)+count)
}

func (t *tally) Update(a *vector.Arena, args []*vector.Vector, rows Rows) {
	v := vector.Flatten(a, args[0])
	counts := weightsOf(a, args)
	for i, group := range rows.without(a, v.Nulls) {
		if group != NoGroup {
			t.bytes = nested.AppendPart(t.bytes[:0], v, i)
			t.add(group, vector.AsString(t.bytes), uint64(counts[i]))
		}
	}
}

func (t *tally) add(group uint32, part string, count uint64) {
	if !t.Ranked {
		addCount(t.find(group, vector.AsBytes(part), countBytes), count)
		return
	}
	s := &t.all[group]
	if size := len(s.data) - countBytes; size < 0 ||
		t.beats(part, count, vector.AsString(s.data[:size]), binary.LittleEndian.Uint64(s.data[size:])) {
		s.data = s.data[:0]
		entry := t.extend(group, len(part)+countBytes)
		binary.LittleEndian.PutUint64(entry[copy(entry, part):], count)
	}
}

func (t *tally) beats(part string, count uint64, best string, bestCount uint64) bool {
	order := strings.Compare(part, best)
	return count > bestCount || count == bestCount && order != 0 && order > 0 == t.descends()
}

func (t *tally) cutEntry(data string) (part string, count uint64, rest string) {
	part, rest = nested.CutPart(&t.result, data)
	return part, binary.LittleEndian.Uint64(vector.AsBytes(rest)), rest[countBytes:]
}

func (t *tally) Merge(a *vector.Arena, states []*vector.Vector, rows Rows) {
	partial := flat[string](a, states[0])
	for i, group := range rows.without(a, nil) {
		for data := partial[i]; data != "" && group != NoGroup; {
			part, count, rest := t.cutEntry(data)
			t.add(group, part, count)
			data = rest
		}
	}
}

func (t *tally) Results(a *vector.Arena, from, to int) (*vector.Vector, error) {
	if t.failure != nil {
		return nil, t.failure
	}
	best := a.Strings(to - from)
	for i, s := range t.all[from:to] {
		for data, most := vector.AsString(s.data), uint64(0); data != ""; {
			part, count, rest := t.cutEntry(data)
			data = rest
			if t.beats(part, count, best[i], most) {
				best[i] = part
				most = count
			}
		}
	}
	return nested.Decode(a, t.result, best)
}
