package syntax

import "github.com/dovetail/dovetail/internal/value/types"

// An Expr is an expression.
type Expr interface {
	Node
	isExpr()
}

// Literal is a constant whose value is known.
type Literal struct {
	Origin
	Type  types.Type
	Value types.Value
}

// Number is a number as written, with its sign and suffix.
type Number struct {
	Origin
	Text string
}

// TypedLiteral is DATE'text', INTERVAL 'text' DAY TO HOUR and their like.
type TypedLiteral struct {
	Origin
	Type types.Type
	Text string
}

// Parameter is :name, or a question mark.
type Parameter struct {
	Origin
	Name  string
	Index int // among the statement's question marks, from 0
}

// Column is a name with dots: a column, perhaps with its relation before it and fields after it.
type Column struct {
	Origin
	Name []string
}

// Star is * or qualifier.*.
type Star struct {
	Origin
	Qualifier []string
	Except    []*Column
	Pattern   string // if not empty, a regular expression that the whole of each name must match
}

// Alias names an expression, or each column of a generator.
type Alias struct {
	Origin
	Expr     Expr
	Names    []string
	Metadata string // JSON that a DataFrame's schema shows; "" keeps that of a bare column
}

// Call applies a function. An operator is a call of its symbol or word: "+", "and", "in", "like",
// "between", "isnull". A special form is a call of its function, and (a, b) is a call of "struct".
type Call struct {
	Origin
	Name        string // in lower case
	Args        []Expr
	Tuple       bool // it was written (a, b)
	Distinct    bool
	IgnoreNulls bool
	WithinGroup []SortKey
	Filter      Expr
	Over        *Window
}

// NamedArgument is name => value.
type NamedArgument struct {
	Origin
	Name  string
	Value Expr
}

// Cast is CAST, TRY_CAST or ::.
type Cast struct {
	Origin
	Value Expr
	Type  types.Type
	Try   bool
}

// Case is CASE. With an operand, each When is a value to compare it with.
type Case struct {
	Origin
	Operand  Expr
	Branches []Branch
	Else     Expr
}

// A Branch is one WHEN of a Case.
type Branch struct{ When, Then Expr }

// LikeMany is value [NOT] LIKE ANY or ALL (patterns).
type LikeMany struct {
	Origin
	Function     string // "like" or "ilike"
	Value        Expr
	Patterns     []Expr
	Negated, All bool
}

// Subquery is a query that stands for its one value.
type Subquery struct {
	Origin
	Query Relation
}

// Exists is EXISTS (query).
type Exists struct {
	Origin
	Query Relation
}

// InQuery is value IN (query).
type InQuery struct {
	Origin
	Value Expr
	Query Relation
}

// Subscript is value[index].
type Subscript struct {
	Origin
	Value, Index Expr
}

// Field is value.name, where the value is more than a name.
type Field struct {
	Origin
	Value Expr
	Name  string
}

// Lambda is (parameters) -> body.
type Lambda struct {
	Origin
	Parameters []string
	Body       Expr
}

// GroupingSets is GROUPING SETS, ROLLUP or CUBE, as a key of GroupBy.
type GroupingSets struct {
	Origin
	Kind     string   // "GROUPING SETS", "ROLLUP" or "CUBE"
	Declared []Expr   // the keys of GROUP BY keys GROUPING SETS (...)
	Sets     [][]Expr // a set of GROUPING SETS may be one nested GroupingSets
}

// A Window is what follows OVER: the name of a window, or its parts.
type Window struct {
	Origin
	Name        string
	PartitionBy []Expr
	OrderBy     []SortKey
	Frame       *Frame
}

// A Frame is ROWS or RANGE BETWEEN Start AND End.
type Frame struct {
	Rows       bool
	Start, End Bound
}

// A BoundKind says on which side of the current row a frame ends.
type BoundKind uint8

// The kinds of bound.
const (
	CurrentRow BoundKind = iota
	Preceding
	Following
)

// A Bound is one end of a frame.
type Bound struct {
	Kind   BoundKind
	Offset Expr // nil is UNBOUNDED
}

func (*Literal) isExpr()       {}
func (*Number) isExpr()        {}
func (*TypedLiteral) isExpr()  {}
func (*Parameter) isExpr()     {}
func (*Column) isExpr()        {}
func (*Star) isExpr()          {}
func (*Alias) isExpr()         {}
func (*Call) isExpr()          {}
func (*NamedArgument) isExpr() {}
func (*Cast) isExpr()          {}
func (*Case) isExpr()          {}
func (*LikeMany) isExpr()      {}
func (*Subquery) isExpr()      {}
func (*Exists) isExpr()        {}
func (*InQuery) isExpr()       {}
func (*Subscript) isExpr()     {}
func (*Field) isExpr()         {}
func (*Lambda) isExpr()        {}
func (*GroupingSets) isExpr()  {}
