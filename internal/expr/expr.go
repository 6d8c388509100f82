// Package expr is typed expressions: their tree, Spark's rules for their types, and their
// evaluation over batches.
//
// A [Builder], Cast and the literals build trees, adding the casts of one of Spark's dialects. Compile and
// CompileFilter turn a tree into evaluators, which choose their kernels by type once.
//
// Every operator and function is one [Function] entry, and a call points at its entry. This package has the
// [Operators], which the planner builds and reasons about. The other functions are in the families under fn.
// An entry's kernel is most often a plain Go function, lifted by [Total1], [Lift1], [Text1] or their like (lift.go).
//
// A kernel sees flat and constant vectors only (package kernel). Around it, an application (apply.go) finds
// the NULL rows and, for a coded argument, runs the kernel once for each entry and keeps the codes.
//
// An error comes only from a row that reaches the expression: never from the value under a NULL, from an
// entry that no row uses, or from a branch of CASE, COALESCE, AND or OR that the row did not take. Kernels
// report a bad row through Frame.Fail alone, which is where the try_ functions make it NULL instead.
package expr

import (
	"slices"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A ColumnID names a column within a query. Names are for people; plans refer to columns by id alone.
type ColumnID int32

// A Column is one output of a plan node.
type Column struct {
	ID       ColumnID
	Name     string
	Type     types.Type
	Nullable bool
}

// IDs hands out the column ids of one query.
type IDs struct{ last ColumnID }

// Next returns an id that no column has yet.
func (ids *IDs) Next() ColumnID {
	ids.last++
	return ids.last
}

// Env is the part of a session that can change an expression's value.
type Env struct {
	Zone *time.Location
	Now  int64 // the start of the query, as a TIMESTAMP
	Task *Task `wire:"-"` // nil outside an operator
	// KeepNullFields has generated JSON spell the NULL fields of a struct, unless an option says otherwise.
	KeepNullFields bool

	binaryInBase64 bool `wire:"-"` // for AppendText
	javaDecimals   bool `wire:"-"` // for AppendText: see JavaDecimal
}

// An Op is a kind of expression.
type Op uint8

// The kinds of expression. Operators and conditionals are calls.
const (
	OpColumn Op = iota
	OpLiteral
	OpCast
	OpCall
	OpVariable // a parameter of a lambda around it, which is no column of a plan
)

// Names of the functions that the binder and the optimizer build and look for.
const (
	And           = "and" // two or more arguments
	Or            = "or"  // two or more arguments
	Not           = "not"
	Equal         = "="
	EqualNullSafe = "<=>"
	Less          = "<"
	LessEqual     = "<="
	Greater       = ">"
	GreaterEqual  = ">="
	IsNull        = "isnull"
	IsNotNull     = "isnotnull"
	In            = "in"   // the value, then the list
	Case          = "case" // condition, result, condition, result, ..., and perhaps the result of ELSE
	Coalesce      = "coalesce"
)

// A CastMode is what a cast does with a value that it cannot convert, and who asked for it.
type CastMode uint8

// The modes of a cast.
const (
	ExplicitCast CastMode = iota // CAST: an error
	TryCast                      // TRY_CAST: NULL
	ImplicitCast                 // added by coercion: an error
	KeyCast                      // implicit, of a join key: also an error if it changes a number
)

// An Expr is an immutable typed expression, as plain data.
type Expr struct {
	Op       Op
	Type     types.Type
	Nullable bool
	Name     string      // OpColumn: the column. OpCall: the function. KeyCast: the comparison, for its error.
	Column   ColumnID    // OpColumn, OpVariable
	Value    types.Value // OpLiteral
	Mode     CastMode    // OpCast
	Dialect  Dialect     // OpCast, OpCall: Legacy only if that changes what the node computes
	Zone     string      // OpCast, OpCall: the time zone that the node reads, or "" for the query's
	OneOff   bool        // OpCall: a volatile call whose values no other query has to repeat
	Args     []*Expr
	Span     sqlerr.Span // where an error at run time points

	// Function is the entry of an OpCall, in the call's dialect. It is nil for the placeholders that the binder
	// replaces. Name, Dialect and Definition say which entry it is, so that Link can find it in another process.
	Function *Function `wire:"-" identity:"-"`
	// Definition is that of the Function.
	Definition uint64
}

// Ref returns the expression that reads the column.
func Ref(c Column) *Expr {
	return &Expr{Op: OpColumn, Type: c.Type, Nullable: c.Nullable, Name: c.Name, Column: c.ID}
}

// Literal returns the constant of type t.
func Literal(t types.Type, value types.Value) *Expr {
	return &Expr{Op: OpLiteral, Type: t, Nullable: value.Null, Value: value}
}

// IsCall reports whether e calls the named function.
func (e *Expr) IsCall(name string) bool { return e.Op == OpCall && e.Name == name }

// Walk visits e and its descendants, parents first. It skips the children of those for which visit returns false.
func (e *Expr) Walk(visit func(*Expr) bool) {
	if visit(e) {
		for _, arg := range e.Args {
			arg.Walk(visit)
		}
	}
}

// Rewrite returns e with each node replaced by what rewrite returns for it, children first.
// Types must stay the same. Untouched subtrees are shared.
func (e *Expr) Rewrite(rewrite func(*Expr) *Expr) *Expr {
	out := e
	for i, arg := range e.Args {
		if rewritten := arg.Rewrite(rewrite); rewritten != arg {
			if out == e {
				clone := *e
				clone.Args = slices.Clone(e.Args)
				out = &clone
			}
			out.Args[i] = rewritten
		}
	}
	return rewrite(out)
}

// Conjuncts returns the operands of e's top-level ANDs, in order. A nil condition has none.
func Conjuncts(e *Expr) []*Expr { return operands(And, e) }

// Disjuncts returns the operands of e's top-level ORs, in order.
func Disjuncts(e *Expr) []*Expr { return operands(Or, e) }

func operands(name string, e *Expr) []*Expr {
	if e == nil {
		return nil
	}
	if !e.IsCall(name) {
		return []*Expr{e}
	}
	var all []*Expr
	for _, arg := range e.Args {
		all = append(all, operands(name, arg)...)
	}
	return all
}

// Conjunction returns the AND of the conditions, or nil if there are none.
func Conjunction(conditions ...*Expr) *Expr { return connect(And, conditions) }

// Disjunction returns the OR of the conditions, or nil if there are none.
func Disjunction(conditions ...*Expr) *Expr { return connect(Or, conditions) }

func connect(name string, conditions []*Expr) *Expr {
	switch len(conditions) {
	case 0:
		return nil
	case 1:
		return conditions[0]
	}
	nullable := slices.ContainsFunc(conditions, func(e *Expr) bool { return e.Nullable })
	return operatorCall(name, types.Of(types.Boolean), nullable, conditions...)
}

// A Named is an expression and the column that it defines.
type Named struct {
	ID   ColumnID
	Name string
	Expr *Expr
}

// Keep returns the Named that passes a column on under its own id.
func Keep(c Column) Named { return Named{ID: c.ID, Name: c.Name, Expr: Ref(c)} }

// Column returns the column that n defines.
func (n Named) Column() Column {
	return Column{ID: n.ID, Name: n.Name, Type: n.Expr.Type, Nullable: n.Expr.Nullable}
}

// A SortKey is one term of an ordering.
type SortKey struct {
	Expr       *Expr
	Descending bool
	NullsFirst bool
}
