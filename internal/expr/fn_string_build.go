package expr

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// stringBuildingFunctions make new text. Those whose text can be much longer than their arguments size it first.
func stringBuildingFunctions(d Dialect) []function {
	return []function{
		function{
			name: "concat", doc: "concat(s, ...) is the strings, binary values or arrays, one after another.",
			params: []param{{types.String, types.Binary, types.Array}}, optional: 1, variadic: true, resolve: unifyText, kernel: fixed(concatKernel),
		}.orOnArrays(func(args []*Expr) (types.Type, error) { return d.unify("concat", args) }, fixed(concatArrays)),
		{
			name: "concat_ws", doc: "concat_ws(separator, s, ...) is the strings that are not NULL, also those in arrays, with the separator between them.",
			params: []param{stringParam, {types.String, types.Array}}, optional: 1, variadic: true,
			resolve: d.resolveJoin("concat_ws"), nullable: firstIsNullable, kernel: onParts(joinStringsAndArrays),
		},
		{
			name: "elt", doc: "elt(n, s, ...) is the nth of the strings.", params: []param{intParam, textParam}, variadic: true,
			resolve:  func(args []*Expr) (types.Type, error) { return unifyText(args[1:]) },
			nullable: func([]*Expr) bool { return true }, fails: mayFail, kernel: fixed(eltKernel), legacy: givesNull,
		},
		padFunction("lpad", "lpad(s, length[, pad]) is s cut, or padded on the left, to the length.", true),
		padFunction("rpad", "rpad(s, length[, pad]) is s cut, or padded on the right, to the length.", false),
		{
			name: "repeat", doc: "repeat(s, n) is s n times.",
			params: []param{stringParam, intParam}, result: types.String, fails: mayFail, kernel: fixed(repeatKernel),
		},
		{
			name: "space", doc: "space(n) is n spaces.", params: []param{intParam},
			expand: func(args []*Expr) (*Expr, error) { return Call("repeat", stringLiteral(" "), args[0]) },
		},
		{
			name: "replace", doc: "replace(s, old[, new]) is s with each old replaced, or removed.",
			params: []param{stringParam, stringParam, stringParam}, optional: 1, result: types.String, kernel: fixed(replaceKernel),
		},
		{
			name: "overlay", doc: "overlay(s, new, start[, length]) is s with new in place of the part from start.",
			params: []param{textParam, textParam, intParam, intParam}, optional: 1,
			resolve: func(args []*Expr) (types.Type, error) { return unifyText(args[:2]) }, kernel: byUnit(overlayKernel),
		},
		{
			name: "translate", doc: "translate(s, from, to) replaces each character of from by the one at its place in to, or by nothing.",
			params: []param{stringParam, stringParam, stringParam}, result: types.String, kernel: stateful(newTranslateKernel),
		},
		{
			name: "mask", doc: "mask(s[, upper[, lower[, digit[, other]]]]) hides each class of characters, by default as X, x and n. NULL keeps a class.",
			params: slices.Repeat([]param{stringParam.uncast()}, 5), optional: 4, resolve: resolveMask,
			nullable: func([]*Expr) bool { return true }, kernel: maskKernel,
		},
		function{
			name: "reverse", doc: "reverse(s) is the characters of a string, or the elements of an array, from the last.",
			params: []param{{types.String, types.Array}}, result: types.String, kernel: eachExpanded(1, appendReversed),
		}.orOnArrays(typeOfFirst, rearranging(reverseParts)),
		{
			name: "chr", aliases: []string{"char"}, doc: "chr(n) is the character whose code is n modulo 256.",
			params: []param{longParam}, result: types.String,
			kernel: text1(func(dst []byte, n int64) ([]byte, error) {
				if n < 0 {
					return dst, nil
				}
				return utf8.AppendRune(dst, rune(n&0xff)), nil
			}),
		},
	}
}

// unifyText casts the arguments to STRING, unless all are BINARY.
func unifyText(args []*Expr) (types.Type, error) {
	if len(args) > 0 && !slices.ContainsFunc(args, func(e *Expr) bool { return e.Type.Kind != types.Binary }) {
		return types.Of(types.Binary), nil
	}
	for i, arg := range args {
		args[i] = Coerce(arg, types.Of(types.String))
	}
	return types.Of(types.String), nil
}

func textOperands(args []*vector.Vector) []operand[string] {
	operands := make([]operand[string], len(args))
	for i, arg := range args {
		operands[i] = operandOf[string](arg)
	}
	return operands
}

func concatKernel(f *frame) (*vector.Vector, error) {
	args, parts := textOperands(f.args), f.arena.Strings(len(f.args))
	return eachRow(f, func(row int) (string, error) {
		for i, arg := range args {
			parts[i] = arg.at(row)
		}
		return f.join("", parts...)
	})
}

func eltKernel(f *frame) (*vector.Vector, error) {
	f.nulls = f.args[0].Nulls
	index, choices := operandOf[int32](f.args[0]), textOperands(f.args[1:])
	return eachRow(f, func(row int) (string, error) {
		n := int(index.at(row))
		if n < 1 || n > len(choices) {
			return "", sqlerr.InvalidArrayIndex.New("`elt` has no choice %d, only 1 to %d", n, len(choices))
		}
		if f.args[n].IsNull(row) {
			return "", errNull
		}
		return choices[n-1].at(row), nil
	})
}

func padFunction(name, doc string, left bool) function {
	return function{
		name: name, doc: doc, params: []param{textParam, intParam, textParam}, optional: 1,
		resolve: func(args []*Expr) (types.Type, error) {
			if len(args) == 3 && !args[0].Type.Equal(args[2].Type) {
				args[0], args[2] = Coerce(args[0], types.Of(types.String)), Coerce(args[2], types.Of(types.String))
			}
			return args[0].Type, nil
		},
		kernel: byUnit(func(u textUnit) maker { return fixed(padKernel(u, left)) }),
	}
}

func padKernel(u textUnit, left bool) kernel {
	blank := " "
	if u == octets {
		blank = "\x00"
	}
	return func(f *frame) (*vector.Vector, error) {
		texts, lengths, pads := operandOf[string](f.args[0]), operandOf[int32](f.args[1]), operandOr(f, 2, blank)
		return eachRow(f, func(row int) (string, error) {
			s, length, pad := texts.at(row), int(lengths.at(row)), pads.at(row)
			missing, width := length-u.count(s), u.count(pad)
			if missing <= 0 || width == 0 {
				return s[:u.skip(s, length)], nil
			}
			size := missing/width*len(pad) + u.skip(pad, missing%width)
			out, err := f.textRoom(int64(size + len(s)))
			switch {
			case err != nil:
				return "", err
			case left:
				return vector.AsString(append(appendCycle(out, pad, size), s...)), nil
			}
			return vector.AsString(appendCycle(append(out, s...), pad, size)), nil
		})
	}
}

// appendCycle appends size bytes of s, over and over, to a buffer that has room for them.
func appendCycle(dst []byte, s string, size int) []byte {
	room := dst[len(dst) : len(dst)+size]
	for filled := copy(room, s); filled < size; {
		filled += copy(room[filled:], room[:filled])
	}
	return dst[:len(dst)+size]
}

func repeatKernel(f *frame) (*vector.Vector, error) {
	s, times := operandOf[string](f.args[0]), operandOf[int32](f.args[1])
	return eachRow(f, func(row int) (string, error) {
		size := int64(len(s.at(row))) * int64(max(times.at(row), 0))
		out, err := f.textRoom(size)
		if err != nil {
			return "", err
		}
		return vector.AsString(appendCycle(out, s.at(row), int(size))), nil
	})
}

func replaceKernel(f *frame) (*vector.Vector, error) {
	texts, olds, replacements := operandOf[string](f.args[0]), operandOf[string](f.args[1]), operandOr(f, 2, "")
	return eachRow(f, func(row int) (string, error) {
		s, old, replacement := texts.at(row), olds.at(row), replacements.at(row)
		count := strings.Count(s, old)
		if old == "" || count == 0 {
			return s, nil
		}
		out, err := f.textRoom(int64(len(s)) + int64(count)*int64(len(replacement)-len(old)))
		if err != nil {
			return "", err
		}
		for range count {
			var before string
			before, s, _ = strings.Cut(s, old)
			out = append(append(out, before...), replacement...)
		}
		return vector.AsString(append(out, s...)), nil
	})
}

func overlayKernel(u textUnit) maker {
	return fixed(func(f *frame) (*vector.Vector, error) {
		texts, inserts := operandOf[string](f.args[0]), operandOf[string](f.args[1])
		starts, lengths := operandOf[int32](f.args[2]), operandOr[int32](f, 3, -1)
		return eachRow(f, func(row int) (string, error) {
			s, insert, start, length := texts.at(row), inserts.at(row), int(starts.at(row)), int(lengths.at(row))
			if length < 0 {
				length = u.count(insert)
			}
			return f.join("", u.substring(s, 1, start-1), insert, u.substring(s, start+length, maxTextBytes))
		})
	})
}

// eachMapped replaces each character of the first argument, by what the row's mapping returns for it; by nothing, if that is negative.
func eachMapped(f *frame, mapping func(row int) func(rune) rune) (*vector.Vector, error) {
	s := operandOf[string](f.args[0])
	return eachText(f, func(dst []byte, row int) ([]byte, error) {
		dst, err := f.grow(dst, utf8.UTFMax*len(s.at(row)))
		if err != nil {
			return nil, err
		}
		replace := mapping(row)
		for _, c := range s.at(row) {
			if c = replace(c); c >= 0 {
				dst = utf8.AppendRune(dst, c)
			}
		}
		return dst, nil
	})
}

func newTranslateKernel() kernel {
	var lastFrom, lastTo string
	replace := translation("", "")
	return func(f *frame) (*vector.Vector, error) {
		from, to := operandOf[string](f.args[1]), operandOf[string](f.args[2])
		return eachMapped(f, func(row int) func(rune) rune {
			if from.at(row) != lastFrom || to.at(row) != lastTo {
				lastFrom, lastTo = strings.Clone(from.at(row)), strings.Clone(to.at(row))
				replace = translation(lastFrom, lastTo)
			}
			return replace
		})
	}
}

// translation maps each character of from as its first place there says. As in Spark, one mapped to NUL is removed.
func translation(from, to string) func(rune) rune {
	table := map[rune]rune{}
	for _, c := range from {
		replacement, size := utf8.DecodeRuneInString(to)
		if to = to[size:]; size == 0 || replacement == 0 {
			replacement = -1
		}
		if _, seen := table[c]; !seen {
			table[c] = replacement
		}
	}
	var inTable [utf8.RuneSelf]bool
	for c := range table {
		inTable[c%utf8.RuneSelf] = true
	}
	return func(c rune) rune {
		if inTable[c%utf8.RuneSelf] {
			if replacement, ok := table[c]; ok {
				return replacement
			}
		}
		return c
	}
}

func resolveMask(args []*Expr) (types.Type, error) {
	_, err := maskCharacters(args)
	return types.Of(types.String), err
}

// maskCharacters returns what hides capitals, small letters, digits and the rest. Zero keeps a class.
func maskCharacters(args []*Expr) ([4]rune, error) {
	masks := [4]rune{'X', 'x', 'n', 0}
	for i := 1; i < len(args); i++ {
		mask, err := constantArgument("mask", args, i)
		switch {
		case err != nil:
			return masks, err
		case mask.Null:
			masks[i-1] = 0
		case characters.count(mask.Str) != 1:
			return masks, sqlerr.DatatypeMismatchInputSizeNotOne.New("argument %d of `mask` must be one character", i+1)
		default:
			masks[i-1], _ = utf8.DecodeRuneInString(mask.Str)
		}
	}
	return masks, nil
}

func maskKernel(e *Expr, _ Env) (kernel, error) {
	masks, err := maskCharacters(e.Args)
	hide := func(c rune) rune {
		switch {
		case unicode.IsUpper(c):
			return cmp.Or(masks[0], c)
		case unicode.IsLower(c):
			return cmp.Or(masks[1], c)
		case unicode.IsDigit(c):
			return cmp.Or(masks[2], c)
		}
		return cmp.Or(masks[3], c)
	}
	return func(f *frame) (*vector.Vector, error) {
		f.nulls = f.args[0].Nulls
		return eachMapped(f, func(int) func(rune) rune { return hide })
	}, err
}

func appendReversed(dst []byte, s string) ([]byte, error) {
	for s != "" {
		_, size := utf8.DecodeLastRuneInString(s)
		dst, s = append(dst, s[len(s)-size:]...), s[:len(s)-size]
	}
	return dst, nil
}
