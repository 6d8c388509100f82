package stringfn

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/transform"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/define"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// letterCaseFunctions use Unicode's full mappings, with no language's rules: ß becomes SS, and a final Σ becomes ς.
func letterCaseFunctions() []expr.Function {
	mapping := func(name, doc string, newMapper func() textMapper, aliases ...string) expr.Function {
		return expr.Function{
			Name:    name,
			Aliases: aliases,
			Doc:     doc,
			Params:  []expr.Param{expr.StringParam},
			Result:  types.String,
			Kernel: func(e *expr.Expr, env expr.Env) (kernel.Func, error) {
				return define.Expanding(maxCaseGrowth, newMapper())(e, env)
			},
		}
	}
	return []expr.Function{
		mapping("upper", "upper(s) is s in capitals.", func() textMapper {
			return caseMapper('a', cases.Upper(language.Und))
		}, "ucase"),
		mapping("lower", "lower(s) is s in small letters.", newLowerMapper, "lcase"),
		mapping("initcap", "initcap(s) is s in small letters, with a capital at its start and after each space.",
			newInitcapMapper),
	}
}

// maxCaseGrowth is how many times longer a change of case can make a character.
const maxCaseGrowth = 3

type textMapper = func(dst []byte, s string) ([]byte, error)

func newLowerMapper() textMapper { return caseMapper('A', cases.Lower(language.Und)) }

// caseMapper changes the case of the 26 letters from first, and leaves text that is not ASCII to the caser.
func caseMapper(first byte, caser cases.Caser) textMapper {
	return func(dst []byte, s string) ([]byte, error) {
		if !isASCII(s) {
			dst, _, err := transform.Append(caser, dst, vector.AsBytes(strings.ToValidUTF8(s, "\ufffd")))
			return dst, err
		}
		dst = append(dst, s...)
		for i, text := 0, dst[len(dst)-len(s):]; i < len(text); i++ {
			text[i] ^= byte(vector.Bit(text[i]-first < 26)) << 5
		}
		return dst, nil
	}
}

func newInitcapMapper() textMapper {
	lower := newLowerMapper()
	title := caseMapper('a', cases.Title(language.Und))
	return func(dst []byte, s string) (_ []byte, err error) {
		for word := range strings.SplitAfterSeq(s, " ") {
			_, size := utf8.DecodeRuneInString(word)
			if dst, err = title(dst, word[:size]); err != nil {
				return nil, err
			}
			// The rest is lowered with its first letter in view, since a final sigma depends on that.
			start := len(dst)
			first, _ := lower(dst, word[:size])
			if dst, err = lower(dst, word); err != nil {
				return nil, err
			}
			dst = append(dst[:start], dst[len(first):]...)
		}
		return dst, nil
	}
}
