package bind

import (
	"math/rand/v2"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/volatilefn"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
)

// seedOf chooses the seed of a call or a sample that was written without one. Every use of a CTE
// gets the same seeds, and each use of a view its own.
func (b *binder) seedOf(node syntax.Node) *expr.Expr {
	if _, ok := b.seeds[node]; !ok {
		b.seeds[node] = b.newSeed(node)
	}
	return expr.Literal(types.Of(types.Long), types.Value{Int: b.seeds[node]})
}

// drawSeedsFrom makes all seeds follow from one, until restore is called.
func (b *binder) drawSeedsFrom(seed int64) (restore func()) {
	chosen := b.seeds
	source := b.cteSeeds
	b.seeds = map[syntax.Node]int64{}
	b.cteSeeds = rand.New(rand.NewPCG(uint64(seed), 0))
	return func() {
		b.seeds = chosen
		b.cteSeeds = source
	}
}

// applyUnseeded is apply for a function that was written without its seed, which is its last argument.
func (b *binder) applyUnseeded(node syntax.Node, function string, args ...*expr.Expr) (*expr.Expr, error) {
	seed := b.seedOf(node)
	e, err := b.apply(node.Where(), function, append(args, seed)...)
	if err != nil || b.NextSeed != nil { // A DataFrame keeps its seeds from one action to the next.
		return e, err
	}
	return e.Rewrite(func(part *expr.Expr) *expr.Expr {
		if !part.DependsOnOrder() || len(part.Args) == 0 || !part.Args[len(part.Args)-1].Equal(seed) {
			return part
		}
		marked := *part
		marked.OneOff = true
		return &marked
	}), nil
}

// rowCounter binds a function like monotonically_increasing_id, whose values a DataFrame or a view must give to
// every query.
func (b *binder) rowCounter(n *syntax.Call) (*expr.Expr, error) {
	e, err := b.apply(n.Span, n.Name)
	if err == nil {
		e.OneOff = b.NextSeed == nil && !b.inView
	}
	return e, err
}

// draw returns the call of a random function for a sample, with the sample's seed if it has one.
func (b *binder) draw(n *syntax.Sample, function string, args ...*expr.Expr) (*expr.Expr, error) {
	if n.Seed == nil {
		return b.applyUnseeded(n, function, args...)
	}
	seed, err := b.scope(&relation{}, otherClause("REPEATABLE")).bind(n.Seed)
	if err != nil {
		return nil, err
	}
	return b.apply(n.Span, function, append(args, seed)...)
}

// sample binds TABLESAMPLE as the filter rand(seed) < fraction, which keeps the rows that Spark's sampler does.
func (b *binder) sample(n *syntax.Sample, f frame) (*relation, error) {
	input, err := b.relation(n.Input, f)
	if err != nil {
		return nil, err
	}
	if !(0 <= n.Fraction && (n.Replaces || n.Fraction <= 1+roundingSlack)) {
		return nil, sqlerr.InvalidSampleFraction.New(
			"a sample must be from 0 to 100 percent of the rows, not %v", 100*n.Fraction)
	}
	if n.Replaces {
		return b.sampleWithReplacement(n, input)
	}
	random, err := b.draw(n, "rand")
	if err != nil {
		return nil, err
	}
	node := input.node
	if n.Sorted {
		sort := &plan.Sort{Input: node, PerPartition: true}
		for _, c := range unique(input.visible) {
			if expr.RequireOrder("", c.Type) == nil {
				sort.Keys = append(sort.Keys, expr.SortKey{Expr: expr.Ref(c.Column), NullsFirst: true})
			}
		}
		if sort.Keys != nil {
			node = sort
		}
	}
	bound := func(share float64) *expr.Expr { return expr.Literal(random.Type, types.Value{Float: share}) }
	kept, err := b.apply(n.Span, expr.Less, random, bound(min(n.Fraction, 1)))
	if err != nil || n.From == 0 {
		return input.over(&plan.Filter{Input: node, Condition: kept}), err
	}
	// Both bounds must see the same draw.
	draw := b.define("draw", random)
	node = &plan.Project{Input: node, Columns: append(expr.KeepAll(node.Output()), draw)}
	reached, err := b.apply(n.Span, expr.GreaterEqual, expr.Ref(draw.Column()), bound(n.From))
	node = plan.Where(node, reached, kept.WithArgs([]*expr.Expr{expr.Ref(draw.Column()), kept.Args[1]}))
	return &relation{node: node, visible: input.visible, hidden: input.hidden}, err
}

// sampleWithReplacement draws a count for each row, and explodes an array of that length.
func (b *binder) sampleWithReplacement(n *syntax.Sample, input *relation) (*relation, error) {
	count, err := b.draw(n, volatilefn.Poisson, expr.Literal(types.Of(types.Double), types.Value{Float: n.Fraction}))
	if err != nil {
		return nil, err
	}
	draw := b.define("draw", count)
	filler := expr.Literal(types.Of(types.Boolean), types.BoolValue(true))
	copies, err := b.apply(n.Span, "array_repeat", filler, expr.Ref(draw.Column()))
	node := &plan.Generate{
		Input:     &plan.Project{Input: input.node, Columns: append(expr.KeepAll(input.node.Output()), draw)},
		Generator: plan.Generator{Collection: copies, Columns: []expr.Column{b.define("copy", filler).Column()}},
	}
	return &relation{node: node, visible: input.visible, hidden: input.hidden}, err
}

// roundingSlack is how far the sum of the shares of a split may pass 1.
const roundingSlack = 1e-6
