package aggregate

import (
	"slices"
	"strings"
	"sync"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/types"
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
		{"var_samp", []string{"variance"}, "var_samp(x) is the variance of a sample.", statistic{sample: true}},
		{"var_pop", nil, "var_pop(x) is the variance of a population.", statistic{}},
		{"stddev_samp", []string{"stddev", "std"}, "stddev_samp(x) is the standard deviation of a sample.",
			statistic{measure: deviation, sample: true}},
		{"stddev_pop", nil, "stddev_pop(x) is the standard deviation of a population.", statistic{measure: deviation}},
		{"covar_samp", nil, "covar_samp(x, y) is the covariance of a sample.", statistic{measure: covariance, sample: true}},
		{"covar_pop", nil, "covar_pop(x, y) is the covariance of a population.", statistic{measure: covariance}},
		{"corr", nil, "corr(x, y) is Pearson's coefficient of correlation.", statistic{measure: correlation, sample: true}},
	}
})

// unsupported is Spark's other aggregate functions.
const unsupported = `approx_count_distinct approx_percentile approx_top_k approx_top_k_accumulate approx_top_k_combine
	array_agg bitmap_and_agg bitmap_construct_agg bitmap_or_agg collect_list collect_set count_min_sketch
	histogram_numeric hll_sketch_agg hll_union_agg kll_sketch_agg_bigint kll_sketch_agg_double kll_sketch_agg_float
	kurtosis listagg median mode percentile percentile_approx percentile_cont percentile_disc regr_avgx regr_avgy
	regr_count regr_intercept regr_r2 regr_slope regr_sxx regr_sxy regr_syy schema_of_variant_agg skewness string_agg
	theta_intersection_agg theta_sketch_agg theta_union_agg`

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

// Resolve returns the call of a function, with the casts that Spark would add to its arguments and
// the type of its result. count(*) is count of no arguments, and IGNORE NULLS is a last argument of true.
func Resolve(d expr.Dialect, name string, args []*expr.Expr) (Call, error) {
	f := lookup(name)
	switch {
	case f == nil && isUnsupported(name):
		return Call{}, sqlerr.Unsupported("the aggregate function `%s`", strings.ToLower(name))
	case f == nil:
		return Call{}, sqlerr.New("UNRESOLVED_ROUTINE", "no aggregate function `%s`%s", name, sqlerr.DidYouMean(name, Names()))
	}
	c := Call{Function: f.name, Dialect: d, Args: slices.Clone(args), Result: expr.Column{Nullable: true}}
	if err := f.family.resolve(&c); err != nil {
		return Call{}, err
	}
	return c, nil
}
