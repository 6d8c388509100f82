package bind

import (
	"fmt"
	"math"
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A shape is a number that two expressions share if they differ at most in the order of
// operands that commute, as a + 1 and 1 + a do. Volatile calls with one seed share theirs, because
// Spark lets a select list repeat the key of GROUP BY spark_partition_id().
type shape int

// shapes finds shapes in time linear in the expressions. Its zero value is ready.
type shapes struct {
	known map[*expr.Expr]shape
	byKey map[shapeKey]shape
}

type shapeKey struct {
	op       expr.Op
	mode     expr.CastMode
	dialect  expr.Dialect
	column   expr.ColumnID
	function string
	typ      string
	value    types.Value
	float    uint64 // the bits of value.Float, so that NaN equals itself and 0 differs from -0
	args     string
}

func (s *shapes) of(e *expr.Expr) shape {
	if s.known == nil {
		s.known = map[*expr.Expr]shape{}
		s.byKey = map[shapeKey]shape{}
	}
	if known, ok := s.known[e]; ok {
		return known
	}
	key := s.key(e)
	if _, ok := s.byKey[key]; !ok {
		s.byKey[key] = shape(len(s.byKey))
	}
	s.known[e] = s.byKey[key]
	return s.known[e]
}

func (s *shapes) ofAll(args []*expr.Expr) []shape {
	all := make([]shape, len(args))
	for i, arg := range args {
		all[i] = s.of(arg)
	}
	return all
}

func (s *shapes) key(e *expr.Expr) shapeKey {
	key := shapeKey{
		op:      e.Op,
		dialect: e.Dialect,
		column:  e.Column,
		typ:     e.Type.String(),
		value:   e.Value,
		float:   math.Float64bits(e.Value.Float),
	}
	key.value.Float = 0 // It is compared by its bits, so that NaN equals itself and -0 is not 0.
	args := s.ofAll(e.Args)
	if e.Op == expr.OpCast && e.Mode == expr.TryCast {
		key.mode = e.Mode
	}
	if e.Op == expr.OpCall {
		key.function = e.Name
		switch e.Name {
		case "+", "*", "&", "|", "^", expr.Equal, expr.EqualNullSafe, expr.And, expr.Or:
			slices.Sort(args)
		}
	}
	if len(args) > 0 {
		key.args = fmt.Sprint(args)
	}
	return key
}
