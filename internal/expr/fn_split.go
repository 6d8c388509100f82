package expr

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/spark/javaregexp"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// splitFunctions returns those between strings and collections of them.
func splitFunctions(d Dialect) []function {
	text := types.Of(types.String)
	return []function{
		{
			name: "split", doc: "split(s, regexp[, limit]) is the pieces of s between matches; at most limit if that is positive.",
			params: []param{stringParam, stringParam, intParam}, optional: 1, resolve: resultType(types.ArrayOf(text, false)),
			fails: failsUnlessPrepared(1, javaregexp.Compile), kernel: stateful(func() kernel { return newSplitter().splitKernel }),
		},
		{
			name: "regexp_extract_all", doc: "regexp_extract_all(s, regexp[, group]) is the array of a group, by default 1, of each match.",
			params: []param{stringParam, stringParam, intParam}, optional: 1, resolve: resultType(types.ArrayOf(text, true)),
			fails: mayFail, kernel: searching(extractAll),
		},
		{
			name:   "str_to_map",
			doc:    "str_to_map(s[, between[, within]]) is the map of the pairs in s. The separators are regexps, by default ',' and ':'.",
			params: slices.Repeat([]param{stringParam.uncast()}, 3), optional: 2,
			resolve: resultType(types.MapOf(text, text, true)),
			fails:   mayFail, kernel: stateful(newPairSplitter),
		},
		{
			name: "array_join", doc: "array_join(array, separator[, null]) is the elements with the separator between them. A NULL is left out or replaced.",
			params: []param{arrayParam, stringParam.uncast(), stringParam.uncast()}, optional: 1,
			resolve: d.resolveJoin("array_join"), kernel: onParts(joinElements),
		},
	}
}

// appendString appends a part to an array or a map that is being made.
func (f *frame) appendString(list []byte, s string) ([]byte, error) {
	list, err := f.grow(list, 2*len(s)+4) // It may be all escapes, and be followed by a NULL and the end.
	if err != nil {
		return nil, err
	}
	return nested.AppendString(append(list, nested.Present), s), nil
}

func extractAll(f *frame, row int, _ string, re *javaregexp.Regexp) (string, error) {
	list := f.scratch[:0]
	for {
		found, err := re.Find()
		if err == nil && !found {
			list = append(list, nested.End)
			f.keepScratch(list)
			return f.arena.Text(list)
		}
		var group string
		if err == nil {
			group, err = chosenGroup(f, row, re)
		}
		if err == nil {
			list, err = f.appendString(list, group)
		}
		if err != nil {
			return "", err
		}
	}
}

// A splitter cuts a text as Java's String.split does when it keeps empty pieces. The empty pattern gives each character.
type splitter struct {
	patterns prepared[*javaregexp.Regexp]
	re       *javaregexp.Regexp // nil for a pattern that is plain text
	pattern  string
	text     string
	from     int // of the next piece; past the text's end after the last
	left     int // how many more pieces there may be, if positive
}

func newSplitter() *splitter {
	return &splitter{patterns: prepared[*javaregexp.Regexp]{prepare: func(pattern string) (*javaregexp.Regexp, error) {
		if !strings.ContainsAny(pattern, `\.^$*+?()[]{}|`) {
			return nil, nil
		}
		return javaregexp.Compile(pattern)
	}}}
}

func (s *splitter) reset(text, pattern string, limit int) (err error) {
	s.text, s.pattern, s.from, s.left = text, pattern, 0, max(limit, 0)
	if s.re, err = s.patterns.of(pattern); s.re != nil && err == nil {
		s.re.Reset(text)
	}
	return err
}

func (s *splitter) more() bool { return s.from <= len(s.text) }

func (s *splitter) next() (piece string, err error) {
	start, end := -1, 0
	if s.left--; s.left != 0 {
		start, end, err = s.separator()
	}
	if start < 0 {
		start, end = len(s.text), len(s.text)+1
	}
	piece, s.from = s.text[s.from:start], end
	return piece, err
}

// separator returns the bytes of the next, or a negative start.
func (s *splitter) separator() (start, end int, err error) {
	for s.re != nil {
		if found, err := s.re.Find(); !found {
			return -1, 0, err
		}
		if start, end = s.re.Span(); end > 0 { // An empty match at the start makes no piece.
			return start, end, nil
		}
	}
	rest := s.text[s.from:]
	start = strings.Index(rest, s.pattern)
	if s.pattern == "" {
		_, start = utf8.DecodeRuneInString(rest)
	}
	if start < 0 || start == len(rest) {
		return -1, 0, nil
	}
	return s.from + start, s.from + start + len(s.pattern), nil
}

// appendPieces appends all that are left, as parts.
func (s *splitter) appendPieces(f *frame, list []byte) ([]byte, error) {
	for s.more() {
		piece, err := s.next()
		if err == nil {
			list, err = f.appendString(list, piece)
		}
		if err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (s *splitter) splitKernel(f *frame) (*vector.Vector, error) {
	texts, patterns, limits := operandOf[string](f.args[0]), operandOf[string](f.args[1]), operandOr[int32](f, 2, 0)
	return eachText(f, func(list []byte, row int) ([]byte, error) {
		if err := s.reset(texts.at(row), patterns.at(row), int(limits.at(row))); err != nil {
			return nil, err
		}
		list, err := s.appendPieces(f, list)
		return append(list, nested.End), err
	})
}

func newPairSplitter() kernel {
	pairs, halves := newSplitter(), newSplitter()
	return func(f *frame) (*vector.Vector, error) {
		texts, between, within := operandOf[string](f.args[0]), operandOr(f, 1, ","), operandOr(f, 2, ":")
		return eachMap(f, func(out []string, row int) ([]string, error) {
			list, err := f.scratch[:0], pairs.reset(texts.at(row), between.at(row), 0)
			for err == nil && pairs.more() {
				var pair string
				if pair, err = pairs.next(); err == nil {
					err = halves.reset(pair, within.at(row), 2)
				}
				if err == nil {
					list, err = halves.appendPieces(f, list)
				}
				if halves.left == 1 {
					list = append(list, nested.Null)
				}
			}
			if err != nil {
				return nil, err
			}
			f.keepScratch(list)
			if len(list) > maxKeptScratch {
				parts := countParts(f.typ.Fields, vector.AsString(list))
				// The set of keys takes as much again as the parts.
				if err := f.arena.Expect(2 * parts * nested.PartOverhead); err != nil {
					return nil, err
				}
				out = slices.Grow(out, parts+1)
			}
			return nested.AppendParts(out, f.typ.Fields, vector.AsString(list)), nil
		})
	}
}

// resolveJoin returns the resolve of a function that takes the elements of arrays as strings.
func (d Dialect) resolveJoin(name string) func([]*Expr) (types.Type, error) {
	return func(args []*Expr) (types.Type, error) {
		for i, arg := range args {
			if !isArray(arg) {
				continue
			}
			if element(arg).Type.IsNested() {
				return types.Type{}, wrongArgument(name, i, "ARRAY<STRING>", arg)
			}
			args[i] = d.withFirstPart(arg, types.Of(types.String))
		}
		return types.Of(types.String), nil
	}
}

// appendTexts appends the strings of an array. A NULL is left out, unless it has a replacement.
func appendTexts(texts, parts []string, replacement ...string) []string {
	for _, part := range parts {
		if part == nullPart {
			texts = append(texts, replacement...)
		} else {
			texts = append(texts, nested.PartText(part))
		}
	}
	return texts
}

func joinElements(f *frame) (*vector.Vector, error) {
	lists, separators, replacements := partsOf(f.args[0]), operandOf[string](f.args[1]), operandOr(f, 2, "")
	var texts []string
	return eachRow(f, func(row int) (string, error) {
		texts = appendTexts(texts[:0], lists.at(row), []string{replacements.at(row)}[:len(f.args)-2]...)
		return f.join(separators.at(row), texts...)
	})
}

// joinStringsAndArrays is concat_ws.
func joinStringsAndArrays(f *frame) (*vector.Vector, error) {
	f.keepNulls(f.args[0])
	args := allPartsOf(f.args)
	var texts []string
	return eachRow(f, func(row int) (string, error) {
		texts = texts[:0]
		for i := 1; i < len(args); i++ {
			switch {
			case f.args[i].IsNull(row):
			case f.args[i].Type.IsNested():
				texts = appendTexts(texts, args[i].at(row))
			default:
				texts = append(texts, args[i].values.at(row))
			}
		}
		return f.join(args[0].values.at(row), texts...)
	})
}
