package stringfn

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/define"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// eachMapped replaces each character of the first argument, by what the row's mapping returns for it; by nothing, if
// that is negative.
func eachMapped(f *kernel.Frame, mapping func(row int) func(rune) rune) (*vector.Vector, error) {
	s := kernel.OperandOf[string](f.Args[0])
	return kernel.EachText(f, func(dst []byte, row int) ([]byte, error) {
		dst, err := f.Grow(dst, utf8.UTFMax*len(s.At(row)))
		if err != nil {
			return nil, err
		}
		replace := mapping(row)
		for _, c := range s.At(row) {
			c = replace(c)
			if c >= 0 {
				dst = utf8.AppendRune(dst, c)
			}
		}
		return dst, nil
	})
}

func newTranslateKernel() kernel.Func {
	var lastFrom, lastTo string
	replace := translation("", "")
	return func(f *kernel.Frame) (*vector.Vector, error) {
		from := kernel.OperandOf[string](f.Args[1])
		to := kernel.OperandOf[string](f.Args[2])
		return eachMapped(f, func(row int) func(rune) rune {
			if from.At(row) != lastFrom || to.At(row) != lastTo {
				lastFrom = strings.Clone(from.At(row))
				lastTo = strings.Clone(to.At(row))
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
		to = to[size:]
		if size == 0 || replacement == 0 {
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

func resolveMask(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
	_, err := maskCharacters(args)
	return types.Of(types.String), err
}

// maskCharacters returns what hides capitals, small letters, digits and the rest. Zero keeps a class.
func maskCharacters(args []*expr.Expr) ([4]rune, error) {
	masks := [4]rune{'X', 'x', 'n', 0}
	for i := 1; i < len(args); i++ {
		mask, err := define.ConstantArgument("mask", args, i)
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

func maskKernel(e *expr.Expr, _ expr.Env) (kernel.Func, error) {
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
	return func(f *kernel.Frame) (*vector.Vector, error) {
		f.Nulls = f.Args[0].Nulls
		return eachMapped(f, func(int) func(rune) rune { return hide })
	}, err
}
