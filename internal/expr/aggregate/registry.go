package aggregate

import (
	"slices"
	"strings"
	"sync"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A function is one entry of the registry.
type function struct {
	name    string
	aliases []string
	doc     string
	family  family
}

// A family is functions that differ only in a setting or two.
type family interface {
	// resolve checks and casts c.Args, and sets the type of c.Result.
	resolve(c *Call) error
	states(c Call) []types.Field
	accumulator(c Call, q *Quota) Accumulator
}

var functions = sync.OnceValue(func() []function {
	return []function{
		{"count", nil, "count(x, ...) is the number of rows where no argument is NULL; count(*) counts all rows.", counting{}},
		{"count_if", nil, "count_if(condition) is the number of rows where the condition is true.", counting{onlyTrue: true}},
		{"sum", nil, "sum(x) is the sum of numbers or intervals.", summing{}},
		{"try_sum", nil, "try_sum(x) is sum(x), with NULL in place of an overflow.", summing{lenient: true}},
		{"avg", []string{"mean"}, "avg(x) is the mean of numbers or intervals.", summing{mean: true}},
		{"try_avg", nil, "try_avg(x) is avg(x), with NULL in place of an overflow.", summing{mean: true, lenient: true}},
		{"product", nil, "product(x) is the product of numbers, as a DOUBLE. Spark has it only for DataFrames.", multiplying{}},
		{"min", nil, "min(x) is the least value.", ranking{least: true}},
		{"max", nil, "max(x) is the greatest value; NaN is above all numbers.", ranking{}},
		{"min_by", nil, "min_by(x, y) is x of a row with the least y.", ranking{least: true, by: true}},
		{"max_by", nil, "max_by(x, y) is x of a row with the greatest y.", ranking{by: true}},
		{"bool_and", []string{"every"}, "bool_and(x) is whether every x is true.", ranking{least: true, boolean: true}},
		{"bool_or", []string{"any", "some"}, "bool_or(x) is whether any x is true.", ranking{boolean: true}},
		{"first", []string{"first_value"}, "first(x[, ignoreNulls]) is x of the first row to arrive.", arriving{}},
		{"last", []string{"last_value"}, "last(x[, ignoreNulls]) is x of the last row to arrive.", arriving{last: true}},
		{"any_value", nil, "any_value(x[, ignoreNulls]) is x of some row.", arriving{}},
		{"bit_and", nil, "bit_and(x) is the bitwise AND of integers.", bitAnd},
		{"bit_or", nil, "bit_or(x) is the bitwise OR of integers.", bitOr},
		{"bit_xor", nil, "bit_xor(x) is the bitwise XOR of integers.", bitXor},
		{"bitmap_construct_agg", nil, "bitmap_construct_agg(position) is the bitmap of 4,096 bytes with those bits set.", mapping{positions: true}},
		{"bitmap_or_agg", nil, "bitmap_or_agg(b) is the bitwise OR of bitmaps.", mapping{}},
		{"bitmap_and_agg", nil, "bitmap_and_agg(b) is the bitwise AND of bitmaps.", mapping{and: true}},
		{"var_samp", []string{"variance"}, "var_samp(x) is the variance of a sample.", statistic{sample: true}},
		{"var_pop", nil, "var_pop(x) is the variance of a population.", statistic{}},
		{"stddev_samp", []string{"stddev", "std"}, "stddev_samp(x) is the standard deviation of a sample.",
			statistic{measure: deviation, sample: true}},
		{"stddev_pop", nil, "stddev_pop(x) is the standard deviation of a population.", statistic{measure: deviation}},
		{"covar_samp", nil, "covar_samp(x, y) is the covariance of a sample.", statistic{measure: covariance, sample: true}},
		{"covar_pop", nil, "covar_pop(x, y) is the covariance of a population.", statistic{measure: covariance}},
		{"corr", nil, "corr(x, y) is Pearson's coefficient of correlation.", statistic{measure: correlation, sample: true}},
		{"skewness", nil, "skewness(x) is the skewness of a population.", statistic{measure: skewness}},
		{"kurtosis", nil, "kurtosis(x) is the excess kurtosis of a population.", statistic{measure: kurtosis}},
		{"regr_count", nil, "regr_count(y, x) is the number of rows where neither is NULL.", pairCounting{}},
		{"regr_avgx", nil, "regr_avgx(y, x) is the mean of x where neither is NULL.", pairAveraging{of: 1}},
		{"regr_avgy", nil, "regr_avgy(y, x) is the mean of y where neither is NULL.", pairAveraging{of: 0}},
		{"regr_sxx", nil, "regr_sxx(y, x) is regr_count(y, x) times the variance of those x.", statistic{measure: squaresX}},
		{"regr_syy", nil, "regr_syy(y, x) is regr_count(y, x) times the variance of those y.", statistic{measure: squaresY}},
		{"regr_sxy", nil, "regr_sxy(y, x) is regr_count(y, x) times covar_pop(y, x).", statistic{measure: products}},
		{"regr_slope", nil, "regr_slope(y, x) is the slope of the least-squares line.", statistic{measure: slope}},
		{"regr_intercept", nil, "regr_intercept(y, x) is y of the least-squares line where x is 0.", statistic{measure: intercept}},
		{"regr_r2", nil, "regr_r2(y, x) is the coefficient of determination of the least-squares line.", statistic{measure: determination}},
		{"collect_list", []string{"array_agg"}, "collect_list(x) is an array of the values that are not NULL.", collecting{}},
		{"collect_set", nil, "collect_set(x) is an array of the distinct values that are not NULL.", collecting{unique: true}},
		{"listagg", []string{"string_agg"}, "listagg(x[, delimiter]) [WITHIN GROUP (ORDER BY ...)] joins strings.", joining{}},
		{"mode", nil, "mode(x[, deterministic]), or mode() WITHIN GROUP (ORDER BY x), is the most common value; of several, the first in order.", voting{}},
		{"median", nil, "median(x) is percentile(x, 0.5).", median},
		{"percentile", nil, "percentile(x, p[, frequency]) interpolates the value at p, from 0 to 1, or at each of an array of them.", weighted},
		{"percentile_cont", nil, "percentile_cont(p) WITHIN GROUP (ORDER BY x) is percentile(x, p).", continuous},
		{"percentile_disc", nil, "percentile_disc(p) WITHIN GROUP (ORDER BY x) is the first x whose cume_dist is at least p.", discrete},
		{"percentile_approx", []string{"approx_percentile"},
			"percentile_approx(x, p[, accuracy]) is the first x whose cume_dist is at least p: the value that Spark's sketch approximates.", approximate},
		{"approx_count_distinct", nil, "approx_count_distinct(x[, relativeError]) is Spark's HyperLogLog++ estimate of count(DISTINCT x).", sketching{}},
	}
})

// unsupported is Spark's other aggregate functions.
const unsupported = `approx_top_k approx_top_k_accumulate approx_top_k_combine
	count_min_sketch histogram_numeric hll_sketch_agg hll_union_agg kll_sketch_agg_bigint
	kll_sketch_agg_double kll_sketch_agg_float schema_of_variant_agg theta_intersection_agg theta_sketch_agg theta_union_agg`

func isUnsupported(name string) bool {
	for other := range strings.FieldsSeq(unsupported) {
		if strings.EqualFold(name, other) {
			return true
		}
	}
	return false
}

func lookup(name string) *function {
	name = strings.ToLower(name)
	all := functions()
	for i := range all {
		if all[i].name == name || slices.Contains(all[i].aliases, name) {
			return &all[i]
		}
	}
	return nil
}

// IsFunction reports whether Spark has an aggregate function of the name, even one that Resolve refuses.
func IsFunction(name string) bool { return lookup(name) != nil || isUnsupported(name) }

// Names returns the names and aliases of the supported functions, sorted.
func Names() []string {
	var names []string
	for _, f := range functions() {
		names = append(append(names, f.name), f.aliases...)
	}
	slices.Sort(names)
	return names
}

// Doc returns the line that describes one of Names.
func Doc(name string) string {
	if f := lookup(name); f != nil {
		return f.doc
	}
	return ""
}

// Resolve is Use.Resolve for a call that is only a name and arguments.
func Resolve(d expr.Dialect, name string, args []*expr.Expr) (Call, error) {
	return Use{Dialect: d, Name: name, Args: args}.Resolve()
}

// Resolve returns the call, with the casts that Spark would add to its arguments and the type of its result.
func (u Use) Resolve() (Call, error) {
	name := u.Name
	f := lookup(name)
	switch {
	case f == nil && isUnsupported(name):
		return Call{}, sqlerr.Unsupported("the aggregate function `%s`", strings.ToLower(name))
	case f == nil:
		return Call{}, sqlerr.UnresolvedRoutine.New("no aggregate function `%s`%s", name, sqlerr.DidYouMean(name, Names()))
	}
	c := Call{Function: f.name, Dialect: u.Dialect, Args: slices.Clone(u.Args), Distinct: u.Distinct, Result: expr.Column{Nullable: true}}
	err := u.refuseOrder()
	if family, ok := f.family.(configured); ok {
		err = family.configure(&c, u)
	}
	if err == nil {
		err = f.family.resolve(&c)
	}
	return c, err
}
