package expr

import (
	"slices"
	"sync"

	"github.com/dovetail/dovetail/internal/value/types"
)

// Operators returns the entries that the planner itself builds and reasons about. They are part of the language:
// every catalog has them, and none can replace them.
func Operators() []Function {
	return slices.Concat(
		arithmeticFunctions(),
		signFunctions(),
		bitFunctions(),
		datetimeOperatorFunctions(),
		calendarIntervalFunctions(),
		comparisonFunctions(),
		logicFunctions(),
		conditionalFunctions(),
		nullFunctions(),
		castFunctions(),
		reinterpretFunctions(),
		base64TextFunctions(),
		keyFunctions(),
		structFunctions(),
		[]Function{subscriptFunction(), arrowFunction()},
	)
}

// operatorTable is a constant. It is built on first use, to keep start-up short and because entries refer back to it.
var operatorTable struct {
	once  sync.Once
	index Index
}

func operators() Index {
	operatorTable.once.Do(func() {
		operatorTable.index = Index{}
		operatorTable.index.Add(Operators()...)
	})
	return operatorTable.index
}

// Operator returns the entry of one of the Operators, or nil.
func Operator(name string) *Function { return operators()[name] }

// operatorCall returns a call in ANSI mode whose arguments need no casts.
func operatorCall(name string, t types.Type, nullable bool, args ...*Expr) *Expr {
	return &Expr{Op: OpCall, Name: name, Function: Operator(name), Type: t, Nullable: nullable, Args: args}
}
