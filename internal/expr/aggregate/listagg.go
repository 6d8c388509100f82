package aggregate

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// joining is listagg. Its Args are the text and then the keys of WITHIN GROUP. An entry is
//
//	| length | bytes that order as the keys do | length | text |
type joining struct{}

func (joining) configure(c *Call, u Use) error {
	if err := c.checkArityBetween(1, 2); err != nil {
		return err
	}
	c.Result.Type = types.Of(types.String)
	if c.Args[0].Type.Kind == types.Binary {
		c.Result.Type = c.Args[0].Type
	}
	text, ok := c.Dialect.CoerceArgument(c.Args[0], c.Result.Type)
	if !ok {
		return c.wrongArgument(0, "STRING or BINARY")
	}
	c.Args[0] = text
	if len(c.Args) == 2 {
		if kind := c.Args[1].Type.Kind; kind != types.Null &&
			(kind == types.Binary) != (text.Type.Kind == types.Binary) {
			return c.wrongArgument(1, text.Type.SQL())
		}
		delimiter, err := c.takeConstant(1, text.Type, u.Env)
		c.Options.Delimiter = delimiter.Str
		if err != nil {
			return err
		}
	}
	for _, key := range u.WithinGroup {
		if u.Distinct && !key.Expr.Equal(text) {
			return u.wrongOrder(sqlerr.InvalidWithinGroupExpressionMismatchWithDistinctInput,
				"with DISTINCT can be ordered only by its own argument, as a string")
		}
		c.Args = append(c.Args, key.Expr)
		c.Options.Descending = append(c.Options.Descending, key.Descending)
		c.Options.NullsFirst = append(c.Options.NullsFirst, key.NullsFirst)
	}
	return nil
}

func (joining) resolve(*Call) error { return nil }

func (joining) states(Call) []types.Field { return listState }

func (joining) accumulator(c Call, q *Quota) Accumulator {
	return &joiner{lists: newLists(q), Options: c.Options, result: c.Result.Type}
}

type joiner struct {
	*lists
	Options
	result types.Type
	keys   []*vector.Vector
	key    []byte
}

func (j *joiner) Update(a *vector.Arena, args []*vector.Vector, rows Rows) {
	j.keys = j.keys[:0]
	for _, v := range args[1:] {
		j.keys = append(j.keys, withOneZero(a, v))
	}
	texts := flat[string](a, args[0])
	for i, group := range rows.without(a, args[0].Nulls) {
		if group == NoGroup {
			continue
		}
		j.key = j.appendKey(j.key[:0], i)
		j.bytes = binary.AppendUvarint(append(binary.AppendUvarint(j.bytes[:0], uint64(len(j.key))), j.key...),
			uint64(len(texts[i])))
		entry := j.extend(group, len(j.bytes)+len(texts[i]))
		copy(entry[copy(entry, j.bytes):], texts[i])
	}
}

func (j *joiner) appendKey(key []byte, row int) []byte {
	for k, v := range j.keys {
		if v.IsNull(row) {
			key = append(key, byte(0xff*vector.Bit(!j.NullsFirst[k])))
			continue
		}
		start := len(key)
		key = nested.AppendPart(key, v, row)
		for i := start; j.Descending[k] && i < len(key); i++ {
			key[i] = ^key[i]
		}
	}
	return key
}

// cutField splits bytes that follow their length off the data.
func cutField(data []byte) (field, rest []byte) {
	n, header := binary.Uvarint(data)
	return data[header:][:n], data[header:][n:]
}

func (j *joiner) Results(a *vector.Arena, from, to int) (*vector.Vector, error) {
	texts := a.Strings(to - from)
	nulls := vector.Alloc[bool](a, to-from)
	var entries []uint32
	defer func() { memory.Free(j.quota.Account, entries) }()
	for i, s := range j.all[from:to] {
		nulls[i] = len(s.data) == 0
		if nulls[i] {
			continue
		}
		size, err := j.locate(&entries, s.data)
		if err != nil {
			return nil, err
		}
		joined, err := a.Bytes(size)
		if err != nil {
			return nil, err
		}
		texts[i] = vector.AsString(j.join(joined[:0], s.data, entries))
	}
	return vector.Wrap(a, j.result, texts, vector.NilIfNone(nulls)), j.failure
}

// locate sets entries to where each one starts, in the order of the result, whose size it returns.
func (j *joiner) locate(entries *[]uint32, data []byte) (size int, err error) {
	n := 0
	for rest := data; len(rest) > 0; n++ {
		if *entries, err = memory.Grow(j.quota.Account, (*entries)[:n], n+1); err != nil {
			return 0, err
		}
		(*entries)[n] = uint32(len(data) - len(rest))
		var text []byte
		_, rest = cutField(rest)
		text, rest = cutField(rest)
		size += len(text)
	}
	if len(j.Descending) > 0 {
		slices.SortFunc(*entries, func(x, y uint32) int {
			left, _ := cutField(data[x:])
			right, _ := cutField(data[y:])
			return cmp.Or(bytes.Compare(left, right), cmp.Compare(x, y))
		})
	}
	return size + (n-1)*len(j.Delimiter), nil
}

func (j *joiner) join(out, data []byte, entries []uint32) []byte {
	for i, at := range entries {
		if i > 0 {
			out = append(out, j.Delimiter...)
		}
		_, rest := cutField(data[at:])
		text, _ := cutField(rest)
		out = append(out, text...)
	}
	return out
}
