package physical

import (
	"fmt"
	"slices"

	"github.com/dovetail/dovetail/internal/exec/keyset"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A RuntimeFilter stands over a scan and its filters. It drops some of the rows whose key is none of
// those in a finished side of a join above, and the scan skips the row groups that can have none.
//
// That is safe because the join drops the rows of this side that match nothing, and everything on
// the way there treats the rows of one key apart from all others.
type RuntimeFilter struct {
	Key *expr.Expr // a column of the scan
	KeySource
	// OnlySkips leaves rows to the join itself, which is next and as fast.
	OnlySkips bool
	// WholeKeys drops all of a key's rows or none. An expression could fail on an aggregate of just some.
	WholeKeys bool
}

// A KeySource is the keys in an exchange that has run.
type KeySource struct {
	Join  int // the ID of the join that the exchange is a side of
	Store int
	Index int        // of the key's column in the store
	Of    *expr.Expr `identity:"-"`
}

func (op *RuntimeFilter) derive(n *Node) { n.inherit() }

func (op *RuntimeFilter) describe(*Node) (name, arguments string) {
	return "RuntimeFilter", fmt.Sprintf("%s IN keys of %s", op.Key, op.Of)
}

// ScanUnder returns the scan that a runtime filter stands over.
func ScanUnder(n *Node) *Node {
	switch n.Op.(type) {
	case *Scan:
		return n
	case *Filter, *RuntimeFilter:
		return ScanUnder(n.Inputs[0])
	}
	return nil
}

// A demand says that only rows whose column is among some keys are wanted.
type demand struct {
	KeySource
	column    expr.ColumnID
	rows      int64 // of the source
	wholeKeys bool
	isNext    bool // no other join or exchange comes between
}

// bareColumn returns the column that e is, or widens without changing its numbers.
func bareColumn(e *expr.Expr) (expr.ColumnID, bool) {
	if e.Op == expr.OpCast && widensInteger(e.Args[0].Type, e.Type) {
		e = e.Args[0]
	}
	return e.Column, e.Op == expr.OpColumn
}

func widensInteger(from, to types.Type) bool {
	return from.IsIntegral() && to.IsIntegral() && from.Kind <= to.Kind
}

// withRuntimeFilters returns the top of the stage that is about to run, with filters on its scans.
func (p *Planner) withRuntimeFilters(stage *Node) *Node {
	if !p.config.RuntimeFilters {
		return stage
	}
	// Demands start at the root, since a join above the stage may have a finished side too.
	p.addRuntimeFilters(p.root, stage.ID, false, nil).Walk(func(n *Node) bool {
		if n.ID == stage.ID {
			stage = n
		}
		return n.Written() == nil
	})
	return stage
}

// addRuntimeFilters carries demands down the tree, and meets them at the scans of the stage with the given ID.
func (p *Planner) addRuntimeFilters(n *Node, stage int, inStage bool, demands []demand) *Node {
	if n.Written() != nil || n.IsExchange() && inStage {
		return n
	}
	inStage = inStage || n.ID == stage
	if inStage && ScanUnder(n) != nil {
		return p.filterScan(n, demands)
	}
	if len(demands) > 0 && n.IsExchange() && p.hasTwin(n) { // Running it once for both saves more.
		demands = nil
	}
	input := -1
	return n.mapInputs(func(below *Node) *Node {
		input++
		return p.addRuntimeFilters(below, stage, inStage, demandsOn(n, input, demands))
	})
}

// hasTwin reports whether another exchange that is yet to run could reuse this one's rows.
func (p *Planner) hasTwin(exchange *Node) (found bool) {
	p.root.Walk(func(n *Node) bool {
		isPending := n.IsExchange() && n.Written() == nil
		if isPending && n != exchange && p.identities.of(n) == p.identities.of(exchange) {
			found = true
		}
		return p.config.ReuseExchanges && !found && n.Written() == nil
	})
	return found
}

// isFilteredFromAbove reports whether an exchange lacks rows that only a join above it does not want.
func isFilteredFromAbove(exchange *Node) (found bool) {
	within := map[int]bool{}
	exchange.Walk(func(n *Node) bool { // A join comes before the filters that it causes.
		within[n.ID] = true
		if filter, ok := n.Op.(*RuntimeFilter); ok && !within[filter.Join] {
			found = true
		}
		return !found
	})
	return found
}

// demandsOn returns what follows for an input of n from the demands on n, and from n itself.
// No demand passes an operator that is not listed, which is always safe.
func demandsOn(n *Node, input int, above []demand) []demand {
	switch op := n.Op.(type) {
	case *Join:
		return demandsOnSide(n, op, plan.Side(input), above)
	case *Filter:
		if !op.Condition.IsVolatile() {
			return above
		}
	case *Sort, *Coalesce, *Expand:
		return above
	case *Project:
		if !op.isVolatile() {
			return demandsThrough(op.Columns, above)
		}
	case *Exchange:
		if op.Enough == 0 && !op.Exact {
			return fromAfar(demandsThrough(expr.KeepAll(n.Columns), above))
		}
	case *Aggregate:
		below := fromAfar(demandsThrough(op.Spec.Keys, above))
		for i := range below {
			below[i].wholeKeys = true
		}
		return below
	case *Union:
		if !op.Loops {
			return demandsOnBranch(op, n.Inputs[input], above)
		}
	}
	return nil
}

func (op *Project) isVolatile() bool {
	return slices.ContainsFunc(keyExprs(op.Columns), (*expr.Expr).IsVolatile)
}

// demandsThrough returns copies of the demands on those columns that are bare columns of the input, as demands on them.
func demandsThrough(columns []expr.Named, above []demand) (below []demand) {
	for _, d := range above {
		at := slices.IndexFunc(columns, func(c expr.Named) bool { return c.ID == d.column })
		if at < 0 {
			continue
		}
		if column, ok := bareColumn(columns[at].Expr); ok {
			d.column = column
			below = append(below, d)
		}
	}
	return below
}

// fromAfar marks the demands, in place, as those of a join that is not the next operator to see the rows.
func fromAfar(demands []demand) []demand {
	for i := range demands {
		demands[i].isNext = false
	}
	return demands
}

func demandsOnBranch(union *Union, branch *Node, above []demand) []demand {
	columns := make([]expr.Named, len(union.Columns))
	for i, c := range union.Columns {
		columns[i] = expr.Named{ID: c.ID, Expr: expr.Ref(branch.Columns[i])}
	}
	// One branch might be filtered and another not, which would leave a key just some of its rows.
	below := slices.DeleteFunc(demandsThrough(columns, above), func(d demand) bool { return d.wholeKeys })
	return fromAfar(below)
}

func demandsOnSide(n *Node, j *Join, side plan.Side, above []demand) (below []demand) {
	above = fromAfar(slices.Clone(above))
	own := expr.SetOf(n.Inputs[side].Columns)
	for _, d := range above {
		if own.Has(d.column) && j.keepsIntact(side) {
			below = append(below, d)
		}
	}
	if j.NullAware || j.Type.KeepsUnmatched(side) { // The join needs the side's rows even if they match nothing.
		return below
	}
	other := side.Other()
	finished := measured(n, other)
	for _, key := range j.Keys {
		column, isOwnBare := bareColumn(key.Sides[side])
		opposite, isOppositeBare := bareColumn(key.Sides[other])
		if !isOwnBare || !isOppositeBare || key.NullSafe {
			continue
		}
		for _, d := range above { // Rows that match only unwanted ones are unwanted too.
			if d.column == opposite && j.keepsIntact(other) && !j.Type.KeepsUnmatched(other) {
				d.column = column
				below = append(below, d)
			}
		}
		if finished == nil {
			continue
		}
		written := finished.Written()
		source := KeySource{Join: n.ID, Store: written.Store, Index: finished.indexOf(opposite), Of: key.Sides[other]}
		isNext := j.HoldsTable() && j.Build == other
		below = append(below, demand{KeySource: source, column: column, rows: written.Total().Rows, isNext: isNext})
	}
	return below
}

const (
	// minScanRatio is how many rows a scan must have for each key, to repay collecting the keys.
	minScanRatio = 4
	// cachedTableRows is a join's table that is as quick to probe as a filter.
	cachedTableRows = 1 << 14
	// maxRuntimeFilters is the most on one scan. Those with the fewest keys are taken.
	maxRuntimeFilters = 4
)

// filterScan puts filters over n, which is a scan and its own filters, for the demands that repay one.
func (p *Planner) filterScan(n *Node, demands []demand) *Node {
	scan := ScanUnder(n)
	if filter, ok := n.Op.(*Filter); ok && filter.Condition.IsVolatile() {
		return n
	}
	demands = slices.DeleteFunc(slices.Clone(demands), func(d demand) bool {
		return float64(d.rows*minScanRatio) > n.Estimate.Rows || d.rows*keyset.BytesPerKey > p.config.Memory/64
	})
	slices.SortStableFunc(demands, func(a, b demand) int { return int(a.rows - b.rows) })
	demands = slices.CompactFunc(demands, func(a, b demand) bool {
		return a.Store == b.Store && a.Index == b.Index && a.column == b.column
	})
	for _, d := range demands[:min(len(demands), maxRuntimeFilters)] {
		at := scan.indexOf(d.column)
		if at < 0 {
			continue
		}
		filter := &RuntimeFilter{
			Key:       expr.Ref(scan.Columns[at]),
			KeySource: d.KeySource,
			WholeKeys: d.wholeKeys,
			OnlySkips: d.isNext && d.rows <= cachedTableRows,
		}
		if !filter.OnlySkips || scan.Op.(*Scan).canSkipSplits() {
			n = p.node(filter, n)
		}
	}
	return n
}

// canSkipSplits reports whether a runtime filter might spare the scan some of its splits.
func (op *Scan) canSkipSplits() bool {
	_, ok := op.Table.(table.PartSplitter)
	return ok && len(op.Splits) > 1
}
