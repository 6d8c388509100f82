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
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A Scan is what must be read of a table.
type Scan struct {
	Splits  []dataset.Split // shared, so not to be changed
	Skipped int             // row groups and files that the filter rules out
	Pushed  []*expr.Expr    // the parts of the filter that they were tried against

	err error // why there are no splits
}

// Scans works out what each scan of one query must read, for as long as it is being planned.
type Scans struct {
	splits func(*dataset.Table, []int, []dataset.Predicate) ([]dataset.Split, int, error)
	files  *dataset.Files
	known  map[scanKey]*Scan
	err    error
}

type scanKey struct {
	scan   *plan.Scan
	filter *expr.Expr
}

// A splitting is one pass over a table's footers. Rewritten plans and self-joins ask for the
// same one again, and the footers of many files are not all kept.
type splitting struct {
	table   *dataset.Table
	fields  []int
	filters []dataset.Predicate
	splits  []dataset.Split
	skipped int
}

// NewScans returns the scans of a query that reads through files.
func NewScans(ctx context.Context, files *dataset.Files) *Scans {
	var asked []splitting
	splits := func(t *dataset.Table, fields []int, filters []dataset.Predicate) (_ []dataset.Split, _ int, err error) {
		i := slices.IndexFunc(asked, func(s splitting) bool {
			return s.table == t && slices.Equal(s.fields, fields) && reflect.DeepEqual(s.filters, filters)
		})
		if i < 0 {
			s := splitting{table: t, fields: fields, filters: filters}
			if s.splits, s.skipped, err = files.Splits(ctx, t, fields, filters); err != nil {
				return nil, 0, err
			}
			i, asked = len(asked), append(asked, s)
		}
		return asked[i].splits, asked[i].skipped, nil
	}
	return &Scans{splits: splits, files: files, known: map[scanKey]*Scan{}}
}

// Err returns the first failure to read a footer. A plan made after one must not be run.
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
	if scan, ok := s.known[scanKey{n, filter}]; ok {
		return scan
	}
	scan := &Scan{}
	var predicates []dataset.Predicate
	for _, conjunct := range expr.Conjuncts(filter) {
		if p, ok := predicate(n, conjunct); ok {
			predicates, scan.Pushed = append(predicates, p), append(scan.Pushed, conjunct)
		}
	}
	scan.Splits, scan.Skipped, scan.err = s.splits(n.Table, n.Fields, predicates)
	s.known[scanKey{n, filter}] = scan
	if !hasGone(scan.err) {
		s.err = cmp.Or(s.err, scan.err)
	}
	return scan
}

// hasGone reports whether an error is that of a file which was removed or replaced after it was listed.
func hasGone(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, storage.ErrChanged)
}

// HasNoNulls reports whether the footers show that a column of the scan has no NULL. It does not ask those of many files.
func (s *Scans) HasNoNulls(n *plan.Scan, column *expr.Expr) bool {
	const maxFiles = 256
	if n.Table.NumFiles() > maxFiles {
		return false
	}
	isNull := &expr.Expr{Op: expr.OpCall, Name: expr.IsNull, Type: types.Of(types.Boolean), Args: []*expr.Expr{column}}
	scan := s.try(n, isNull)
	return scan.err == nil && len(scan.Splits) == 0
}

// predicate returns a test, of a kind that statistics can answer, that every row with a true condition meets.
func predicate(n *plan.Scan, e *expr.Expr) (p dataset.Predicate, ok bool) {
	var operand *expr.Expr
	switch {
	case e.IsCall(expr.And), e.IsCall(expr.Or):
		return combined(n, e)
	case e.IsCall(expr.IsNull):
		p.Op, operand = dataset.IsNull, e.Args[0]
	case e.IsCall(expr.IsNotNull):
		p.Op, operand = dataset.IsNotNull, e.Args[0]
	case e.IsCall(expr.In):
		p.Op, operand = dataset.In, e.Args[0]
		for _, item := range e.Args[1:] {
			if item.Op != expr.OpLiteral {
				return p, false
			}
			if !item.Value.Null {
				p.Values = append(p.Values, item.Value)
			}
		}
	default:
		p.Values = make([]types.Value, 1)
		if p.Op, operand, p.Values[0], ok = comparison(e); !ok {
			return p, false
		}
	}
	if isWidening(operand) {
		operand = operand.Args[0]
	}
	column := slices.IndexFunc(n.Columns, func(c expr.Column) bool { return c.ID == operand.Column })
	if operand.Op != expr.OpColumn || column < 0 {
		return p, false
	}
	p.Field = n.Fields[column]
	return p, true
}

// isWidening reports whether e casts to a type whose Values are the same numbers.
func isWidening(e *expr.Expr) bool {
	if e.Op != expr.OpCast {
		return false
	}
	from, to := e.Args[0].Type, e.Type
	sameScale := from.Kind == types.Decimal && to.Kind == types.Decimal && from.Scale == to.Scale && from.Layout() == to.Layout()
	return from.IsIntegral() && to.IsIntegral() && from.Kind <= to.Kind || sameScale && from.Precision <= to.Precision
}

func combined(n *plan.Scan, e *expr.Expr) (dataset.Predicate, bool) {
	p := dataset.Predicate{Op: dataset.And}
	if e.IsCall(expr.Or) {
		p.Op = dataset.Or
	}
	for _, arg := range e.Args {
		part, ok := predicate(n, arg)
		if ok {
			p.Args = append(p.Args, part)
		} else if p.Op == dataset.Or {
			return p, false
		}
	}
	return p, len(p.Args) > 0
}

// comparison reads e as an operand, an operator and a value that is not NULL.
func comparison(e *expr.Expr) (op dataset.Op, operand *expr.Expr, value types.Value, ok bool) {
	ops, ok := map[string][2]dataset.Op{
		expr.Equal: {dataset.Equal, dataset.Equal}, expr.EqualNullSafe: {dataset.Equal, dataset.Equal},
		expr.Less: {dataset.Less, dataset.Greater}, expr.LessEqual: {dataset.LessEqual, dataset.GreaterEqual},
		expr.Greater: {dataset.Greater, dataset.Less}, expr.GreaterEqual: {dataset.GreaterEqual, dataset.LessEqual},
	}[e.Name]
	for side := 0; ok && e.Op == expr.OpCall && side < 2; side++ {
		if other := e.Args[1-side]; other.Op == expr.OpLiteral && !other.Value.Null {
			return ops[side], e.Args[side], other.Value, true
		}
	}
	return 0, nil, types.Value{}, false
}
