package regexpfn

import (
	"strings"
	"unicode/utf16"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/define"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/spark/javaregexp"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func regexpFunctions() []expr.Function {
	two := []expr.Param{expr.StringParam, expr.StringParam}
	three := []expr.Param{expr.StringParam, expr.StringParam, expr.IntParam}
	badPattern := define.FailsUnlessPrepared(1, javaregexp.Compile)
	return []expr.Function{
		{
			Name:    "rlike",
			Title:   expr.Title{Names: define.InCapitals("rlike", "regexp", "regexp_like")},
			Aliases: []string{"regexp", "regexp_like"},
			Doc:     "rlike(s, regexp) is whether a part of s matches a Java regular expression.",
			Params:  two,
			Result:  types.Boolean,
			Fails:   badPattern,
			Kernel: searching(func(_ *kernel.Frame, _ int, _ string, re *javaregexp.Regexp) (bool, error) {
				return re.Find()
			}),
		},
		{
			Name:   "regexp_count",
			Doc:    "regexp_count(s, regexp) is the number of matches in s.",
			Params: two,
			Result: types.Int,
			Fails:  badPattern,
			Kernel: searching(countMatches),
		},
		{
			Name:     "regexp_instr",
			Title:    expr.Title{Defaults: map[int]string{3: "0"}},
			Doc:      "regexp_instr(s, regexp) is the position of the first match, counting from 1, or 0.",
			Params:   three,
			Optional: 1,
			Result:   types.Int,
			Fails:    badPattern,
			Kernel:   searching(matchPosition),
		},
		{
			Name:      "regexp_substr",
			Doc:       "regexp_substr(s, regexp) is the first match, or NULL if there is none or it is empty.",
			Params:    two,
			Result:    types.String,
			AddsNulls: true,
			Fails:     badPattern,
			Kernel:    searching(firstMatch),
		},
		{
			Name:  "regexp_extract",
			Title: expr.Title{Defaults: map[int]string{3: "1"}},
			Doc: "regexp_extract(s, regexp[, group]) is a group, by default 1, of the first match, " +
				"or the empty string.",
			Params:   three,
			Optional: 1,
			Result:   types.String,
			Fails:    expr.MayFail,
			Kernel:   searching(extractGroup),
		},
		{
			Name:  "regexp_replace",
			Title: expr.Title{Defaults: map[int]string{4: "1"}},
			Doc: "regexp_replace(s, regexp, new[, start]) replaces each match from start. " +
				"In new, $1 is the first group.",
			Params:   []expr.Param{expr.StringParam, expr.StringParam, expr.StringParam, expr.IntParam},
			Optional: 1,
			Resolve:  resolveRegexpReplace,
			Fails:    expr.MayFail,
			Kernel:   define.Stateful(func() kernel.Func { return newReplacer().run }),
		},
	}
}

// searching lifts a function that is given the second argument's pattern, reset to the text of the first.
func searching[R vector.Element](
	fn func(f *kernel.Frame, row int, s string, re *javaregexp.Regexp) (R, error),
) expr.Maker {
	return define.Stateful(func() kernel.Func {
		patterns := kernel.Prepared[*javaregexp.Regexp]{Prepare: javaregexp.Compile}
		return func(f *kernel.Frame) (*vector.Vector, error) {
			s := kernel.OperandOf[string](f.Args[0])
			pattern := kernel.OperandOf[string](f.Args[1])
			return kernel.EachRow(f, func(row int) (result R, err error) {
				re, err := patterns.Of(pattern.At(row))
				if err != nil {
					return result, err
				}
				re.Reset(s.At(row))
				return fn(f, row, s.At(row), re)
			})
		}
	})
}

func countMatches(_ *kernel.Frame, _ int, _ string, re *javaregexp.Regexp) (int32, error) {
	for count := int32(0); ; count++ {
		if found, err := re.Find(); !found {
			return count, err
		}
	}
}

// matchPosition counts in UTF-16 units, as Spark does.
func matchPosition(_ *kernel.Frame, _ int, s string, re *javaregexp.Regexp) (int32, error) {
	if found, err := re.Find(); !found {
		return 0, err
	}
	start, _ := re.Span()
	position := 1
	for _, c := range s[:start] {
		position += utf16.RuneLen(c)
	}
	return int32(position), nil
}

func firstMatch(_ *kernel.Frame, _ int, _ string, re *javaregexp.Regexp) (string, error) {
	found, err := re.Find()
	if err != nil {
		return "", err
	}
	if !found || re.Group(0) == "" {
		return "", kernel.ErrNull
	}
	return re.Group(0), nil
}

func extractGroup(f *kernel.Frame, row int, _ string, re *javaregexp.Regexp) (string, error) {
	if found, err := re.Find(); !found {
		return "", err
	}
	return chosenGroup(f, row, re)
}

// chosenGroup returns the group of the latest match that the third argument names.
func chosenGroup(f *kernel.Frame, row int, re *javaregexp.Regexp) (string, error) {
	group := 1
	if len(f.Args) == 3 {
		group = int(kernel.OperandOf[int32](f.Args[2]).At(row))
	}
	if group < 0 || group > re.Groups() {
		return "", sqlerr.InvalidParameterValueRegexGroupIndex.New(
			"the pattern has groups 0 to %d, and no group %d", re.Groups(), group)
	}
	return re.Group(group), nil
}

func resolveRegexpReplace(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
	if len(args) == 4 {
		start, err := define.ConstantArgument("regexp_replace", args, 3)
		if err != nil {
			return types.Type{}, err
		}
		if !start.Null && start.Int < 1 {
			return types.Type{}, sqlerr.DatatypeMismatchValueOutOfRange.New(
				"the start of `regexp_replace` counts from 1")
		}
	}
	return types.Of(types.String), nil
}

// A replacer is the state of regexp_replace.
type replacer struct {
	patterns kernel.Prepared[*javaregexp.Regexp]

	// pieces is the replacement, as read for the pattern.
	pattern     *javaregexp.Regexp
	replacement string
	pieces      []javaregexp.Piece
}

func newReplacer() *replacer {
	return &replacer{patterns: kernel.Prepared[*javaregexp.Regexp]{Prepare: javaregexp.Compile}}
}

func (r *replacer) run(f *kernel.Frame) (*vector.Vector, error) {
	texts := kernel.OperandOf[string](f.Args[0])
	patterns := kernel.OperandOf[string](f.Args[1])
	replacements := kernel.OperandOf[string](f.Args[2])
	starts := kernel.OperandOr[int32](f, 3, 1)
	return kernel.EachText(f, func(dst []byte, row int) ([]byte, error) {
		re, err := r.patterns.Of(patterns.At(row))
		if err != nil {
			return nil, err
		}
		s := texts.At(row)
		start := skipUTF16(s, int(starts.At(row))-1)
		dst, err = f.AppendText(dst, s[:start])
		if err != nil || start == len(s) && starts.At(row) > 1 {
			return dst, err
		}
		return r.replaceAll(f, dst, s[start:], re, replacements.At(row))
	})
}

func (r *replacer) replaceAll(
	f *kernel.Frame, dst []byte, s string, re *javaregexp.Regexp, replacement string,
) ([]byte, error) {
	re.Reset(s)
	for copied := 0; ; {
		found, err := re.Find()
		if err != nil {
			return nil, err
		}
		if !found {
			return f.AppendText(dst, s[copied:])
		}
		if err := r.prepare(re, replacement); err != nil { // As in Java, a bad one matters only once there is a match.
			return nil, err
		}
		start, end := re.Span()
		if dst, err = f.AppendText(dst, s[copied:start]); err != nil {
			return nil, err
		}
		for i := range r.pieces {
			text := r.pieces[i].Literal
			if r.pieces[i].Group >= 0 {
				text = re.Group(r.pieces[i].Group)
			}
			if dst, err = f.AppendText(dst, text); err != nil {
				return nil, err
			}
		}
		copied = end
	}
}

func (r *replacer) prepare(re *javaregexp.Regexp, replacement string) (err error) {
	if re != r.pattern || replacement != r.replacement {
		r.pattern = nil
		r.replacement = strings.Clone(replacement)
		if r.pieces, err = re.Replacement(r.pieces[:0], r.replacement); err == nil {
			r.pattern = re
		}
	}
	return err
}

// skipUTF16 returns the size of the first n UTF-16 units of s.
func skipUTF16(s string, n int) int {
	for at, c := range s {
		if n <= 0 {
			return at
		}
		n -= utf16.RuneLen(c)
	}
	return len(s)
}
