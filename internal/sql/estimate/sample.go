package estimate

import (
	"context"
	"slices"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/format/parquet"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/value/vector"
)

const (
	// sampleRows is read of each sampled row group, which takes a few milliseconds.
	sampleRows = 1 << 17
	// One row group is sampled for each splitsPerSample, up to maxSamples.
	splitsPerSample, maxSamples = 128, 3
)

// A Sampler tries filters on some of a table's rows, since footers cannot tell what LIKE or an equality keeps.
type Sampler struct {
	ctx    context.Context
	files  *dataset.Files
	budget *memory.Budget
	env    expr.Env
	known  []sample
}

type sample struct {
	filter *expr.Expr
	kept   float64
}

// NewSampler returns the sampler of one query's planning.
func NewSampler(ctx context.Context, files *dataset.Files, budget *memory.Budget, env expr.Env) *Sampler {
	return &Sampler{ctx: ctx, files: files, budget: budget, env: env}
}

// kept returns the share of the splits' rows that pass the filter. Any failure is left for the query itself to meet.
func (s *Sampler) kept(n *plan.Scan, splits []dataset.Split, filter *expr.Expr) (share float64, ok bool) {
	conditions := slices.DeleteFunc(expr.Conjuncts(filter), func(e *expr.Expr) bool { return e.IsCall(expr.IsNotNull) })
	if s == nil || len(conditions) == 0 || len(splits) == 0 || filter.IsVolatile() {
		return 0, false
	}
	filter = expr.Conjunction(conditions...)
	if at := slices.IndexFunc(s.known, func(k sample) bool { return k.filter.Equal(filter) }); at >= 0 {
		return s.known[at].kept, true
	}
	share, err := s.measure(n, splits, filter)
	if err == nil {
		s.known = append(s.known, sample{filter, share})
	}
	return share, err == nil
}

func (s *Sampler) measure(n *plan.Scan, splits []dataset.Split, condition *expr.Expr) (float64, error) {
	reads := expr.ColumnSet{}.AddReads(condition)
	var columns []expr.Column
	var fields []int
	for i, c := range n.Columns {
		if reads.Has(c.ID) {
			columns, fields = append(columns, c), append(fields, n.Fields[i])
		}
	}
	account := s.budget.NewAccount("a sample of a table")
	defer account.Close()
	filter, err := exec.NewCondition(exec.Resources{Env: s.env, Account: account}, condition, columns)
	if err != nil {
		return 0, err
	}
	reader := s.files.NewReader(n.Table, fields, account, parquet.Options{})
	defer reader.Close()
	var stop exec.Stop
	seen, kept, samples := 0, 0, min(len(splits)/splitsPerSample+1, maxSamples)
	for i := 0; i < samples && err == nil; i++ {
		enough := seen + sampleRows
		err = stop.Swallow(reader.Read(s.ctx, splits[(2*i+1)*len(splits)/(2*samples)], func(b *vector.Batch) error {
			err := filter.Each(b, func(piece *vector.Batch, rows []uint32, all bool) error {
				seen += piece.Len
				kept += max(len(rows), piece.Len*vector.Bit(all))
				return nil
			})
			if err == nil && seen >= enough {
				return &stop
			}
			return err
		}))
	}
	return max(float64(kept), 0.5) / float64(max(seen, 1)), err
}
