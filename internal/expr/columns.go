package expr

import (
	"maps"

	"github.com/dovetail/dovetail/internal/value/types"
)

// A ColumnSet is a set of column ids.
type ColumnSet map[ColumnID]struct{}

// SetOf returns the ids of the columns.
func SetOf(columns []Column) ColumnSet {
	set := make(ColumnSet, len(columns))
	for _, c := range columns {
		set[c.ID] = struct{}{}
	}
	return set
}

// Has reports whether the column is in the set.
func (s ColumnSet) Has(id ColumnID) bool {
	_, ok := s[id]
	return ok
}

// AddReads adds the columns that the expressions read, and returns the set. Nil expressions read none.
func (s ColumnSet) AddReads(exprs ...*Expr) ColumnSet {
	for _, e := range exprs {
		if e == nil {
			continue
		}
		if e.Op == OpColumn {
			s[e.Column] = struct{}{}
		}
		s.AddReads(e.Args...)
	}
	return s
}

// Covers reports whether e reads no column outside the set.
func (s ColumnSet) Covers(e *Expr) bool {
	if e.Op == OpColumn {
		return s.Has(e.Column)
	}
	for _, arg := range e.Args {
		if !s.Covers(arg) {
			return false
		}
	}
	return true
}

// ReadsColumns reports whether e reads any column.
func (e *Expr) ReadsColumns() bool { return !ColumnSet(nil).Covers(e) }

// Substitute returns e with the columns that are defined replaced by their definitions.
func (e *Expr) Substitute(definitions map[ColumnID]*Expr) *Expr {
	return e.Rewrite(func(node *Expr) *Expr {
		if definition, ok := definitions[node.Column]; ok && node.Op == OpColumn {
			return definition
		}
		return node
	})
}

// Definitions returns what each of the columns is defined as.
func Definitions(columns []Named) map[ColumnID]*Expr {
	definitions := make(map[ColumnID]*Expr, len(columns))
	for _, c := range columns {
		definitions[c.ID] = c.Expr
	}
	return definitions
}

// KeepAll returns the Nameds that pass the columns on.
func KeepAll(columns []Column) []Named {
	kept := make([]Named, len(columns))
	for i, c := range columns {
		kept[i] = Keep(c)
	}
	return kept
}

// ColumnsOf returns the columns that the Nameds define.
func ColumnsOf(named []Named) []Column {
	columns := make([]Column, len(named))
	for i, n := range named {
		columns[i] = n.Column()
	}
	return columns
}

// NullRejected returns the columns that cannot be NULL in a row for which the condition is true.
func NullRejected(condition *Expr) ColumnSet {
	set := ColumnSet{}
	set.addRejected(condition)
	return set
}

func (s ColumnSet) addRejected(e *Expr) {
	switch {
	case e == nil:
	case e.IsCall(And):
		for _, arg := range e.Args {
			s.addRejected(arg)
		}
	case e.IsCall(Or):
		common := NullRejected(e.Args[0])
		for i := 1; i < len(e.Args) && len(common) > 0; i++ {
			other := NullRejected(e.Args[i])
			maps.DeleteFunc(common, func(id ColumnID, _ struct{}) bool { return !other.Has(id) })
		}
		maps.Copy(s, common)
	case e.IsCall(IsNotNull):
		s.addPropagated(e.Args[0])
	case e.IsCall(Not) && e.Args[0].IsCall(IsNull):
		s.addPropagated(e.Args[0].Args[0])
	default:
		s.addPropagated(e)
	}
}

// addPropagated adds the columns whose NULL makes e NULL.
func (s ColumnSet) addPropagated(e *Expr) {
	switch {
	case e.Op == OpColumn:
		s[e.Column] = struct{}{}
	case e.IsCall(In):
		s.addPropagated(e.Args[0])
	case e.Strict():
		for _, arg := range e.Args {
			s.addPropagated(arg)
		}
	}
}

// NotNull returns the condition that e is not NULL.
func NotNull(e *Expr) *Expr {
	return operatorCall(IsNotNull, types.Of(types.Boolean), false, e)
}

// NullTest returns the condition that e is NULL.
func NullTest(e *Expr) *Expr { return operatorCall(IsNull, types.Of(types.Boolean), false, e) }

// TestsNotNull reports whether e is a column's IS NOT NULL.
func (e *Expr) TestsNotNull() bool {
	return e.IsCall(IsNotNull) && e.Args[0].Op == OpColumn
}

// OnFailure returns e, but the fallback for a row in which e would fail. It may also give the
// fallback for a NULL that no column's NULL explains.
func OnFailure(e *Expr, fallback types.Value) *Expr {
	if !e.CanFail() {
		return e
	}
	call := func(name string, args ...*Expr) *Expr {
		return operatorCall(name, e.Type, true, args...)
	}
	otherwise := Literal(e.Type, fallback)
	propagated := ColumnSet{}
	propagated.addPropagated(e)
	var present []*Expr
	e.Walk(func(c *Expr) bool {
		if c.Op == OpColumn && c.Nullable && propagated.Has(c.Column) {
			present = append(present, NotNull(c))
		}
		return true
	})
	if present != nil {
		otherwise = call(Case, Conjunction(present...), otherwise)
	}
	return call(Coalesce, call(tryEval, e), otherwise)
}
