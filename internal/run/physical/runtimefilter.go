package physical

import (
	"fmt"
	"slices"

	"github.com/dovetail/dovetail/internal/exec/keyset"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/table"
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
	Place int        // of the key's column in the store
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
	if e.Op == expr.OpCast && e.Type.IsIntegral() && e.Args[0].Type.IsIntegral() && e.Args[0].Type.Kind <= e.Type.Kind {
		e = e.Args[0]
	}
	return e.Column, e.Op == expr.OpColumn
}

// withRuntimeFilters returns the top of the stage that is about to run, with filters on its scans.
func (p *Planner) withRuntimeFilters(stage *Node) *Node {
	if !p.config.RuntimeFilters {
		return stage
	}
	p.addRuntimeFilters(p.root, stage.ID, false, nil).Walk(func(n *Node) bool {
		if n.ID == stage.ID {
			stage = n
		}
		return n.Written() == nil
	})
	return stage
}

func (p *Planner) addRuntimeFilters(n *Node, stage int, inStage bool, demands []demand) *Node {
	if n.Written() != nil || n.IsExchange() && inStage {
		return n
	}
	if inStage = inStage || n.ID == stage; inStage && ScanUnder(n) != nil {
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

func (p *Planner) hasTwin(exchange *Node) (found bool) {
	p.root.Walk(func(n *Node) bool {
		found = found || n != exchange && n.IsExchange() && n.Written() == nil && p.identities.of(n) == p.identities.of(exchange)
		return p.config.ReuseExchanges && !found && n.Written() == nil
	})
	return found
}

// isFilteredFromAbove reports whether an exchange lacks rows that only a join above it does not want.
func isFilteredFromAbove(exchange *Node) (found bool) {
	joins := map[int]bool{}
	exchange.Walk(func(n *Node) bool { // A join comes before the filters that it causes.
		filter, ok := n.Op.(*RuntimeFilter)
		joins[n.ID], found = true, found || ok && !joins[filter.Join]
		return !found
	})
	return found
}

// demandsOn returns what follows for an input of n from the demands on n, and from n itself.
func demandsOn(n *Node, input int, above []demand) (below []demand) {
	var defined []expr.Named
	switch op := n.Op.(type) {
	case *Join:
		return demandsOnSide(n, op, plan.Side(input), above)
	case *Filter:
		if !op.Condition.IsVolatile() {
			return above
		}
	case *Sort, *Coalesce, *Expand:
		return above
	case *Exchange:
		if op.Enough == 0 && !op.Exact {
			defined = expr.KeepAll(n.Columns)
		}
	case *Project:
		if !slices.ContainsFunc(keyExprs(op.Columns), (*expr.Expr).IsVolatile) {
			defined = op.Columns
		}
	case *Aggregate:
		defined = op.Spec.Keys
	case *Union:
		for i := 0; i < len(op.Columns) && !op.Loops; i++ {
			defined = append(defined, expr.Named{ID: op.Columns[i].ID, Expr: expr.Ref(n.Inputs[input].Columns[i])})
		}
	}
	_, isProject := n.Op.(*Project)
	_, isAggregate := n.Op.(*Aggregate)
	_, isUnion := n.Op.(*Union)
	for _, d := range above {
		if at := slices.IndexFunc(defined, func(c expr.Named) bool { return c.ID == d.column }); at >= 0 {
			var ok bool
			if d.column, ok = bareColumn(defined[at].Expr); ok && (!isUnion || !d.wholeKeys) {
				d.isNext, d.wholeKeys = d.isNext && isProject, d.wholeKeys || isAggregate
				below = append(below, d)
			}
		}
	}
	return below
}

func demandsOnSide(n *Node, j *Join, side plan.Side, above []demand) (below []demand) {
	other, own := side.Other(), expr.SetOf(n.Inputs[side].Columns)
	reaches := func(s plan.Side) bool { return !j.Type.Pads(s) && (s == plan.Left || j.Type.ReturnsPairs()) }
	for _, d := range above {
		if d.isNext = false; own.Has(d.column) && reaches(side) {
			below = append(below, d)
		}
	}
	finished := measured(n, other)
	for _, key := range j.Keys {
		column, isOwn := bareColumn(key.Sides[side])
		opposite, isOpposite := bareColumn(key.Sides[other])
		if !isOwn || !isOpposite || key.NullSafe || j.NullAware || j.Type.KeepsUnmatched(side) {
			continue
		}
		for _, d := range above { // Rows that match only unwanted ones are unwanted too.
			if d.column == opposite && reaches(other) && !j.Type.KeepsUnmatched(other) {
				d.column, d.isNext = column, false
				below = append(below, d)
			}
		}
		if finished != nil {
			place := slices.IndexFunc(finished.Columns, func(c expr.Column) bool { return c.ID == opposite })
			source := KeySource{Join: n.ID, Store: finished.Written().Store, Place: place, Of: key.Sides[other]}
			below = append(below, demand{KeySource: source, column: column, rows: finished.Written().Total().Rows, isNext: j.HoldsTable() && j.Build == other})
		}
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

func (p *Planner) filterScan(n *Node, demands []demand) *Node {
	scan := ScanUnder(n)
	if filter, ok := n.Op.(*Filter); ok && filter.Condition.IsVolatile() {
		return n
	}
	demands = slices.DeleteFunc(slices.Clone(demands), func(d demand) bool {
		return float64(d.rows*minScanRatio) > n.Estimate.Rows || d.rows*keyset.BytesPerKey > p.config.Memory/64
	})
	slices.SortStableFunc(demands, func(a, b demand) int { return int(a.rows - b.rows) })
	demands = slices.CompactFunc(demands, func(a, b demand) bool { return a.Store == b.Store && a.Place == b.Place && a.column == b.column })
	for _, d := range demands[:min(len(demands), maxRuntimeFilters)] {
		at := slices.IndexFunc(scan.Columns, func(c expr.Column) bool { return c.ID == d.column })
		if at < 0 {
			continue
		}
		filter := &RuntimeFilter{Key: expr.Ref(scan.Columns[at]), KeySource: d.KeySource, WholeKeys: d.wholeKeys, OnlySkips: d.isNext && d.rows <= cachedTableRows}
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
