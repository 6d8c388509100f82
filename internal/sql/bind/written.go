package bind

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/syntax"
)

// A WrittenJoin ties a join in a query's text to the columns of the plan, for whoever edits that text.
type WrittenJoin struct {
	Syntax *syntax.Join
	Block  *Block // nil if an alias or a pivot stands between the join and its SELECT
	sides  [2]*relation
	hints  []*joinHint
}

// A WrittenColumn is a column and the name of the relation that it is reached through, if that has one.
type WrittenColumn struct {
	expr.Column
	Qualifier string
}

// Columns returns the columns of the left side, 0, or of the right.
func (j WrittenJoin) Columns(side int) (columns []WrittenColumn) {
	for _, c := range slices.Concat(j.sides[side].visible, j.sides[side].hidden) {
		columns = append(columns, WrittenColumn{c.Column, c.qualifier})
	}
	return columns
}

// Hints returns the join hints that can name the join's relations.
func (j WrittenJoin) Hints() (hints []*syntax.Hint) {
	for _, hint := range j.hints {
		hints = append(hints, hint.source)
	}
	return hints
}

// A Block is the clauses of one SELECT that see the columns of its FROM.
type Block struct {
	Select *syntax.Select
	End    int            // the position after its FROM and WHERE, as far as they have conditions
	Stars  []*syntax.Star // that stand for those columns
}

// enter returns the block of a relation that is written within b.
func (b *Block) enter(node syntax.Relation) *Block {
	switch n := node.(type) {
	case *syntax.Select:
		return &Block{Select: n}
	case *syntax.Pivot, *syntax.Unpivot:
		return nil
	case *syntax.Filter:
		b.extend(n.Span.End)
	case *syntax.Join:
		b.extend(max(n.Text.Sides[1].End, n.Text.Condition.End))
	}
	return b
}

func (b *Block) extend(end int) {
	if b != nil {
		b.End = max(b.End, end)
	}
}

func (b *Block) noteStar(star *syntax.Star) {
	if b != nil && !slices.Contains(b.Stars, star) {
		b.Stars = append(b.Stars, star)
	}
}
