package expr

import (
	"strings"
	"unicode/utf16"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/spark/javaregexp"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func regexpFunctions() []function {
	two, three := []param{stringParam, stringParam}, []param{stringParam, stringParam, intParam}
	badPattern := failsUnlessPrepared(1, javaregexp.Compile)
	return []function{
		{
			name: "rlike", aliases: []string{"regexp", "regexp_like"}, doc: "rlike(s, regexp) is whether a part of s matches a Java regular expression.",
			params: two, result: types.Boolean, fails: badPattern,
			kernel: searching(func(_ *frame, _ int, _ string, re *javaregexp.Regexp) (bool, error) { return re.Find() }),
		},
		{
			name: "regexp_count", doc: "regexp_count(s, regexp) is the number of matches in s.",
			params: two, result: types.Int, fails: badPattern, kernel: searching(countMatches),
		},
		{
			name: "regexp_instr", doc: "regexp_instr(s, regexp) is the position of the first match, counting from 1, or 0.",
			params: three, optional: 1, result: types.Int, fails: badPattern, kernel: searching(matchPosition),
		},
		{
			name: "regexp_substr", doc: "regexp_substr(s, regexp) is the first match, or NULL if there is none or it is empty.",
			params: two, result: types.String, addsNulls: true, fails: badPattern, kernel: searching(firstMatch),
		},
		{
			name: "regexp_extract", doc: "regexp_extract(s, regexp[, group]) is a group, by default 1, of the first match, or the empty string.",
			params: three, optional: 1, result: types.String, fails: mayFail, kernel: searching(extractGroup),
		},
		{
			name: "regexp_replace", doc: "regexp_replace(s, regexp, new[, start]) replaces each match from start. In new, $1 is the first group.",
			params: []param{stringParam, stringParam, stringParam, intParam}, optional: 1,
			resolve: resolveRegexpReplace, fails: mayFail, kernel: stateful(func() kernel { return newReplacer().run }),
		},
	}
}

// searching lifts a function that is given the second argument's pattern, reset to the text of the first.
func searching[R vector.Element](fn func(f *frame, row int, s string, re *javaregexp.Regexp) (R, error)) maker {
	return stateful(func() kernel {
		patterns := prepared[*javaregexp.Regexp]{prepare: javaregexp.Compile}
		return func(f *frame) (*vector.Vector, error) {
			s, pattern := operandOf[string](f.args[0]), operandOf[string](f.args[1])
			return eachRow(f, func(row int) (result R, err error) {
				re, err := patterns.of(pattern.at(row))
				if err != nil {
					return result, err
				}
				re.Reset(s.at(row))
				return fn(f, row, s.at(row), re)
			})
		}
	})
}

func countMatches(_ *frame, _ int, _ string, re *javaregexp.Regexp) (int32, error) {
	for count := int32(0); ; count++ {
		if found, err := re.Find(); !found {
			return count, err
		}
	}
}

// matchPosition counts in UTF-16 units, as Spark does.
func matchPosition(_ *frame, _ int, s string, re *javaregexp.Regexp) (int32, error) {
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

func firstMatch(_ *frame, _ int, _ string, re *javaregexp.Regexp) (string, error) {
	found, err := re.Find()
	if err == nil && (!found || re.Group(0) == "") {
		err = errNull
	}
	if err != nil {
		return "", err
	}
	return re.Group(0), nil
}

func extractGroup(f *frame, row int, _ string, re *javaregexp.Regexp) (string, error) {
	if found, err := re.Find(); !found {
		return "", err
	}
	return chosenGroup(f, row, re)
}

// chosenGroup returns the group of the latest match that the third argument names.
func chosenGroup(f *frame, row int, re *javaregexp.Regexp) (string, error) {
	group := 1
	if len(f.args) == 3 {
		group = int(operandOf[int32](f.args[2]).at(row))
	}
	if group < 0 || group > re.Groups() {
		return "", sqlerr.InvalidParameterValueRegexGroupIndex.New("the pattern has groups 0 to %d, and no group %d", re.Groups(), group)
	}
	return re.Group(group), nil
}

func resolveRegexpReplace(args []*Expr) (types.Type, error) {
	if len(args) == 4 {
		start, err := constantArgument("regexp_replace", args, 3)
		if err != nil {
			return types.Type{}, err
		}
		if !start.Null && start.Int < 1 {
			return types.Type{}, sqlerr.DatatypeMismatchValueOutOfRange.New("the start of `regexp_replace` counts from 1")
		}
	}
	return types.Of(types.String), nil
}

// A replacer is the state of regexp_replace.
type replacer struct {
	patterns prepared[*javaregexp.Regexp]

	// pieces is the replacement, as read for the pattern.
	pattern     *javaregexp.Regexp
	replacement string
	pieces      []javaregexp.Piece
}

func newReplacer() *replacer {
	return &replacer{patterns: prepared[*javaregexp.Regexp]{prepare: javaregexp.Compile}}
}

func (r *replacer) run(f *frame) (*vector.Vector, error) {
	texts, patterns, replacements := operandOf[string](f.args[0]), operandOf[string](f.args[1]), operandOf[string](f.args[2])
	starts := operandOr[int32](f, 3, 1)
	return eachText(f, func(dst []byte, row int) ([]byte, error) {
		re, err := r.patterns.of(patterns.at(row))
		if err != nil {
			return nil, err
		}
		s := texts.at(row)
		start := skipUTF16(s, int(starts.at(row))-1)
		if dst, err = f.appendText(dst, s[:start]); err != nil || start == len(s) && starts.at(row) > 1 {
			return dst, err
		}
		return r.replaceAll(f, dst, s[start:], re, replacements.at(row))
	})
}

func (r *replacer) replaceAll(f *frame, dst []byte, s string, re *javaregexp.Regexp, replacement string) ([]byte, error) {
	re.Reset(s)
	for copied := 0; ; {
		found, err := re.Find()
		if err != nil {
			return nil, err
		}
		if !found {
			return f.appendText(dst, s[copied:])
		}
		if err := r.prepare(re, replacement); err != nil { // As in Java, a bad one matters only once there is a match.
			return nil, err
		}
		start, end := re.Span()
		dst, err = f.appendText(dst, s[copied:start])
		for i := 0; i < len(r.pieces) && err == nil; i++ {
			text := r.pieces[i].Literal
			if r.pieces[i].Group >= 0 {
				text = re.Group(r.pieces[i].Group)
			}
			dst, err = f.appendText(dst, text)
		}
		if copied = end; err != nil {
			return nil, err
		}
	}
}

func (r *replacer) prepare(re *javaregexp.Regexp, replacement string) (err error) {
	if re != r.pattern || replacement != r.replacement {
		r.pattern, r.replacement = nil, strings.Clone(replacement)
		if r.pieces, err = re.Replacement(r.pieces[:0], r.replacement); err == nil {
			r.pattern = re
		}
	}
	return err
}

// appendText appends to a text whose size is not known beforehand.
func (f *frame) appendText(dst []byte, s string) ([]byte, error) {
	dst, err := f.grow(dst, len(s))
	if err != nil {
		return nil, err
	}
	return append(dst, s...), nil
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
