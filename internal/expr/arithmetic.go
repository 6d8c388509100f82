package expr

import (
	"errors"
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/types"
)

// An operator is one of the arithmetic functions of two operands.
type operator string

const (
	opAdd      operator = "+"
	opSubtract operator = "-"
	opMultiply operator = "*"
	opDivide   operator = "/"
	opDiv      operator = "div"
	opRem      operator = "%"
	opPmod     operator = "pmod"
)

// tryEval is the unlisted function that is its argument, or NULL where any part of that fails.
const tryEval = "tryeval"

func arithmeticFunctions() []Function {
	return []Function{
		opAdd.entry("a + b is the sum.").orUnary("positive"),
		opSubtract.entry("a - b is the difference.").orUnary("negative"),
		opMultiply.entry("a * b is the product."),
		opDivide.entry(
			"a / b is the quotient: a DECIMAL if an operand is one and neither is floating, and otherwise a DOUBLE."),
		opDiv.entry("a div b is the whole part of a / b, as a BIGINT."),
		opRem.entry("a % b is the remainder of a / b, with the sign of a.", "mod"),
		opPmod.entry("pmod(a, b) is a % b, moved up by a positive b if it is negative."),
		opAdd.try("try_add"),
		opSubtract.try("try_subtract"),
		opMultiply.try("try_multiply"),
		opDivide.try("try_divide"),
		opRem.try("try_mod"),
		{
			Name:    tryEval,
			Params:  []Param{AnyParam},
			Resolve: TypeOfFirst,
			Lenient: true,
			form: func(c *compiler, e *Expr) (Evaluator, error) {
				lenient := *c
				lenient.lenient = true
				return lenient.compile(e.Args[0])
			},
		},
	}
}

func (op operator) entry(doc string, aliases ...string) Function {
	return Function{
		Name:    string(op),
		Aliases: aliases,
		Doc:     doc,
		Params:  []Param{AnyParam, AnyParam},
		Expand: func(b Builder, args []*Expr) (*Expr, error) {
			if slices.ContainsFunc(args, IsCalendarInterval) {
				return b.calendarOperator(op, args[0], args[1])
			}
			if op.isOverTime(args) {
				return b.datetimeOperator(string(op), args)
			}
			return nil, nil
		},
		Resolve:   func(d Dialect, args []*Expr) (types.Type, error) { return op.resolve(d, args) },
		AddsNulls: op.divides(),
		Fails:     op.canFail,
		Kernel:    Explained(op.kernel, op.explain),
		Legacy: func(f *Function) {
			f.Lenient = true
			f.total = func(args []*Expr) bool { return args[0].Type.Kind != types.Decimal }
		},
	}
}

// orUnary returns an operator that, given one operand, is the named function.
func (f Function) orUnary(name string) Function {
	f.Title.Patterns = map[string]string{f.Name + "/1": "(" + f.Name + " %)"}
	binary := f.Expand
	f.Optional = 1
	f.Expand = func(b Builder, args []*Expr) (*Expr, error) {
		if len(args) == 1 {
			return b.Call(name, args...)
		}
		return binary(b, args)
	}
	return f
}

// try returns the operator with NULL in place of its errors. As in Spark, that covers
// the errors of its operands too, unless both are numbers.
func (op operator) try(name string) Function {
	f := op.entry(name + "(a, b) is a " + string(op) + " b, or NULL where that fails.")
	f.Name = name
	f.Lenient = true
	f.Legacy = nil
	f.Expand = func(b Builder, args []*Expr) (*Expr, error) {
		if args[0].Type.IsNumeric() && args[1].Type.IsNumeric() {
			return nil, nil
		}
		failing, err := b.Call(string(op), args...)
		if err != nil {
			return nil, err
		}
		if failing.Dialect == Legacy { // Its operands are read in that dialect, but it does not wrap.
			failing.Dialect = ANSI
			if failing.Op == OpCall {
				failing.Function = Operator(failing.Name)
			}
		}
		return b.Call(tryEval, failing)
	}
	return f
}

func (op operator) divides() bool { return op != opAdd && op != opSubtract && op != opMultiply }

func (op operator) isOverTime(args []*Expr) bool {
	return (!op.divides() || op == opDivide) &&
		slices.ContainsFunc(args, func(e *Expr) bool { return e.Type.IsDatetime() || e.Type.IsInterval() })
}

func (op operator) resolve(d Dialect, args []*Expr) (types.Type, error) {
	if t, _ := CommonType(TypesOf(args)...); op == opDiv && t.IsInterval() {
		args[0] = Coerce(args[0], t)
		args[1] = Coerce(args[1], t)
		return types.Of(types.Long), nil
	}
	d.readNumbers(args)
	operandType, err := op.operandType(d, args)
	if err != nil {
		return operandType, err
	}
	matchDecimal(args, operandType)
	if operandType.Kind == types.Decimal {
		return op.decimalType(args[0].Type, args[1].Type), nil
	}
	for i, arg := range args {
		if arg.Type.Kind == types.String { // '1.5' / 2 fails, as the string first meets an integer.
			common, _ := CommonType(arg.Type, args[1-i].Type)
			args[i] = Coerce(arg, common)
		}
	}
	args[0] = Coerce(args[0], operandType)
	args[1] = Coerce(args[1], operandType)
	return operandType, nil
}

// operandType returns the type in which the operator works. Decimals keep their own precisions and scales.
func (op operator) operandType(d Dialect, args []*Expr) (types.Type, error) {
	t, ok := d.CommonType(args[0].Type, args[1].Type)
	switch {
	case !ok:
		return t, DifferentTypes(string(op), args)
	case op == opDiv && (t.IsIntegral() || t.Kind == types.Null):
		return types.Of(types.Long), nil
	case t.Kind == types.Null ||
		op == opDivide && t.IsNumeric() && (t.Kind != types.Decimal || args[0].Type.Kind == types.Null):
		return types.Of(types.Double), nil
	case !t.IsNumeric() || op == opDiv && t.IsFloating():
		return t, wrongOperands(string(op), t)
	}
	return t, nil
}

func wrongOperands(name string, t types.Type) error {
	return sqlerr.DatatypeMismatchBinaryOpWrongType.New("`%s` does not apply to %s; add a CAST", name, t.SQL())
}

// minAdjustedScale is the scale that a result keeps when its digits pass 38.
const minAdjustedScale = 6

func (op operator) decimalType(x, y types.Type) types.Type {
	if op == opDiv {
		return types.Of(types.Long)
	}
	whole, scale := op.decimalDigits(x, y)
	if whole+scale > types.MaxPrecision {
		return types.DecimalOf(types.MaxPrecision, max(types.MaxPrecision-whole, min(scale, minAdjustedScale)))
	}
	return types.DecimalOf(whole+scale, scale)
}

// decimalDigits returns the digits that Spark wants for a result, before and after the point.
func (op operator) decimalDigits(x, y types.Type) (whole, scale int) {
	switch op {
	case opAdd, opSubtract:
		return max(WholeDigits(x), WholeDigits(y)) + 1, int(max(x.Scale, y.Scale))
	case opMultiply:
		return WholeDigits(x) + WholeDigits(y) + 1, int(x.Scale + y.Scale)
	case opDivide:
		return WholeDigits(x) + int(y.Scale), max(minAdjustedScale, int(x.Scale+y.Precision)+1)
	default:
		return min(WholeDigits(x), WholeDigits(y)), int(max(x.Scale, y.Scale))
	}
}

func (op operator) canFail(e *Expr) bool {
	divisor := e.Args[1]
	if op.divides() && !isPositiveLiteral(divisor) {
		return true
	}
	if divisor.Type.Kind != types.Decimal {
		return !op.divides() && e.Type.IsIntegral()
	}
	whole, scale := op.decimalDigits(e.Args[0].Type, divisor.Type)
	return op == opDiv || op == opPmod || whole+scale > types.MaxPrecision
}

// isPositiveLiteral looks through the casts that widen a literal.
func isPositiveLiteral(e *Expr) bool {
	for e.Op == OpCast && e.Mode == ImplicitCast && e.Type.Scale >= e.Args[0].Type.Scale {
		e = e.Args[0]
	}
	return e.Op == OpLiteral && e.Type.IsNumeric() && !e.Value.Null && types.Compare(e.Type, e.Value, types.Value{}) > 0
}

func (op operator) explain(e *Expr, cause error, args []string) error {
	text := args[0] + " " + string(op) + " " + args[1]
	switch {
	case errors.Is(cause, kernel.ErrZeroDivisor) && (op == opRem || op == opPmod):
		return sqlerr.RemainderByZero.New(
			"%s divides by zero; use try_mod, or nullif on the divisor, to get NULL instead", text)
	case errors.Is(cause, kernel.ErrZeroDivisor):
		return sqlerr.DivideByZero.New(
			"%s divides by zero; use try_divide, or nullif on the divisor, to get NULL instead", text)
	}
	condition := sqlerr.ArithmeticOverflow
	if e.Type.Kind == types.Decimal {
		condition = sqlerr.NumericValueOutOfRangeWithSuggestion
	} else if e.Type.Kind < types.Int {
		condition = sqlerr.BinaryArithmeticOverflow
	}
	advice := "cast an operand to a wider type"
	tries := map[operator]string{opAdd: "add", opSubtract: "subtract", opMultiply: "multiply", opDivide: "divide"}
	if try, ok := tries[op]; ok {
		advice += ", or use try_" + try + " to get NULL instead"
	}
	return condition.New("%s is out of the range of %s; %s", text, e.Type.SQL(), advice)
}
