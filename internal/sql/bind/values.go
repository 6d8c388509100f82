package bind

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
)

// oneRow returns what a SELECT without FROM reads.
func oneRow() *relation { return &relation{node: &plan.Values{Rows: [][]*expr.Expr{{}}}} }

func (b *binder) values(n *syntax.Values) (*relation, error) {
	width := len(n.Columns)
	if n.Columns == nil && len(n.Rows) > 0 {
		width = len(n.Rows[0])
	}
	values := &plan.Values{Rows: make([][]*expr.Expr, len(n.Rows))}
	s := b.scope(&relation{}, valuesClause)
	for i, row := range n.Rows {
		if len(row) != width {
			return nil, sqlerr.InvalidInlineTableNumColumnsMismatch.New(
				"row %d of VALUES has %d columns, not %d", i+1, len(row), width)
		}
		for _, cell := range row {
			if alias, ok := cell.(*syntax.Alias); ok {
				cell = alias.Expr
			}
			e, err := s.bind(cell)
			if err != nil {
				return nil, err
			}
			if !e.IsConstant() {
				return nil, valuesClause.condition.New("VALUES can hold only constants").At(cell.Where())
			}
			values.Rows[i] = append(values.Rows[i], e)
		}
	}
	for i := range width {
		c := expr.Column{ID: b.IDs.Next(), Name: "col" + strconv.Itoa(i+1)}
		if n.Columns != nil {
			c.Name = n.Columns[i]
		}
		if err := b.unifyColumn(&c, values.Rows, i); err != nil {
			return nil, err
		}
		values.Columns = append(values.Columns, c)
	}
	return leaf(values), nil
}

// unifyColumn gives c the type of the i-th cells and casts them to it. Here a string meets no other type.
func (b *binder) unifyColumn(c *expr.Column, rows [][]*expr.Expr, i int) error {
	for _, row := range rows {
		t := row[i].Type
		common, ok := b.Dialect.CommonTypeBy(expr.WithoutStrings, c.Type, t)
		if !ok {
			return sqlerr.InvalidInlineTableIncompatibleTypesInInlineTable.New(
				"the column `%s` of VALUES mixes %s and %s", c.Name, c.Type.SQL(), t.SQL()).At(row[i].Span)
		}
		c.Type = common
	}
	for _, row := range rows {
		row[i] = b.pinZone(b.Dialect.Coerce(row[i], c.Type))
		c.Nullable = c.Nullable || row[i].Nullable
	}
	return nil
}

func (b *binder) tableFunction(n *syntax.TableFunction) (*relation, error) {
	switch {
	case isGenerator(n.Name):
		return b.generated(oneRow(), callOf(n), false, "", nil)
	case isSparkFunction(n.Name) && n.Name != "range":
		return nil, sqlerr.Unsupported("`%s` in FROM", n.Name)
	case n.Name != "range":
		return nil, sqlerr.UnresolvableTableValuedFunction.New("no table function `%s`%s",
			n.Name, sqlerr.DidYouMean(n.Name, append(slices.Sorted(maps.Keys(generatorFunctions())), "range")))
	case len(n.Args) < 1 || len(n.Args) > 4:
		return nil, sqlerr.WrongNumArgsWithoutSuggestion.New("`range` takes (end) or (start, end[, step[, partitions]])")
	}
	args := [4]int64{2: 1}
	given := args[:]
	if len(n.Args) == 1 {
		given = args[1:]
	}
	for i, arg := range n.Args {
		var err error
		if given[i], err = b.rangeArgument(arg); err != nil {
			return nil, sqlerr.Locate(err, arg.Where())
		}
	}
	if args[2] == 0 || len(n.Args) == 4 && (args[3] < 1 || args[3] > math.MaxInt32) {
		return nil, sqlerr.FailedFunctionCall.New(
			"the step of `range` cannot be 0, and its partitions must be a positive INT")
	}
	id := expr.Column{ID: b.IDs.Next(), Name: "id", Type: types.Of(types.Long)}
	return leaf(&plan.Range{Column: id, Start: args[0], End: args[1], Step: args[2], Slices: int(args[3])}), nil
}

func (b *binder) rangeArgument(arg syntax.Expr) (int64, error) {
	e, err := b.scope(&relation{}, otherClause("the arguments of `range`")).bind(arg)
	if err != nil {
		return 0, err
	}
	if e.IsConstant() && (e.Type.IsNumeric() || e.Type.Kind == types.String) {
		value, err := expr.Constant(b.Dialect.Coerce(e, types.Of(types.Long)), b.Env)
		if err != nil || !value.Null {
			return value.Int, err
		}
	}
	return 0, sqlerr.UnexpectedInputType.New("the arguments of `range` must be constant numbers, and not NULL")
}
