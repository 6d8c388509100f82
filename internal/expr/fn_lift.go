package expr

import (
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// This file is what the fn_ families share.

var (
	stringParam = param{types.String}
	binaryParam = param{types.Binary}
	textParam   = param{types.String, types.Binary}
	intParam    = param{types.Int}
	longParam   = param{types.Long}
	doubleParam = param{types.Double}
)

// operandOr reads an optional argument.
func operandOr[T any](f *frame, index int, fallback T) operand[T] {
	if index < len(f.args) {
		return operandOf[T](f.args[index])
	}
	return operand[T]{values: []T{fallback}}
}

// stateful returns the maker of a kernel that has state of its own, and needs nothing from the call.
func stateful(newKernel func() kernel) maker {
	return func(*Expr, Env) (kernel, error) { return newKernel(), nil }
}

// A prepared remembers what was made of the last value of an argument, such as a pattern, which is nearly always constant.
type prepared[T any] struct {
	prepare func(text string) (T, error)

	known bool
	text  string
	value T
	err   error
}

func (p *prepared[T]) of(text string) (T, error) {
	if !p.known || text != p.text {
		p.known, p.text = true, strings.Clone(text)
		p.value, p.err = p.prepare(p.text)
	}
	return p.value, p.err
}

// liftPrepared is lift2 for a function of a value and of what prepare makes of the text at an index, 0 or 1.
func liftPrepared[A, R vector.Element, T any](index int, prepare func(string) (T, error), fn func(A, T) (R, error)) maker {
	return stateful(func() kernel {
		last := prepared[T]{prepare: prepare}
		return func(f *frame) (*vector.Vector, error) {
			x, text := operandOf[A](f.args[1-index]), operandOf[string](f.args[index])
			return eachRow(f, func(row int) (result R, err error) {
				value, err := last.of(text.at(row))
				if err != nil {
					return result, err
				}
				return fn(x.at(row), value)
			})
		}
	})
}

// chargingPatterns returns a kernel that first charges for what will be made of a long pattern at an index,
// which has a piece for each % or _.
func chargingPatterns(index int, k kernel) kernel {
	const bytesPerPiece = 256
	return func(f *frame) (*vector.Vector, error) {
		most := 0
		for _, pattern := range operandOf[string](f.args[index]).values {
			if len(pattern) > maxKeptScratch {
				pieces := strings.Count(pattern, "%") + strings.Count(pattern, "_")
				most = max(most, pieces*bytesPerPiece+2*len(pattern))
			}
		}
		if err := f.arena.Charge(most); err != nil {
			return nil, err
		}
		return k(f)
	}
}

// checksConstant is the precheck of a function whose second argument is a time zone or a datetime pattern.
// Spark prepares a constant one before it looks at the first argument, unless it can fold the whole call.
func checksConstant[T any](prepare func(string) (T, error)) func(*Expr, Env) error {
	return func(e *Expr, env Env) error {
		if e.Args[0].IsConstant() || !e.Args[1].IsConstant() {
			return nil
		}
		text, err := Constant(e.Args[1], env)
		if err == nil && !text.Null {
			_, err = prepare(text.Str)
		}
		return err
	}
}

// failsUnlessPrepared is the fails of a function that can fail only in preparing the text at an index.
func failsUnlessPrepared[T any](index int, prepare func(string) (T, error)) func(*Expr) bool {
	return func(e *Expr) bool {
		if index >= len(e.Args) {
			return false
		}
		_, err := prepare(e.Args[index].Value.Str)
		return e.Args[index].Op != OpLiteral || err != nil
	}
}

// grow returns dst with room for n more bytes. Text that outgrows the scratch buffer is charged to the budget.
func (f *frame) grow(dst []byte, n int) ([]byte, error) {
	if len(dst)+n <= max(cap(dst), maxKeptScratch) {
		return dst, nil
	}
	room, err := f.textRoom(int64(max(len(dst)+n, min(2*len(dst), maxTextBytes))))
	return append(room, dst...), err
}

// maxTextBytes is the size of the longest string or binary value that Spark can hold.
const maxTextBytes = 1<<31 - 1

// textRoom returns an empty buffer in the arena that holds size bytes.
func (f *frame) textRoom(size int64) ([]byte, error) {
	if size > maxTextBytes {
		return nil, sqlerr.ValueTooLarge.New("the result would take %d bytes, and a value can have at most %d", size, maxTextBytes)
	}
	room, err := f.arena.Bytes(int(size))
	return room[:0], err
}

// join returns the parts as one text in the arena.
func (f *frame) join(separator string, parts ...string) (string, error) {
	size := int64(len(separator)) * int64(max(len(parts)-1, 0))
	for _, part := range parts {
		size += int64(len(part))
	}
	out, err := f.textRoom(size)
	if err != nil {
		return "", err
	}
	for i, part := range parts {
		if i > 0 && separator != "" {
			out = append(out, separator...)
		}
		out = append(out, part...)
	}
	return vector.AsString(out), nil
}

// eachExpanded is text1 for a function whose text is at most factor times as long as its argument, and a few bytes more.
func eachExpanded(factor int, fn func(dst []byte, s string) ([]byte, error)) maker {
	const slack = 8
	return fixed(func(f *frame) (*vector.Vector, error) {
		s := operandOf[string](f.args[0])
		return eachText(f, func(dst []byte, row int) ([]byte, error) {
			dst, err := f.grow(dst, factor*len(s.at(row))+slack)
			if err != nil {
				return nil, err
			}
			return fn(dst, s.at(row))
		})
	})
}

// constantArgument returns the value of an argument that must not depend on the row.
func constantArgument(name string, args []*Expr, index int) (types.Value, error) {
	if !args[index].IsConstant() {
		return types.Value{}, sqlerr.DatatypeMismatchNonFoldableInput.New(
			"argument %d of `%s` must be a constant", index+1, name).At(args[index].Span)
	}
	return Constant(args[index], Env{})
}

func intLiteral(n int) *Expr { return Literal(types.Of(types.Int), types.Value{Int: int64(n)}) }

// resultType is the resolve of a function whose type is fixed, and has parameters.
func resultType(t types.Type) func([]*Expr) (types.Type, error) {
	return func([]*Expr) (types.Type, error) { return t, nil }
}

// try returns the variant of f that gives NULL where f fails.
func (f function) try(name string) function {
	f.doc = name + " is " + f.name + ", with NULL in place of an error."
	f.name, f.aliases, f.lenient = name, nil, true
	return f
}
