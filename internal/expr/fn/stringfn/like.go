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

func likeFunctions() []expr.Function {
	params := []expr.Param{expr.StringParam, expr.StringParam, expr.StringParam}
	return []expr.Function{
		{
			Name:  "like",
			Title: expr.Title{Patterns: map[string]string{"like/2": "% LIKE %", "like/3": "% LIKE % ESCAPE '%'"}},
			Doc: "like(s, pattern[, escape]) is whether s matches a pattern in which % is any text and _ is " +
				"any character.",
			Params:   params,
			Optional: 1,
			Kernel:   likeKernel,
			Resolve: func(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
				_, err := likeCompiler(args)
				return types.Of(types.Boolean), err
			},
			Fails: func(e *expr.Expr) bool {
				compile, err := likeCompiler(e.Args)
				return err != nil || define.FailsUnlessPrepared(1, compile)(e)
			},
		},
		{
			Name:     "ilike",
			Title:    expr.Title{Patterns: map[string]string{"ilike/3": "ilike(%, %)"}},
			Doc:      "ilike(s, pattern[, escape]) is like, in any letter case.",
			Params:   params,
			Optional: 1,
			Expand: func(b expr.Builder, args []*expr.Expr) (_ *expr.Expr, err error) {
				for i := range args[:2] {
					if args[i], err = b.ANSI().Call("lower", args[i]); err != nil {
						return nil, err
					}
				}
				return b.ANSI().Call("like", args...)
			},
		},
	}
}

// A likePattern is the segments between the % signs of a pattern.
type likePattern []likeSegment

// A likeSegment is the literals between the _ signs of a segment.
type likeSegment []string

// likeCompiler returns the function that reads patterns with a call's escape character.
func likeCompiler(args []*expr.Expr) (func(string) (likePattern, error), error) {
	escape := '\\'
	if len(args) == 3 {
		value, err := define.ConstantArgument("like", args, 2)
		if err != nil {
			return nil, err
		}
		if characters.count(value.Str) != 1 {
			return nil, sqlerr.InvalidEscapeChar.New("the escape of LIKE must be one character")
		}
		escape, _ = utf8.DecodeRuneInString(value.Str)
	}
	return func(text string) (likePattern, error) { return compileLike(text, escape) }, nil
}

func compileLike(text string, escape rune) (likePattern, error) {
	var pattern likePattern
	var segment likeSegment
	var literal []byte
	escaped := false
	for _, c := range text {
		switch wildcard := c == '%' || c == '_'; {
		case escaped && !wildcard && c != escape:
			return nil, sqlerr.InvalidFormatEscInTheMiddle.New(
				"in the pattern %q, the escape character cannot come before %q", text, c)
		case !escaped && c == escape:
			escaped = true
		case escaped || !wildcard:
			literal = utf8.AppendRune(literal, c)
			escaped = false
		default:
			segment = append(segment, string(literal))
			literal = literal[:0]
			if c == '%' {
				pattern = append(pattern, segment)
				segment = nil
			}
		}
	}
	if escaped {
		return nil, sqlerr.InvalidFormatEscAtTheEnd.New("the pattern %q cannot end with the escape character", text)
	}
	return append(pattern, append(segment, string(literal))), nil
}

func likeKernel(e *expr.Expr, env expr.Env) (kernel.Func, error) {
	compile, err := likeCompiler(e.Args)
	if err != nil {
		return nil, err
	}
	if pattern, err := compile(e.Args[1].Value.Str); err == nil && e.Args[1].Op == expr.OpLiteral {
		if k := pattern.shortcut(); k != nil {
			return k, nil
		}
	}
	matches := func(s string, p likePattern) (bool, error) { return p.matches(s), nil }
	match, err := define.LiftPrepared(1, compile, matches)(e, env)
	return kernel.ChargingPatterns(1, match), err
}

// shortcut returns the kernel of a pattern that is a prefix, a suffix or a part, and otherwise nil.
func (p likePattern) shortcut() kernel.Func {
	for _, segment := range p {
		if len(segment) > 1 {
			return nil
		}
	}
	var test func(s, literal string) bool
	var literal string
	switch {
	case len(p) == 2 && p[1][0] == "":
		test = strings.HasPrefix
		literal = p[0][0]
	case len(p) == 2 && p[0][0] == "":
		test = strings.HasSuffix
		literal = p[1][0]
	case len(p) == 3 && p[0][0] == "" && p[2][0] == "":
		test = strings.Contains
		literal = p[1][0]
	default:
		return nil
	}
	return func(f *kernel.Frame) (*vector.Vector, error) {
		out := kernel.Output[bool](f)
		s := kernel.OperandOf[string](f.Args[0])
		for row := range out {
			out[row] = test(s.At(row), literal)
		}
		return kernel.Finish(f, out)
	}
}

// matches needs no backtracking: the earliest place for a middle segment leaves the most for the rest.
func (p likePattern) matches(s string) bool {
	s, ok := p[0].cutPrefix(s)
	if !ok || len(p) == 1 {
		return ok && s == ""
	}
	s, ok = p[len(p)-1].cutSuffix(s)
	for i := 1; ok && i < len(p)-1; i++ {
		s, ok = p[i].cutThrough(s)
	}
	return ok
}

func (g likeSegment) cutPrefix(s string) (rest string, ok bool) {
	s, ok = strings.CutPrefix(s, g[0])
	for i := 1; ok && i < len(g); i++ {
		_, size := utf8.DecodeRuneInString(s)
		s, ok = strings.CutPrefix(s[size:], g[i])
		ok = ok && size > 0
	}
	return s, ok
}

func (g likeSegment) cutSuffix(s string) (rest string, ok bool) {
	s, ok = strings.CutSuffix(s, g[len(g)-1])
	for i := len(g) - 2; ok && i >= 0; i-- {
		_, size := utf8.DecodeLastRuneInString(s)
		s, ok = strings.CutSuffix(s[:len(s)-size], g[i])
		ok = ok && size > 0
	}
	return s, ok
}

// cutThrough returns what follows the segment's first match.
func (g likeSegment) cutThrough(s string) (rest string, ok bool) {
	for {
		at := strings.Index(s, g[0])
		if at < 0 {
			return "", false
		}
		rest, ok = g.cutPrefix(s[at:])
		if ok || at == len(s) {
			return rest, ok
		}
		_, size := utf8.DecodeRuneInString(s[at:])
		s = s[at+size:]
	}
}
