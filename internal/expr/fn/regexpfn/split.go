package regexpfn

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/define"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/spark/javaregexp"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// splitFunctions returns those between strings and collections of them.
func splitFunctions() []expr.Function {
	text := types.Of(types.String)
	return []expr.Function{
		{
			Name:  "split",
			Title: expr.Title{Defaults: map[int]string{3: "-1"}},
			Doc: "split(s, regexp[, limit]) is the pieces of s between matches; " +
				"at most limit if that is positive.",
			Params:   []expr.Param{expr.StringParam, expr.StringParam, expr.IntParam},
			Optional: 1,
			Resolve:  define.ResultType(types.ArrayOf(text, false)),
			Fails:    define.FailsUnlessPrepared(1, javaregexp.Compile),
			Kernel:   define.Stateful(func() kernel.Func { return newSplitter().splitKernel }),
		},
		{
			Name:     "regexp_extract_all",
			Title:    expr.Title{Defaults: map[int]string{3: "1"}},
			Doc:      "regexp_extract_all(s, regexp[, group]) is the array of a group, by default 1, of each match.",
			Params:   []expr.Param{expr.StringParam, expr.StringParam, expr.IntParam},
			Optional: 1,
			Resolve:  define.ResultType(types.ArrayOf(text, true)),
			Fails:    expr.MayFail,
			Kernel:   searching(extractAll),
		},
		{
			Name:  "str_to_map",
			Title: expr.Title{Defaults: map[int]string{2: ",", 3: ":"}},
			Doc: "str_to_map(s[, between[, within]]) is the map of the pairs in s. " +
				"The separators are regexps, by default ',' and ':'.",
			Params:   slices.Repeat([]expr.Param{expr.StringParam.Uncast()}, 3),
			Optional: 2,
			Resolve:  define.ResultType(types.MapOf(text, text, true)),
			Fails:    expr.MayFail,
			Kernel:   define.Stateful(newPairSplitter),
		},
	}
}

func extractAll(f *kernel.Frame, row int, _ string, re *javaregexp.Regexp) (string, error) {
	list := f.Scratch[:0]
	for {
		found, err := re.Find()
		if err != nil {
			return "", err
		}
		if !found {
			list = append(list, nested.End)
			f.KeepScratch(list)
			return f.Arena.Text(list)
		}
		group, err := chosenGroup(f, row, re)
		if err != nil {
			return "", err
		}
		if list, err = f.AppendString(list, group); err != nil {
			return "", err
		}
	}
}

// A splitter cuts a text as Java's String.split does when it keeps empty pieces.
// The empty pattern gives each character.
type splitter struct {
	patterns kernel.Prepared[*javaregexp.Regexp]
	re       *javaregexp.Regexp // nil for a pattern that is plain text
	pattern  string
	text     string
	from     int // of the next piece; past the text's end after the last
	left     int // how many more pieces there may be, if positive
}

func newSplitter() *splitter {
	return &splitter{patterns: kernel.Prepared[*javaregexp.Regexp]{Prepare: compileUnlessPlain}}
}

func compileUnlessPlain(pattern string) (*javaregexp.Regexp, error) {
	if !strings.ContainsAny(pattern, `\.^$*+?()[]{}|`) {
		return nil, nil
	}
	return javaregexp.Compile(pattern)
}

func (s *splitter) reset(text, pattern string, limit int) (err error) {
	s.text = text
	s.pattern = pattern
	s.from = 0
	s.left = max(limit, 0)
	s.re, err = s.patterns.Of(pattern)
	if s.re != nil && err == nil {
		s.re.Reset(text)
	}
	return err
}

func (s *splitter) more() bool { return s.from <= len(s.text) }

func (s *splitter) next() (piece string, err error) {
	start := -1
	end := 0
	s.left--
	if s.left != 0 {
		start, end, err = s.separator()
	}
	if start < 0 {
		start = len(s.text)
		end = len(s.text) + 1
	}
	piece = s.text[s.from:start]
	s.from = end
	return piece, err
}

// separator returns the bytes of the next, or a negative start.
func (s *splitter) separator() (start, end int, err error) {
	for s.re != nil {
		if found, err := s.re.Find(); !found {
			return -1, 0, err
		}
		start, end = s.re.Span()
		if end > 0 { // An empty match at the start makes no piece.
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
func (s *splitter) appendPieces(f *kernel.Frame, list []byte) ([]byte, error) {
	for s.more() {
		piece, err := s.next()
		if err != nil {
			return nil, err
		}
		if list, err = f.AppendString(list, piece); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (s *splitter) splitKernel(f *kernel.Frame) (*vector.Vector, error) {
	texts := kernel.OperandOf[string](f.Args[0])
	patterns := kernel.OperandOf[string](f.Args[1])
	limits := kernel.OperandOr[int32](f, 2, 0)
	return kernel.EachText(f, func(list []byte, row int) ([]byte, error) {
		if err := s.reset(texts.At(row), patterns.At(row), int(limits.At(row))); err != nil {
			return nil, err
		}
		list, err := s.appendPieces(f, list)
		return append(list, nested.End), err
	})
}

func newPairSplitter() kernel.Func {
	pairs := newSplitter()
	halves := newSplitter()
	return func(f *kernel.Frame) (*vector.Vector, error) {
		texts := kernel.OperandOf[string](f.Args[0])
		between := kernel.OperandOr(f, 1, ",")
		within := kernel.OperandOr(f, 2, ":")
		return define.EachMap(f, func(out []string, row int) ([]string, error) {
			list := f.Scratch[:0]
			if err := pairs.reset(texts.At(row), between.At(row), 0); err != nil {
				return nil, err
			}
			for pairs.more() {
				pair, err := pairs.next()
				if err != nil {
					return nil, err
				}
				if err := halves.reset(pair, within.At(row), 2); err != nil {
					return nil, err
				}
				if list, err = halves.appendPieces(f, list); err != nil {
					return nil, err
				}
				if halves.left == 1 { // The pair has only a key.
					list = append(list, nested.Null)
				}
			}
			f.KeepScratch(list)
			if len(list) > kernel.MaxKeptScratch {
				parts := kernel.CountParts(f.Type.Fields, vector.AsString(list))
				// The set of keys takes as much again as the parts.
				if err := f.Arena.Expect(2 * parts * nested.PartOverhead); err != nil {
					return nil, err
				}
				out = slices.Grow(out, parts+1)
			}
			return nested.AppendParts(out, f.Type.Fields, vector.AsString(list)), nil
		})
	}
}
