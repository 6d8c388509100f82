package bind

import (
	"math/rand/v2"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/plan"
	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/syntax"
	"github.com/dovetail/dovetail/internal/types"
)

// seedOf chooses the seed of a call or a sample that was written without one. Every use of a CTE
// gets the same seeds, and each use of a view its own.
func (b *binder) seedOf(node syntax.Node) *expr.Expr {
	if _, ok := b.seeds[node]; !ok {
		b.seeds[node] = rand.Int64()
	}
	return expr.Literal(types.Of(types.Long), types.Value{Int: b.seeds[node]})
}

// sample binds TABLESAMPLE as the filter rand(seed) < fraction, which keeps the rows that Spark's sampler does.
func (b *binder) sample(n *syntax.Sample, f frame) (*relation, error) {
	input, err := b.relation(n.Input, f)
	if err != nil {
		return nil, err
	}
	if !(0 <= n.Fraction && n.Fraction <= 1) {
		return nil, sqlerr.New("INVALID_SAMPLE_FRACTION", "a sample must be from 0 to 100 percent of the rows, not %v", 100*n.Fraction)
	}
	seed := b.seedOf(n)
	if n.Seed != nil {
		if seed, err = b.scope(&relation{}, otherClause("REPEATABLE")).bind(n.Seed); err != nil {
			return nil, err
		}
	}
	random, err := b.apply(n.Span, "rand", seed)
	if err != nil {
		return nil, err
	}
	kept, err := b.apply(n.Span, expr.Less, random, expr.Literal(random.Type, types.Value{Float: n.Fraction}))
	return input.over(&plan.Filter{Input: input.node, Condition: kept}), err
}
