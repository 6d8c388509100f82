package syntax

import "github.com/dovetail/dovetail/internal/value/types"

// These nodes are what the DataFrame API says and SQL does not. The parser makes none of them.

// Tagged is a relation with the id that a client gave it, by which a column can name it.
type Tagged struct {
	Origin
	Input Relation
	ID    int64
}

// Pinned is one step of a DataFrame, which means what it meant when it was made.
type Pinned struct {
	Origin
	Input Relation
	Step  any // the engine's record of that meaning
	// IsSource says that the step reads tables by their names or paths. It keeps its columns if they gain others.
	IsSource bool
}

// Outlined stands for a relation that has been bound before, in a query that is checked and never run.
type Outlined struct {
	Origin
	Outline any // a *bind.Outline
}

// Parameterized gives values to the parameter markers within its input.
type Parameterized struct {
	Origin
	Input      Relation
	Named      map[string]Expr
	Positional []Expr
}

// WithColumns replaces every column that has the name of an alias, or else adds one at the end.
type WithColumns struct {
	Origin
	Input   Relation
	Columns []*Alias
}

// Renaming gives new names to columns, one pair after another. A name that no column has is ignored.
type Renaming struct {
	Origin
	Input Relation
	Pairs [][2]string // the old name and the new
}

// ToNames gives each column a new name, by position.
type ToNames struct {
	Origin
	Input Relation
	Names []string
}

// Drop leaves out every column that has one of the names, and those that the references find.
type Drop struct {
	Origin
	Input   Relation
	Names   []string
	Columns []*Column
}

// ToSchema picks columns and fields by name, and casts them to the schema's types.
type ToSchema struct {
	Origin
	Input  Relation
	Fields []types.Field
}

// Deduplicate keeps the first row of each value of the named columns, or with All of every column.
type Deduplicate struct {
	Origin
	Input Relation
	Names []string
	All   bool
}

// UpdateField is a struct with one field set or, if To is nil, dropped.
type UpdateField struct {
	Origin
	Value Expr
	Path  []string
	To    Expr
}

func (*Tagged) isRelation()        {}
func (*Pinned) isRelation()        {}
func (*Outlined) isRelation()      {}
func (*Parameterized) isRelation() {}
func (*WithColumns) isRelation()   {}
func (*Renaming) isRelation()      {}
func (*ToNames) isRelation()       {}
func (*Drop) isRelation()          {}
func (*ToSchema) isRelation()      {}
func (*Deduplicate) isRelation()   {}
func (*UpdateField) isExpr()       {}
