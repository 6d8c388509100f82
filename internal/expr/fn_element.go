package expr

import (
	"errors"
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// Subscript is the call for a[i] and m[key].
const Subscript = "[]"

var collectionParam = param{types.Array, types.Map}

// elementFunctions returns those that find or count the elements of an array, or the entries of a map.
func elementFunctions(d Dialect) []function {
	onArray := func(e *Expr) bool { return e.Args[0].Type.Kind == types.Array }
	return []function{
		{
			name: Subscript, params: []param{collectionParam, anyParam}, resolve: d.resolveSubscript, addsNulls: true,
			fails: onArray, legacy: givesNull, kernel: onParts(lookUp(fromZero)),
		},
		{
			name: "get", doc: "get(array, i) is the element at an index from 0, or NULL. array[i] fails instead.",
			params: []param{arrayParam, intParam}, resolve: typeOfElement, lenient: true, kernel: onParts(lookUp(fromZero)),
		},
		{
			name: "element_at", doc: "element_at(array, i) is the element at an index from 1, or from -1 at the end. element_at(map, key) is map[key].",
			params: []param{collectionParam, anyParam}, resolve: d.resolveElementAt,
			addsNullsIf: func(args []*Expr) bool { return args[0].Type.Kind != types.Array || args[0].Type.Fields[0].Nullable },
			fails:       onArray, kernel: onParts(lookUp(fromOne)),
			legacy: func(f *function) { f.kernel, f.addsNulls = onParts(lookUp(fromOneOrNull)), true },
		},
		{
			name: "try_element_at", doc: "try_element_at is element_at, with NULL for an index past either end.",
			params: []param{collectionParam, anyParam}, resolve: d.resolveElementAt, addsNulls: true,
			fails: onArray, kernel: onParts(lookUp(fromOneOrNull)),
		},
		{
			name: "size", aliases: []string{"cardinality"}, doc: "size(c) is the number of elements of an array, or entries of a map.",
			params: []param{{types.Array, types.Map, types.Null}}, result: types.Int, kernel: fixed(sizeKernel),
			legacy: func(f *function) { f.nullable = neverNull },
		},
		{
			name: "array_size", doc: "array_size(array) is the number of elements.",
			params: []param{{types.Array, types.Null}}, result: types.Int, kernel: fixed(sizeKernel),
		},
		{
			name: "array_contains", doc: "array_contains(array, x) is whether an element equals x; NULL if none does and one is NULL.",
			params: []param{arrayParam, anyParam}, resolve: d.resolveContains("array_contains", WithoutStrings),
			addsNullsIf: func(args []*Expr) bool { return element(args[0]).Nullable }, kernel: onParts(containsKernel),
		},
		{
			name: "map_contains_key", doc: "map_contains_key(map, key) is whether the map has the key.",
			params: []param{mapParam, anyParam}, resolve: d.resolveContains("map_contains_key", tightly), kernel: onParts(containsKernel),
		},
		{
			name: "array_position", doc: "array_position(array, x) is the index from 1 of the first element that equals x, or 0.",
			params: []param{arrayParam, anyParam}, kernel: onParts(positionKernel),
			resolve: func(args []*Expr) (types.Type, error) {
				return types.Of(types.Long), d.matchSought("array_position", tightly, args)
			},
		},
		arrayExtreme("array_max", "array_max(array) is the greatest element that is not NULL.", true),
		arrayExtreme("array_min", "array_min(array) is the least element that is not NULL.", false),
	}
}

func typeOfElement(args []*Expr) (types.Type, error) { return element(args[0]).Type, nil }

// matchSought is matchPart for a value that is compared with the elements or keys.
func (d Dialect) matchSought(name string, w Widening, args []*Expr) error {
	t, err := d.matchPart(name, w, args)
	if err != nil {
		return err
	}
	return RequireOrder("`"+name+"`", t)
}

func (d Dialect) resolveContains(name string, w Widening) func([]*Expr) (types.Type, error) {
	return func(args []*Expr) (types.Type, error) {
		if args[1].Type.Kind == types.Null {
			return types.Type{}, sqlerr.DatatypeMismatchNullType.New("`%s` cannot look for a bare NULL", name)
		}
		return types.Of(types.Boolean), d.matchSought(name, w, args)
	}
}

func (d Dialect) resolveSubscript(args []*Expr) (types.Type, error) {
	key := args[1]
	if args[0].Type.Kind == types.Array {
		if !key.Type.IsIntegral() && key.Type.Kind != types.Null {
			return types.Type{}, sqlerr.DatatypeMismatchUnexpectedInputType.New(
				"the index of an array must be an integer, not %s", key.Type.SQL()).At(key.Span)
		}
		args[1] = Legacy.Coerce(key, types.Of(types.Int)) // Spark drops the high bits.
		return typeOfElement(args)
	}
	wanted := mapKey(args[0]).Type
	cast, ok := d.CoerceArgument(key, wanted.AsNullable())
	if !ok {
		return types.Type{}, sqlerr.DatatypeMismatchUnexpectedInputType.New(
			"the keys of the map are %s, not %s", wanted.SQL(), key.Type.SQL()).At(key.Span)
	}
	args[1] = cast
	return mapValue(args[0]).Type, nil
}

// exactInt makes an INT of the argument at an index, which Spark casts from nothing but a narrower integer.
func exactInt(name string, args []*Expr, index int) error {
	if t := args[index].Type; !t.IsIntegral() || t.Kind == types.Long {
		return wrongArgument(name, index, "INT", args[index])
	}
	args[index] = Coerce(args[index], types.Of(types.Int))
	return nil
}

func (d Dialect) resolveElementAt(args []*Expr) (types.Type, error) {
	if args[0].Type.Kind == types.Map {
		return mapValue(args[0]).Type, d.matchSought("element_at", tightly, args)
	}
	return element(args[0]).Type, exactInt("element_at", args, 1)
}

// An indexing returns the place, from 0, that an index means in an array of a length.
type indexing func(index, length int) (int, error)

func fromZero(index, length int) (int, error) {
	if index < 0 || index >= length {
		return 0, errOutOfRange
	}
	return index, nil
}

func fromOneOrNull(index, length int) (int, error) {
	switch {
	case index == 0:
		return 0, zeroIndex()
	case index > length || -index > length:
		return 0, errNull
	case index < 0:
		return length + index, nil
	}
	return index - 1, nil
}

func fromOne(index, length int) (int, error) {
	if max(index, -index) > length {
		return 0, sqlerr.InvalidArrayIndexInElementAt.New(
			"an array of %d elements has no index %d; use try_element_at to get NULL instead", length, index)
	}
	return fromOneOrNull(index, length)
}

func zeroIndex() error {
	return sqlerr.InvalidIndexOfZero.New("an index cannot be 0: the first element is 1 and the last is -1")
}

// lookUp returns the kernel that takes the value of a key from a map, or an element from an array.
func lookUp(place indexing) kernel {
	return func(f *frame) (*vector.Vector, error) {
		if f.args[0].Type.Kind == types.Map {
			return valueOfKey(f)
		}
		lists, indexes := partsOf(f.args[0]), operandOf[int32](f.args[1])
		return eachPart(f, func(row int) (string, error) {
			parts, index := lists.at(row), int(indexes.at(row))
			at, err := place(index, len(parts))
			if err == nil {
				return parts[at], nil
			}
			if errors.Is(err, errOutOfRange) && !f.lenient {
				err = sqlerr.InvalidArrayIndex.New("an array of %d elements has no index %d; use get to get NULL instead", len(parts), index)
			}
			return "", err
		})
	}
}

// A search looks for the second argument among the elements or keys of the first.
type search struct {
	*partList
	order  ordering
	sought operand[string]
}

func newPartSearch(f *frame) (search, error) {
	sought, err := asParts(f.arena, f.args[1])
	return search{partsOf(f.args[0]), orderingOf(f.args[1].Type), sought}, err
}

// find returns the place among a row's parts of the first that matches, or -1.
func (s search) find(row int) int { return s.order.index(s.at(row), len(s.fields), s.sought.at(row)) }

func valueOfKey(f *frame) (*vector.Vector, error) {
	s, err := newPartSearch(f)
	if err != nil {
		return nil, err
	}
	return eachPart(f, func(row int) (string, error) {
		if at := s.find(row); at >= 0 {
			return s.at(row)[at+1], nil
		}
		return nullPart, nil
	})
}

func containsKernel(f *frame) (*vector.Vector, error) {
	s, err := newPartSearch(f)
	if err != nil {
		return nil, err
	}
	return eachRow(f, func(row int) (bool, error) {
		found := s.find(row) >= 0
		if !found && f.args[0].Type.Kind == types.Array && slices.Contains(s.at(row), nullPart) {
			return false, errNull
		}
		return found, nil
	})
}

func positionKernel(f *frame) (*vector.Vector, error) {
	s, err := newPartSearch(f)
	if err != nil {
		return nil, err
	}
	return eachRow(f, func(row int) (int64, error) { return int64(s.find(row) + 1), nil })
}

// sizeKernel gives -1 for NULL, which shows where the function is not strict.
func sizeKernel(f *frame) (*vector.Vector, error) {
	v, sizes := f.args[0], vector.Fill(output[int32](f), -1)
	if !v.Type.IsNested() {
		return finish(f, sizes)
	}
	last, size := "", 0
	for row, value := range nested.Values(f.arena, v) {
		if value != last {
			last, size = value, nested.Length(&v.Type, value)
		}
		if !v.IsNull(row) {
			sizes[row] = int32(size)
		}
	}
	return finish(f, sizes)
}

func arrayExtreme(name, doc string, greatest bool) function {
	return function{
		name: name, doc: doc, params: []param{arrayParam}, addsNulls: true,
		resolve: func(args []*Expr) (types.Type, error) {
			return element(args[0]).Type, RequireOrder("`"+name+"`", args[0].Type)
		},
		kernel: onParts(func(f *frame) (*vector.Vector, error) {
			lists, order := partsOf(f.args[0]), orderingOf(f.typ)
			return eachPart(f, func(row int) (string, error) {
				best, bestKey := nullPart, nullPart
				for _, part := range lists.at(row) {
					if key := order.key(part); key != nullPart && key != bestKey && (best == nullPart || key > bestKey == greatest) {
						best, bestKey = part, key
					}
				}
				return best, nil
			})
		}),
	}
}
