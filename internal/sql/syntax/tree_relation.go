package syntax

import "github.com/dovetail/dovetail/internal/base/sqlerr"

// A Relation is anything that has rows.
type Relation interface {
	Node
	isRelation()
}

// Table names a CTE or a view or, as format.`path`, files.
type Table struct {
	Origin
	Name []string
	AsOf *AsOf // or nil
}

// TableFunction is a call in FROM, such as range(10).
type TableFunction struct {
	Origin
	Name string // in lower case
	Args []Expr
}

// Values is a table written out.
type Values struct {
	Origin
	Rows    [][]Expr
	Columns []string // nil takes the aliases of the first row, or col1, col2, ...
}

// Aliased hides the names of the relations within its input behind one of its own.
type Aliased struct {
	Origin
	Input   Relation
	Name    string   // "" for a subquery with no alias
	Columns []string // nil keeps the input's
	Levels  *int     // a CTE's MAX RECURSION LEVEL
}

// A JoinType is the words before JOIN.
type JoinType uint8

// The join types. A comma is an inner join with no condition.
const (
	InnerJoin JoinType = iota
	CrossJoin
	LeftJoin
	RightJoin
	FullJoin
	SemiJoin
	AntiJoin
)

// Join has at most one of On, Using and Natural.
type Join struct {
	Origin
	Type        JoinType
	Left, Right Relation
	On          Expr
	Using       []*Column
	Natural     bool
	Lateral     bool // Right may read the columns of Left
	Text        JoinText
}

// JoinText is where the parts of a join are written, with their parentheses and aliases.
type JoinText struct {
	Sides     [2]sqlerr.Span
	Condition sqlerr.Span // what follows ON or USING
}

// Filter is WHERE.
type Filter struct {
	Origin
	Input     Relation
	Condition Expr
}

// Select computes its items from each row or, with GroupBy, Having or an aggregate function, each group.
type Select struct {
	Origin
	Input    Relation // nil without FROM
	Distinct bool
	Items    []Expr
	GroupBy  *GroupBy
	Having   Expr
}

// GroupBy is GROUP BY. ALL is parsed as a column, since a column of that name comes first.
type GroupBy struct {
	Origin
	Keys     []Expr
	Ordinals bool // an integer key is a position in the select list
}

// A SortKey is one term of an ordering.
type SortKey struct {
	Expr       Expr
	Descending bool
	NullsFirst bool
}

// Sort is ORDER BY, or SORT BY. ALL is parsed as a column, as in GroupBy.
type Sort struct {
	Origin
	Input        Relation
	Keys         []SortKey
	PerPartition bool
	Ordinals     bool // an integer key is a position in the input
}

// Distribute is DISTRIBUTE BY. CLUSTER BY is a Sort over it.
type Distribute struct {
	Origin
	Input  Relation
	Keys   []Expr
	Count  int       // of partitions; 0 leaves it to the planner
	Merge  bool      // partitions are only joined to their neighbours
	Ranges []SortKey // in place of Keys: each partition has the next rows in this order
}

// Limit is LIMIT and OFFSET. Either may be nil.
type Limit struct {
	Origin
	Input         Relation
	Count, Offset Expr
}

// A SetOperator combines two relations of the same shape.
type SetOperator string

// The set operators. MINUS is EXCEPT.
const (
	Union     SetOperator = "UNION"
	Intersect SetOperator = "INTERSECT"
	Except    SetOperator = "EXCEPT"
)

// SetOperation is UNION, INTERSECT or EXCEPT.
type SetOperation struct {
	Origin
	Operator    SetOperator
	All         bool
	Left, Right Relation

	ByName       bool // columns and fields are matched by name
	AllowMissing bool // and one that a side lacks is NULL
}

// With names relations for its body. Each can also be read by those after it.
type With struct {
	Origin
	Recursive bool // and by itself
	CTEs      []*Aliased
	Body      Relation
}

// Hint is one hint of a SELECT. The first one written is outermost.
type Hint struct {
	Origin
	Input Relation
	Name  string // in upper case
	Args  []Expr
}

// WithWindows is a WINDOW clause, which names windows for the relation that it follows.
type WithWindows struct {
	Origin
	Input   Relation
	Windows map[string]*Window // by lower-case name
}

// LateralView joins each row with the rows that a generator makes from it.
type LateralView struct {
	Origin
	Input     Relation
	Outer     bool
	Generator *Call
	Name      string
	Columns   []string
}

// Pivot is PIVOT (aggregates FOR columns IN (values)).
type Pivot struct {
	Origin
	Input      Relation
	Aggregates []Expr
	Columns    []Expr
	Values     []Expr
	GroupBy    *GroupBy // nil groups by the columns that nothing else reads
}

// Unpivot is UNPIVOT (values FOR name IN (groups)).
type Unpivot struct {
	Origin
	Input        Relation
	IncludeNulls bool
	Values       []string
	Name         string
	Groups       []Expr  // each a column or a call of struct, perhaps with an alias; nil is each column that is not kept
	Kept         *[]Expr // what stands before the name; nil keeps the columns that are in no group
}

// Sample is TABLESAMPLE with a share of the rows. One with a count of rows is a Limit.
type Sample struct {
	Origin
	Input    Relation
	Fraction float64
	Seed     Expr // nil without REPEATABLE
	Replaces bool // a row can be drawn again, and Fraction is how often on average

	// Samples with one seed split the rows if each starts From the Fraction of the last, and all are Sorted first.
	From   float64
	Sorted bool
}

func (*Table) isRelation()         {}
func (*TableFunction) isRelation() {}
func (*Values) isRelation()        {}
func (*Aliased) isRelation()       {}
func (*Join) isRelation()          {}
func (*Filter) isRelation()        {}
func (*Select) isRelation()        {}
func (*Sort) isRelation()          {}
func (*Distribute) isRelation()    {}
func (*Limit) isRelation()         {}
func (*SetOperation) isRelation()  {}
func (*With) isRelation()          {}
func (*Hint) isRelation()          {}
func (*WithWindows) isRelation()   {}
func (*LateralView) isRelation()   {}
func (*Pivot) isRelation()         {}
func (*Unpivot) isRelation()       {}
func (*Sample) isRelation()        {}
