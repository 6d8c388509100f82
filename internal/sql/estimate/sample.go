package estimate

import (
	"context"
	"slices"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/value/vector"
)

const (
	// sampleRows is read of each sampled split, which takes a few milliseconds.
	sampleRows = 1 << 17
	// One split is sampled for each splitsPerSample, up to maxSamples.
	splitsPerSample = 128
	maxSamples      = 3
)

// A Sampler tries filters on some of a table's rows, since ranges cannot tell what LIKE or an equality keeps.
type Sampler struct {
	ctx    context.Context
	query  *table.Query
	budget *memory.Budget
	env    expr.Env
	known  []sample
}

type sample struct {
	filter *expr.Expr
	kept   float64
}

// NewSampler returns the sampler of one query's planning.
func NewSampler(ctx context.Context, query *table.Query, budget *memory.Budget, env expr.Env) *Sampler {
	return &Sampler{ctx: ctx, query: query, budget: budget, env: env}
}

// kept returns the share of the splits' rows that pass the filter. Any failure is left for the query itself to meet.
func (s *Sampler) kept(n *plan.Scan, splits []table.Split, filter *expr.Expr) (share float64, ok bool) {
	conditions := slices.DeleteFunc(expr.Conjuncts(filter), func(e *expr.Expr) bool { return e.IsCall(expr.IsNotNull) })
	if s == nil || len(conditions) == 0 || len(splits) == 0 || filter.IsVolatile() {
		return 0, false
	}
	filter = expr.Conjunction(conditions...)
	for _, known := range s.known {
		if known.filter.Equal(filter) {
			return known.kept, true
		}
	}
	share, err := s.measure(n, splits, filter)
	if err != nil {
		return 0, false
	}
	s.known = append(s.known, sample{filter, share})
	return share, true
}

func (s *Sampler) measure(n *plan.Scan, splits []table.Split, condition *expr.Expr) (float64, error) {
	reads := expr.ColumnSet{}.AddReads(condition)
	var columns []expr.Column
	var fields []int
	for i, c := range n.Columns {
		if reads.Has(c.ID) {
			columns = append(columns, c)
			fields = append(fields, n.Fields[i])
		}
	}
	account := s.budget.NewAccount("a sample of a table")
	defer account.Close()
	filter, err := exec.NewCondition(exec.Resources{Env: s.env, Account: account}, condition, columns)
	if err != nil {
		return 0, err
	}
	reader := n.Table.NewReader(s.query, fields, table.ReadOptions{Account: account})
	defer reader.Close()

	var seen, kept int
	var stop exec.Stop
	samples := min(len(splits)/splitsPerSample+1, maxSamples)
	for i := range samples {
		middle := splits[(2*i+1)*len(splits)/(2*samples)] // of the ith of equal stretches
		enough := seen + sampleRows
		err := reader.Read(s.ctx, middle, func(b *vector.Batch) error {
			err := filter.Each(b, func(piece *vector.Batch, rows []uint32, all bool) error {
				seen += piece.Len
				if all {
					kept += piece.Len
				} else {
					kept += len(rows)
				}
				return nil
			})
			if err != nil {
				return err
			}
			if seen >= enough {
				return &stop
			}
			return nil
		})
		if err := stop.Swallow(err); err != nil {
			return 0, err
		}
	}
	// That the sample has no such row does not mean that the table has none.
	return max(float64(kept), 0.5) / float64(max(seen, 1)), nil
}
