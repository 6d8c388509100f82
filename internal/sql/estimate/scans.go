package estimate

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"reflect"
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table"
)

// A Scan is what must be read of a table.
type Scan struct {
	Splits  []table.Split // shared, so not to be changed
	Skipped int           // the splits and whole parts that the filter rules out
	Pushed  []*expr.Expr  // the parts of the filter that they were tried against

	err error // why there are no splits
}

// Scans works out what each scan of one query must read, for as long as it is being planned.
type Scans struct {
	ctx        context.Context
	query      *table.Query
	known      map[scanKey]*Scan
	splittings []splitting
	err        error
}

type scanKey struct {
	scan   *plan.Scan
	filter *expr.Expr
}

// A splitting is one call of Table.Splits. Rewritten plans and self-joins ask for the same
// one again, and it can be dear: the footers of many files are not all kept.
type splitting struct {
	table   table.Table
	fields  []int
	filters []table.Predicate
	splits  []table.Split
	skipped int
}

// NewScans returns the scans of a query.
func NewScans(ctx context.Context, query *table.Query) *Scans {
	return &Scans{ctx: ctx, query: query, known: map[scanKey]*Scan{}}
}

// Err returns the first failure to split a table. A plan made after one must not be run.
func (s *Scans) Err() error { return s.err }

// Plan returns what the scan must read to find the rows that pass the filter, which may be nil.
func (s *Scans) Plan(n *plan.Scan, filter *expr.Expr) *Scan {
	scan := s.try(n, filter)
	s.err = cmp.Or(s.err, scan.err)
	return scan
}

// try is Plan for files that the query may never read, so one that has gone is no failure. An earlier write
// may have replaced a partition that the query's filter rules out.
func (s *Scans) try(n *plan.Scan, filter *expr.Expr) *Scan {
	key := scanKey{n, filter}
	if scan, ok := s.known[key]; ok {
		return scan
	}
	scan := &Scan{}
	var predicates []table.Predicate
	for _, conjunct := range expr.Conjuncts(filter) {
		if p, ok := predicate(n, conjunct); ok {
			predicates = append(predicates, p)
			scan.Pushed = append(scan.Pushed, conjunct)
		}
	}
	scan.Splits, scan.Skipped, scan.err = s.split(n.Table, n.Fields, predicates)
	s.known[key] = scan
	if !hasGone(scan.err) {
		s.err = cmp.Or(s.err, scan.err)
	}
	return scan
}

// split is Table.Splits, with a memory for its answers.
func (s *Scans) split(t table.Table, fields []int, filters []table.Predicate) ([]table.Split, int, error) {
	for _, done := range s.splittings {
		if done.table == t && slices.Equal(done.fields, fields) && reflect.DeepEqual(done.filters, filters) {
			return done.splits, done.skipped, nil
		}
	}
	splits, skipped, err := t.Splits(s.ctx, s.query, fields, filters)
	if err != nil {
		return nil, 0, err
	}
	done := splitting{table: t, fields: fields, filters: filters, splits: splits, skipped: skipped}
	s.splittings = append(s.splittings, done)
	return splits, skipped, nil
}

// hasGone reports whether an error is that of a file which was removed or replaced after it was listed.
func hasGone(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, storage.ErrChanged)
}

// HasNoNulls reports whether the table can tell, without reading rows, that a column of the scan has no NULL.
// It does not ask one of many files.
func (s *Scans) HasNoNulls(n *plan.Scan, column *expr.Expr) bool {
	const maxFiles = 256
	if table.NumFiles(n.Table) > maxFiles {
		return false
	}
	isNull := expr.NullTest(column)
	scan := s.try(n, isNull)
	return scan.err == nil && len(scan.Splits) == 0
}
