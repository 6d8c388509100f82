package dataframe

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
)

func (t *translator) statRelation(r *pb.Relation) (syntax.Relation, error) {
	switch k := r.GetRelType().(type) {
	case *pb.Relation_Describe:
		return t.summary(k.Describe.GetInput(), k.Describe.GetCols(), []string{"count", "mean", "stddev", "min", "max"})
	case *pb.Relation_Summary:
		statistics := k.Summary.GetStatistics()
		if len(statistics) == 0 {
			statistics = []string{"count", "mean", "stddev", "min", "25%", "50%", "75%", "max"}
		}
		return t.summary(k.Summary.GetInput(), nil, statistics)
	case *pb.Relation_Cov:
		return t.ofPair(k.Cov.GetInput(), k.Cov.GetCol1(), k.Cov.GetCol2(), "covar_samp", "cov", 0)
	case *pb.Relation_Corr:
		if k.Corr.Method != nil && k.Corr.GetMethod() != "pearson" {
			return nil, sqlerr.Unsupported("the correlation %s", k.Corr.GetMethod())
		}
		return t.ofPair(k.Corr.GetInput(), k.Corr.GetCol1(), k.Corr.GetCol2(), "corr", "corr", math.NaN())
	case *pb.Relation_ApproxQuantile:
		return t.approxQuantile(k.ApproxQuantile)
	case *pb.Relation_Crosstab:
		return t.crosstab(k.Crosstab)
	case *pb.Relation_FreqItems:
		return t.frequentItems(k.FreqItems)
	case *pb.Relation_SampleBy:
		return t.sampleBy(k.SampleBy)
	}
	return nil, sqlerr.Unsupported("the relation %s", kindOf(r, "rel_type"))
}

func illegalArgument(format string, args ...any) error {
	return sqlerr.InvalidParameterValue.New(format, args...)
}

// statInput translates the input of a statistic, and returns the columns that it is about.
func (t *translator) statInput(
	input *pb.Relation, names ...string,
) (syntax.Relation, []syntax.Expr, []types.Field, error) {
	tree, err := t.relation(input)
	if err != nil {
		return nil, nil, nil, err
	}
	columns, fields, err := t.chosen(tree, names)
	return tree, columns, fields, err
}

// summary computes all the statistics in one row, and then turns that into a row for each.
func (t *translator) summary(input *pb.Relation, names, statistics []string) (syntax.Relation, error) {
	tree, columns, fields, err := t.statInput(input, names...)
	if err != nil {
		return nil, err
	}
	result := &syntax.Aliased{Columns: []string{"summary"}}
	rows := make([]syntax.Expr, len(statistics))
	for _, field := range fields {
		if isSummarized(field.Type) {
			result.Columns = append(result.Columns, field.Name)
		}
	}
	for i, name := range statistics {
		of, err := statistic(name)
		if err != nil {
			return nil, err
		}
		row := callOf("named_struct", text("summary"), asNullable(text(name)))
		for k, column := range columns {
			number := column
			if fields[k].Type.Kind == types.String {
				number = &syntax.Cast{Value: column, Type: types.Of(types.Double), Try: true}
			}
			if fields[k].Type.Kind == types.Decimal && strings.HasSuffix(name, "%") {
				row.Args = append(row.Args, text(strconv.Itoa(k)), shortestDigits(of(column, number)))
			} else if isSummarized(fields[k].Type) {
				row.Args = append(row.Args, text(strconv.Itoa(k)), castTo(of(column, number), types.String))
			}
		}
		rows[i] = row
	}
	one := &syntax.Select{Items: []syntax.Expr{callOf("array", rows...)}}
	if len(result.Columns) > 1 {
		one.Input = tree
	}
	result.Input = &syntax.Select{Input: one, Items: []syntax.Expr{callOf("inline", &syntax.ColumnAt{})}}
	return result, nil
}

// asNullable is for a column that has no NULLs, though Spark's schema says that it can.
func asNullable(e syntax.Expr) syntax.Expr {
	return &syntax.Case{Branches: []syntax.Branch{{When: callOf("isnotnull", e), Then: e}}}
}

// shortestDigits spells a decimal with the digits of the nearest DOUBLE, which Spark's percentiles pass through.
func shortestDigits(value syntax.Expr) syntax.Expr {
	asDouble := castTo(castTo(value, types.Double), types.String)
	plain := callOf("regexp_replace", castTo(value, types.String), text(`(\.\d*[1-9])0+$|\.0+$`), text("$1"))
	return callOf("if", callOf("contains", asDouble, text("E")), plain, asDouble)
}

func isSummarized(t types.Type) bool { return t.IsNumeric() || t.Kind == types.String }

// statistic returns how one is computed from a column, or from its values as numbers.
func statistic(name string) (func(column, number syntax.Expr) syntax.Expr, error) {
	if digits, ok := strings.CutSuffix(name, "%"); ok {
		percent, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
		if err != nil || !(percent >= 0 && percent <= 100) {
			return nil, illegalArgument("%s is not a percentile from 0%% to 100%%", name)
		}
		return func(_, number syntax.Expr) syntax.Expr {
			return callOf("percentile_approx", number, doubleLiteral(percent/100))
		}, nil
	}
	name = strings.ToLower(name)
	switch name {
	case "count", "min", "max", "approx_count_distinct":
		return func(column, _ syntax.Expr) syntax.Expr { return callOf(name, column) }, nil
	case "mean", "stddev":
		return func(_, number syntax.Expr) syntax.Expr { return callOf(name, number) }, nil
	case "count_distinct":
		return func(column, _ syntax.Expr) syntax.Expr {
			return &syntax.Call{Name: "count", Args: []syntax.Expr{column}, Distinct: true}
		}, nil
	}
	return nil, illegalArgument("%s is not a statistic that summary knows", name)
}

// numbers is statInput for columns that must be numeric, which it casts to DOUBLE.
func (t *translator) numbers(input *pb.Relation, names ...string) (syntax.Relation, []syntax.Expr, error) {
	tree, columns, fields, err := t.statInput(input, names...)
	for i, field := range fields {
		if !field.Type.IsNumeric() {
			return nil, nil, illegalArgument("`%s` is %s, and the statistic needs numbers", field.Name, field.Type.SQL())
		}
		columns[i] = castTo(columns[i], types.Double)
	}
	return tree, columns, err
}

// ofPair is corr or cov, for which Spark takes a NULL as 0.
func (t *translator) ofPair(
	input *pb.Relation, first, second, function, name string, ofNothing float64,
) (syntax.Relation, error) {
	tree, columns, err := t.numbers(input, first, second)
	if err != nil {
		return nil, err
	}
	for i, column := range columns {
		columns[i] = callOf("coalesce", column, doubleLiteral(0))
	}
	value := callOf("coalesce", callOf(function, columns...), doubleLiteral(ofNothing))
	return &syntax.Select{Input: tree, Items: []syntax.Expr{aliasOf(value, name)}}, nil
}

func (t *translator) approxQuantile(r *pb.StatApproxQuantile) (syntax.Relation, error) {
	if !(r.GetRelativeError() >= 0) { // This form refuses NaN too.
		return nil, illegalArgument("the relative error cannot be negative")
	}
	tree, columns, err := t.numbers(r.GetInput(), r.GetCols()...)
	if err != nil {
		return nil, err
	}
	var probabilities []syntax.Expr
	for _, p := range r.GetProbabilities() {
		probabilities = append(probabilities, doubleLiteral(p))
	}
	accuracy := integer(int32(min(max(math.Ceil(1/r.GetRelativeError()), 1), math.MaxInt32)))
	none := &syntax.Cast{Value: callOf("array"), Type: types.ArrayOf(types.Of(types.Double), false)}
	quantiles := callOf("array")
	for _, column := range columns[:len(r.GetCols())] {
		values := withoutNaN(column, types.Of(types.Double))
		found := callOf("percentile_approx", values, callOf("array", probabilities...), accuracy)
		quantiles.Args = append(quantiles.Args, callOf("coalesce", found, none))
	}
	return &syntax.Select{Input: tree, Items: []syntax.Expr{aliasOf(quantiles, "approx_quantile")}}, nil
}

// maxCrosstabColumns is Spark's default bound on the values of a pivot.
const maxCrosstabColumns = 10_000

func (t *translator) crosstab(r *pb.StatCrosstab) (syntax.Relation, error) {
	tree, columns, _, err := t.statInput(r.GetInput(), r.GetCol1(), r.GetCol2())
	if err != nil {
		return nil, err
	}
	label := func(e syntax.Expr) syntax.Expr {
		return callOf("coalesce", castTo(e, types.String), text("null"))
	}
	labels := &syntax.Select{Input: tree, Items: []syntax.Expr{
		aliasOf(asNullable(label(columns[0])), "down"),
		aliasOf(callOf("replace", label(columns[1]), text("`"), text("")), "across"),
	}}
	down := &syntax.Column{Name: []string{"down"}}
	across := &syntax.Column{Name: []string{"across"}}
	distinct := &syntax.Select{Input: labels, Distinct: true, Items: []syntax.Expr{across}}
	sorted := &syntax.Sort{Input: distinct, Keys: []syntax.SortKey{{Expr: across}}}
	first := &syntax.Limit{Input: sorted, Count: integer(maxCrosstabColumns + 1)}
	_, rows, err := t.collectOnce(first, "the columns of crosstab")
	if err != nil {
		return nil, err
	}
	if len(rows) > maxCrosstabColumns {
		return nil, illegalArgument("%s has more than %d values, and crosstab makes a column of each",
			r.GetCol2(), maxCrosstabColumns)
	}
	counts := &syntax.Select{
		Input:   labels,
		GroupBy: &syntax.GroupBy{Keys: []syntax.Expr{down}},
		Items:   []syntax.Expr{down},
	}
	result := &syntax.Aliased{Input: counts, Columns: []string{r.GetCol1() + "_" + r.GetCol2()}}
	for _, row := range rows {
		isInColumn := syntax.Branch{When: text(row[0].Str), Then: integer(1)}
		count := callOf("count", &syntax.Case{Operand: across, Branches: []syntax.Branch{isInColumn}})
		counts.Items = append(counts.Items, count)
		result.Columns = append(result.Columns, row[0].Str)
	}
	return result, nil
}

// frequentItems returns the 1/support most frequent values of each column, among which are all that have the support.
func (t *translator) frequentItems(r *pb.StatFreqItems) (result syntax.Relation, err error) {
	support := 0.01
	if r.Support != nil {
		support = r.GetSupport()
	}
	if !(support >= 1e-4 && support <= 1) || len(r.GetCols()) == 0 {
		return nil, illegalArgument("freqItems needs columns, and a support from 0.0001 to 1")
	}
	tree, columns, _, err := t.statInput(r.GetInput(), r.GetCols()...)
	if err != nil {
		return nil, err
	}
	value := &syntax.Column{Name: []string{"value"}}
	rows := &syntax.Column{Name: []string{"rows"}}
	for i, column := range columns {
		counts := &syntax.Select{
			Input:   &syntax.Select{Input: tree, Items: []syntax.Expr{aliasOf(column, "value")}},
			GroupBy: &syntax.GroupBy{Keys: []syntax.Expr{value}},
			Items:   []syntax.Expr{value, aliasOf(callOf("count", integer(1)), "rows")},
		}
		sorted := &syntax.Sort{Input: counts, Keys: []syntax.SortKey{{Expr: rows, Descending: true}}}
		top := &syntax.Limit{Input: sorted, Count: integer(int32(1 / support))}
		// collect_list drops a NULL, but not a struct that holds one.
		list := &syntax.Field{Value: callOf("collect_list", callOf("named_struct", text("value"), value)), Name: "value"}
		name := fmt.Sprint(r.GetCols()[i], "_freqItems")
		var items syntax.Relation = &syntax.Select{Input: top, Items: []syntax.Expr{aliasOf(list, name)}}
		if result != nil {
			items = &syntax.Join{Type: syntax.CrossJoin, Left: result, Right: items}
		}
		result = items
	}
	return result, nil
}

func (t *translator) sampleBy(r *pb.StatSampleBy) (syntax.Relation, error) {
	tree, err := t.relation(r.GetInput())
	if err != nil {
		return nil, err
	}
	column, err := t.expression(r.GetCol())
	if err != nil {
		return nil, err
	}
	fraction := doubleLiteral(0)
	choice := &syntax.Case{Else: fraction}
	for _, f := range r.GetFractions() {
		if !(f.GetFraction() >= 0 && f.GetFraction() <= 1) {
			return nil, illegalArgument("the fractions of sampleBy must be from 0 to 1, not %v", f.GetFraction())
		}
		stratum, err := t.literalValue(f.GetStratum())
		if err != nil {
			return nil, err
		}
		branch := syntax.Branch{When: callOf("<=>", column, stratum), Then: doubleLiteral(f.GetFraction())}
		choice.Branches = append(choice.Branches, branch)
		fraction = choice
	}
	random := callOf("rand")
	if r.Seed != nil {
		random.Args = []syntax.Expr{long(r.GetSeed())}
	}
	return &syntax.Filter{Input: tree, Condition: callOf("<", random, fraction)}, nil
}
