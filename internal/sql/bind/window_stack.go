package bind

import (
	"fmt"
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/analytic"
	"github.com/dovetail/dovetail/internal/sql/plan"
)

// A windowing is the window calls of a select list. Like an aggregate call, each is first bound as a column.
type windowing struct {
	uses   int
	shapes shapes
	// levels has a spec for each call. Those of a level read results of the level before it.
	levels  [][]analytic.Spec
	levelOf map[expr.ColumnID]int
	results map[string]expr.Column
}

// add returns the result of a spec's only call, or of an equal one that came before it.
func (w *windowing) add(spec analytic.Spec) *expr.Expr {
	w.uses++
	if w.results == nil {
		w.levelOf = map[expr.ColumnID]int{}
		w.results = map[string]expr.Column{}
	}
	call := spec.Calls[0]
	level := 0
	signature := fmt.Sprintf("%s %s %t %s %s %#v",
		w.keysOf(spec), call.Function, call.IgnoreNulls, call.Frame, call.Result.Type, call.Options)
	spec.MapExprs(func(e *expr.Expr) *expr.Expr {
		signature += fmt.Sprint(" ", w.shapes.of(e))
		if e.IsVolatile() {
			signature += fmt.Sprint("#", w.uses)
		}
		for id := range (expr.ColumnSet{}).AddReads(e) {
			if below, ok := w.levelOf[id]; ok {
				level = max(level, below+1)
			}
		}
		return e
	})
	if _, ok := w.results[signature]; !ok {
		if level == len(w.levels) {
			w.levels = append(w.levels, nil)
		}
		w.results[signature] = call.Result
		w.levelOf[call.Result.ID] = level
		w.levels[level] = append(w.levels[level], spec)
	}
	return expr.Ref(w.results[signature])
}

func (w *windowing) keysOf(spec analytic.Spec) string {
	text := fmt.Sprint(w.shapes.ofAll(spec.Partition))
	for _, key := range spec.Order {
		text += fmt.Sprint(w.shapes.of(key.Expr), key.Descending, key.NullsFirst, ";")
	}
	return text
}

func (w *windowing) defines(id expr.ColumnID) bool {
	_, ok := w.levelOf[id]
	return ok
}

// rewrite replaces each expression that the calls read.
func (w *windowing) rewrite(rewrite func(*expr.Expr) (*expr.Expr, error)) (err error) {
	for _, level := range w.levels {
		for i, spec := range level {
			level[i] = spec.MapExprs(func(e *expr.Expr) *expr.Expr {
				if err == nil {
					e, err = rewrite(e)
				}
				return e
			})
		}
	}
	return err
}

// stackWindows returns the input with the results of the window calls.
func (b *binder) stackWindows(sel *selection, node plan.Node) (plan.Node, error) {
	for _, level := range sel.windows.levels {
		specs, computed := b.mergeSpecs(&sel.windows, level)
		if err := b.grow((len(specs) + 1) * (relationSize + len(node.Output()) + len(level))); err != nil {
			return nil, err
		}
		if len(computed) > 0 {
			node = sel.addLayer(node, append(expr.KeepAll(node.Output()), computed...))
		}
		for _, spec := range specs {
			node = &plan.Window{Input: node, Spec: spec}
		}
	}
	return node, nil
}

// mergeSpecs returns a spec for each partitioning and ordering, and the keys that must be computed first.
// As in Spark, a window goes before its neighbour if that is partitioned by its keys and more,
// since one exchange then serves both.
func (b *binder) mergeSpecs(w *windowing, level []analytic.Spec) (specs []analytic.Spec, computed []expr.Named) {
	columns := map[shape]expr.Column{}
	indexes := map[string]int{}
	asColumn := func(key *expr.Expr) *expr.Expr {
		if key.Op == expr.OpColumn {
			return key
		}
		if _, ok := columns[w.shapes.of(key)]; !ok || key.IsVolatile() {
			computed = append(computed, b.define(fmt.Sprint("_w", len(computed)), key))
			columns[w.shapes.of(key)] = computed[len(computed)-1].Column()
		}
		return expr.Ref(columns[w.shapes.of(key)])
	}
	for _, spec := range level {
		keys := analytic.Spec{Partition: spec.Partition, Order: spec.Order}.MapExprs(asColumn)
		signature := w.keysOf(keys)
		index, ok := indexes[signature]
		if !ok {
			index = len(specs)
			indexes[signature] = index
			specs = append(specs, keys)
		}
		specs[index].Calls = append(specs[index].Calls, spec.Calls...)
	}
	for i := range specs {
		for j := i; j > 0 && isFiner(specs[j-1].Partition, specs[j].Partition); j-- {
			specs[j-1], specs[j] = specs[j], specs[j-1]
		}
	}
	return specs, computed
}

func isFiner(keys, than []*expr.Expr) bool {
	isMissing := func(key *expr.Expr) bool { return !slices.ContainsFunc(keys, key.Equal) }
	return len(keys) > len(than) && !slices.ContainsFunc(than, isMissing)
}
