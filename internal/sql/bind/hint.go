package bind

import (
	"math"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A joinHint looks for the relations that it names among those of its SELECT.
type joinHint struct {
	name    string
	source  *syntax.Hint
	matched map[string]bool // has each name, in lower case
}

// joinHintName returns the usual name of a join hint, or "" if the hint is none.
func joinHintName(name string) string {
	switch name {
	case plan.BroadcastHint, "BROADCASTJOIN", "MAPJOIN":
		return plan.BroadcastHint
	case plan.MergeHint, "SHUFFLE_MERGE", "MERGEJOIN":
		return plan.MergeHint
	case plan.ShuffleHashHint, plan.ShuffleReplicateNLHint:
		return name
	}
	return ""
}

func (b *binder) hint(n *syntax.Hint, f frame) (*relation, error) {
	strategy := joinHintName(n.Name)
	if strategy != "" && len(n.Args) > 0 {
		return b.hintByName(n, strategy, f)
	}
	input, err := b.relation(n.Input, f)
	switch {
	case err != nil:
		return nil, err
	case strategy != "":
		return input.over(&plan.Hint{Input: input.node, Name: strategy}), nil
	case slices.Contains(partitionHints(), n.Name):
		return b.partitionHint(n, input)
	}
	known := append(partitionHints(),
		plan.BroadcastHint, plan.MergeHint, plan.ShuffleHashHint, plan.ShuffleReplicateNLHint)
	b.warn("the hint %s is unknown, and is ignored%s", n.Name, sqlerr.DidYouMean(n.Name, known))
	return input, nil
}

func partitionHints() []string {
	return []string{"REPARTITION", "REPARTITION_BY_RANGE", "REBALANCE", "COALESCE"}
}

func (b *binder) hintByName(n *syntax.Hint, strategy string, f frame) (*relation, error) {
	hint := &joinHint{name: strategy, source: n, matched: map[string]bool{}}
	var names []string
	for _, arg := range n.Args {
		name, ok := hintedName(arg)
		if !ok {
			return nil, invalidHint("the hint %s takes names of relations", n.Name).At(arg.Where())
		}
		names = append(names, name)
		hint.matched[strings.ToLower(name)] = false
	}
	f.hints = append(slices.Clip(f.hints), hint)
	r, err := b.relation(n.Input, f)
	for _, name := range names {
		if !hint.matched[strings.ToLower(name)] {
			b.warn("the hint %s(%s) is ignored: no relation in the FROM of its SELECT has that name or alias", n.Name, name)
		}
	}
	return r, err
}

func hintedName(arg syntax.Expr) (string, bool) {
	switch arg := arg.(type) {
	case *syntax.Column:
		return strings.Join(arg.Name, "."), true
	case *syntax.Literal:
		return arg.Value.Str, arg.Type.Kind == types.String
	}
	return "", false
}

func invalidHint(format string, args ...any) *sqlerr.Error {
	return sqlerr.InvalidHintParameter.New(format, args...)
}

// hinted wraps a relation in the first of the frame's hints that names it.
func (b *binder) hinted(r *relation, name string, f frame) *relation {
	var winner *joinHint
	key := strings.ToLower(name)
	for _, hint := range f.hints {
		if _, named := hint.matched[key]; !named {
			continue
		}
		hint.matched[key] = true
		if winner == nil {
			winner = hint
		} else if hint.name != winner.name {
			b.warn("the hint %s(%s) is ignored: %s comes before it", hint.name, name, winner.name)
		}
	}
	if winner == nil {
		return r
	}
	return r.over(&plan.Hint{Input: r.node, Name: winner.name, Args: []string{name}})
}

// partitionHint binds a hint whose arguments are a number of partitions, columns, or both.
func (b *binder) partitionHint(n *syntax.Hint, input *relation) (*relation, error) {
	node := &plan.Repartition{Input: input.node, Shuffle: n.Name != "COALESCE"}
	for i, arg := range n.Args {
		e, err := b.bindKey(input, arg, "the hint "+n.Name)
		switch {
		case err != nil:
			return nil, err
		case i == 0 && e.Op == expr.OpLiteral && e.Type.IsIntegral() && 0 < e.Value.Int && e.Value.Int <= math.MaxInt32:
			node.Count = int(e.Value.Int)
		case e.Op == expr.OpColumn:
			node.Keys = append(node.Keys, e)
		default:
			return nil, invalidHint(
				"the hint %s takes a positive number of partitions, and then columns", n.Name).At(arg.Where())
		}
	}
	switch {
	case n.Name == "COALESCE" && (node.Count == 0 || node.Keys != nil):
		return nil, invalidHint("the hint COALESCE takes a number of partitions")
	case n.Name == "REPARTITION_BY_RANGE" && node.Keys == nil:
		return nil, invalidHint("the hint REPARTITION_BY_RANGE needs columns")
	case n.Name == "REPARTITION_BY_RANGE":
		for _, key := range node.Keys {
			if err := expr.RequireOrder("the hint "+n.Name, key.Type); err != nil {
				return nil, err
			}
			node.Order = append(node.Order, expr.SortKey{Expr: key, NullsFirst: true})
		}
		node.Keys = nil
	}
	return input.over(node), nil
}
