package stringfn

import (
	"strings"
	"unicode/utf8"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/define"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// stringSearchFunctions look for one string in another, or compare two.
func stringSearchFunctions() []expr.Function {
	test := func(name, doc string, fn func(s, part string) bool) expr.Function {
		return expr.Function{
			Name:   name,
			Doc:    doc,
			Params: []expr.Param{expr.TextParam, expr.TextParam},
			Result: types.Boolean,
			Kernel: expr.Total2(fn),
		}
	}
	return []expr.Function{
		test("contains", "contains(s, part) is whether part is in s.", strings.Contains),
		test("startswith", "startswith(s, prefix) is whether s starts with prefix.", strings.HasPrefix),
		test("endswith", "endswith(s, suffix) is whether s ends with suffix.", strings.HasSuffix),
		{
			Name:   "instr",
			Doc:    "instr(s, part) is the position of the first part in s, counting from 1, or 0.",
			Params: []expr.Param{expr.StringParam, expr.StringParam},
			Result: types.Int,
			Kernel: expr.Total2(func(s, part string) int32 { return positionOf(part, s, 1) }),
		},
		{
			Name:     "locate",
			Title:    expr.Title{Defaults: map[int]string{3: "1"}},
			Aliases:  []string{"position"},
			Doc:      "locate(part, s[, start]) is the position of the first part in s from start, or 0.",
			Params:   []expr.Param{expr.StringParam, expr.StringParam, expr.IntParam},
			Optional: 1,
			Result:   types.Int,
			Expand: func(b expr.Builder, args []*expr.Expr) (*expr.Expr, error) {
				if len(args) == 3 {
					return nil, nil
				}
				return b.ANSI().Call("instr", args[1], args[0])
			},
			Nullable: func(args []*expr.Expr) bool { return expr.AnyNullable(args[:2]) },
			Kernel:   expr.FixedKernel(locateKernel),
		},
		{
			Name:   "find_in_set",
			Doc:    "find_in_set(s, list) is the position of s in a list with commas, counting from 1, or 0.",
			Params: []expr.Param{expr.StringParam, expr.StringParam},
			Result: types.Int,
			Kernel: expr.Total2(findInSet),
		},
		{
			Name: "levenshtein",
			Doc: "levenshtein(a, b[, limit]) is the edit distance of two strings, " +
				"or -1 if that is over the limit.",
			Params:   []expr.Param{expr.StringParam, expr.StringParam, expr.IntParam},
			Optional: 1,
			Result:   types.Int,
			Kernel:   expr.FixedKernel(levenshteinKernel),
			Fails:    expr.MayFail,
		},
		{
			Name:   "soundex",
			Doc:    "soundex(s) is the Soundex code of s, or s if it starts with no ASCII letter.",
			Params: []expr.Param{expr.StringParam},
			Result: types.String,
			Kernel: define.Expanding(1, appendSoundex),
		},
		{
			Name:   "ascii",
			Doc:    "ascii(s) is the code point of the first character of s, or 0.",
			Params: []expr.Param{expr.StringParam},
			Result: types.Int,
			Kernel: expr.Total1(func(s string) int32 {
				c, size := utf8.DecodeRuneInString(s)
				return c * int32(min(size, 1))
			}),
		},
	}
}

func positionOf(part, s string, start int32) int32 {
	if start < 1 {
		return 0
	}
	if part == "" {
		return 1
	}
	s = s[characters.skip(s, int(start)-1):]
	at := strings.Index(s, part)
	if at < 0 {
		return 0
	}
	return start + int32(characters.count(s[:at]))
}

// locateKernel gives 0 for a NULL start, whatever the other arguments are.
func locateKernel(f *kernel.Frame) (*vector.Vector, error) {
	part := kernel.OperandOf[string](f.Args[0])
	s := kernel.OperandOf[string](f.Args[1])
	start := kernel.OperandOf[int32](f.Args[2])
	return kernel.EachRow(f, func(row int) (int32, error) {
		switch {
		case f.Args[2].IsNull(row):
			return 0, nil
		case f.Args[0].IsNull(row) || f.Args[1].IsNull(row):
			return 0, kernel.ErrNull
		}
		return positionOf(part.At(row), s.At(row), start.At(row)), nil
	})
}

func findInSet(s, list string) int32 {
	var position int32
	for item := range strings.SplitSeq(list, ",") {
		position++
		if item == s {
			return position
		}
	}
	return 0
}

// maxEditCells bounds the work on one row, which cannot be interrupted, to about a second.
const maxEditCells = 1 << 29

func levenshteinKernel(f *kernel.Frame) (*vector.Vector, error) {
	a := kernel.OperandOf[string](f.Args[0])
	b := kernel.OperandOf[string](f.Args[1])
	limit := kernel.OperandOr[int32](f, 2, kernel.MaxTextBytes)
	var costs []int32
	return kernel.EachRow(f, func(row int) (int32, error) {
		long := a.At(row)
		short := b.At(row)
		if len(long) < len(short) {
			long, short = short, long
		}
		if len(long)*len(short) > maxEditCells {
			return 0, sqlerr.Unsupported("`levenshtein` on strings of %d and %d bytes", len(long), len(short))
		}
		if len(costs) < len(short) {
			costs = vector.Alloc[int32](f.Arena, 2*len(short))
		}
		if distance := editDistance(long, short, costs); distance <= limit.At(row) {
			return distance, nil
		}
		return -1, nil
	})
}

// editDistance keeps in costs the distance from what it has read of a to each prefix of b.
func editDistance(a, b string, costs []int32) int32 {
	distance := int32(characters.count(b))
	for i := range distance {
		costs[i] = i + 1
	}
	var read int32
	for _, x := range a {
		diagonal := read
		i := 0
		read++
		distance = read
		for _, y := range b {
			distance = min(distance+1, costs[i]+1, diagonal+int32(vector.Bit(x != y)))
			diagonal = costs[i]
			costs[i] = distance
			i++
		}
	}
	return distance
}

func appendSoundex(dst []byte, s string) ([]byte, error) {
	// A vowel, 0, separates equal codes. H and W do not.
	const codes = "0123012-02245501262301-202"
	codeOf := func(c byte) (code byte, isLetter bool) {
		if i := (c | 0x20) - 'a'; i < 26 {
			return codes[i], true
		}
		return '0', false
	}
	if s == "" {
		return dst, nil
	}
	last, isLetter := codeOf(s[0])
	if !isLetter {
		return append(dst, s...), nil
	}
	dst = append(dst, s[0]&^0x20)
	for i := 1; i < len(s) && len(dst) < 4; i++ {
		if code, _ := codeOf(s[i]); code != '-' {
			if code != '0' && code != last {
				dst = append(dst, code)
			}
			last = code
		}
	}
	return append(dst, "000"...)[:4], nil
}
