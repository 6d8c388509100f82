package stringfn

import (
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/types"
)

// CheckVarchar returns e readied for a VARCHAR of a length.
func CheckVarchar(e *expr.Expr, length int) (*expr.Expr, error) {
	return varcharFunction().Call(e, expr.IntLiteral(length))
}

func varcharFunction() expr.Function {
	return expr.Function{
		Name:   "varcharwritesidecheck",
		Params: []expr.Param{expr.StringParam, expr.IntParam},
		Result: types.String,
		Fails:  expr.MayFail,
		Kernel: expr.Lift2(fitVarchar),
	}
}

// fitVarchar drops the spaces past the length, as Spark does, and refuses anything else there.
func fitVarchar(s string, length int32) (string, error) {
	characters := int32(0)
	for at := range s {
		characters++
		if characters > length && strings.TrimRight(s[at:], " ") != "" {
			return "", sqlerr.ExceedLimitLength.New("a string is too long for VARCHAR(%d)", length)
		} else if characters > length {
			return s[:at], nil
		}
	}
	return s, nil
}
