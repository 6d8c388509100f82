package aggregate

import (
	"strings"

	"github.com/dovetail/dovetail/internal/expr"
)

// Builtins returns a new list of the aggregate functions that dovetail has.
func Builtins() []Function {
	return []Function{
		{
			Name:   "count",
			Doc:    "count(x, ...) is the number of rows where no argument is NULL; count(*) counts all rows.",
			family: counting{},
		},
		{
			Name:   "count_if",
			Doc:    "count_if(condition) is the number of rows where the condition is true.",
			family: counting{onlyTrue: true},
		},
		{Name: "sum", Doc: "sum(x) is the sum of numbers or intervals.", family: summing{}},
		{
			Name:   "try_sum",
			Doc:    "try_sum(x) is sum(x), with NULL in place of an overflow.",
			family: summing{lenient: true},
		},
		{
			Name:    "avg",
			Aliases: []string{"mean"},
			Doc:     "avg(x) is the mean of numbers or intervals.",
			family:  summing{mean: true},
		},
		{
			Name:   "try_avg",
			Doc:    "try_avg(x) is avg(x), with NULL in place of an overflow.",
			family: summing{mean: true, lenient: true},
		},
		{
			Name:   "product",
			Doc:    "product(x) is the product of numbers, as a DOUBLE. Spark has it only for DataFrames.",
			family: multiplying{},
		},
		{Name: "min", Doc: "min(x) is the least value.", family: ranking{least: true}},
		{Name: "max", Doc: "max(x) is the greatest value; NaN is above all numbers.", family: ranking{}},
		{Name: "min_by", Doc: "min_by(x, y) is x of a row with the least y.", family: ranking{least: true, by: true}},
		{Name: "max_by", Doc: "max_by(x, y) is x of a row with the greatest y.", family: ranking{by: true}},
		{
			Name:    "bool_and",
			Aliases: []string{"every"},
			Doc:     "bool_and(x) is whether every x is true.",
			family:  ranking{least: true, boolean: true},
		},
		{
			Name:    "bool_or",
			Aliases: []string{"any", "some"},
			Doc:     "bool_or(x) is whether any x is true.",
			family:  ranking{boolean: true},
		},
		{
			Name:              "first",
			Aliases:           []string{"first_value"},
			Doc:               "first(x[, ignoreNulls]) is x of the first row to arrive.",
			TakesIgnoreNulls:  true,
			PrintsOneArgument: true,
			family:            arriving{},
		},
		{
			Name:              "last",
			Aliases:           []string{"last_value"},
			Doc:               "last(x[, ignoreNulls]) is x of the last row to arrive.",
			TakesIgnoreNulls:  true,
			PrintsOneArgument: true,
			family:            arriving{last: true},
		},
		{
			Name:              "any_value",
			Doc:               "any_value(x[, ignoreNulls]) is x of some row.",
			TakesIgnoreNulls:  true,
			PrintsOneArgument: true,
			family:            arriving{},
		},
		{Name: "bit_and", Doc: "bit_and(x) is the bitwise AND of integers.", family: bitAnd},
		{Name: "bit_or", Doc: "bit_or(x) is the bitwise OR of integers.", family: bitOr},
		{Name: "bit_xor", Doc: "bit_xor(x) is the bitwise XOR of integers.", family: bitXor},
		{
			Name:   "bitmap_construct_agg",
			Doc:    "bitmap_construct_agg(position) is the bitmap of 4,096 bytes with those bits set.",
			family: mapping{positions: true},
		},
		{Name: "bitmap_or_agg", Doc: "bitmap_or_agg(b) is the bitwise OR of bitmaps.", family: mapping{}},
		{Name: "bitmap_and_agg", Doc: "bitmap_and_agg(b) is the bitwise AND of bitmaps.", family: mapping{and: true}},
		{
			Name:    "var_samp",
			Aliases: []string{"variance"},
			Doc:     "var_samp(x) is the variance of a sample.",
			family:  statistic{sample: true},
		},
		{Name: "var_pop", Doc: "var_pop(x) is the variance of a population.", family: statistic{}},
		{
			Name:    "stddev_samp",
			Aliases: []string{"stddev", "std"},
			Doc:     "stddev_samp(x) is the standard deviation of a sample.",
			family:  statistic{measure: deviation, sample: true},
		},
		{
			Name:   "stddev_pop",
			Doc:    "stddev_pop(x) is the standard deviation of a population.",
			family: statistic{measure: deviation},
		},
		{
			Name:   "covar_samp",
			Doc:    "covar_samp(x, y) is the covariance of a sample.",
			family: statistic{measure: covariance, sample: true},
		},
		{
			Name:   "covar_pop",
			Doc:    "covar_pop(x, y) is the covariance of a population.",
			family: statistic{measure: covariance},
		},
		{
			Name:   "corr",
			Doc:    "corr(x, y) is Pearson's coefficient of correlation.",
			family: statistic{measure: correlation, sample: true},
		},
		{Name: "skewness", Doc: "skewness(x) is the skewness of a population.", family: statistic{measure: skewness}},
		{
			Name:   "kurtosis",
			Doc:    "kurtosis(x) is the excess kurtosis of a population.",
			family: statistic{measure: kurtosis},
		},
		{
			Name:   "regr_count",
			Doc:    "regr_count(y, x) is the number of rows where neither is NULL.",
			family: pairCounting{},
		},
		{
			Name:   "regr_avgx",
			Doc:    "regr_avgx(y, x) is the mean of x where neither is NULL.",
			family: pairAveraging{of: 1},
		},
		{
			Name:   "regr_avgy",
			Doc:    "regr_avgy(y, x) is the mean of y where neither is NULL.",
			family: pairAveraging{of: 0},
		},
		{
			Name:   "regr_sxx",
			Doc:    "regr_sxx(y, x) is regr_count(y, x) times the variance of those x.",
			family: statistic{measure: squaresX},
		},
		{
			Name:   "regr_syy",
			Doc:    "regr_syy(y, x) is regr_count(y, x) times the variance of those y.",
			family: statistic{measure: squaresY},
		},
		{
			Name:   "regr_sxy",
			Doc:    "regr_sxy(y, x) is regr_count(y, x) times covar_pop(y, x).",
			family: statistic{measure: products},
		},
		{
			Name:   "regr_slope",
			Doc:    "regr_slope(y, x) is the slope of the least-squares line.",
			family: statistic{measure: slope},
		},
		{
			Name:   "regr_intercept",
			Doc:    "regr_intercept(y, x) is y of the least-squares line where x is 0.",
			family: statistic{measure: intercept},
		},
		{
			Name:   "regr_r2",
			Doc:    "regr_r2(y, x) is the coefficient of determination of the least-squares line.",
			family: statistic{measure: determination},
		},
		{
			Name:    "collect_list",
			Aliases: []string{"array_agg"},
			Doc:     "collect_list(x) is an array of the values that are not NULL.",
			Title:   expr.Title{Names: map[string]string{"array_agg": "collect_list"}},
			family:  collecting{},
		},
		{
			Name:   "collect_set",
			Doc:    "collect_set(x) is an array of the distinct values that are not NULL.",
			family: collecting{unique: true},
		},
		{
			Name:    "listagg",
			Aliases: []string{"string_agg"},
			Doc:     "listagg(x[, delimiter]) [WITHIN GROUP (ORDER BY ...)] joins strings.",
			Title:   expr.Title{Defaults: map[int]string{2: "NULL"}},
			family:  joining{},
		},
		{
			Name: "mode",
			Doc: "mode(x[, deterministic]), or mode() WITHIN GROUP (ORDER BY x), is the most common value; " +
				"of several, the first in order.",
			family: voting{},
		},
		{Name: "median", Doc: "median(x) is percentile(x, 0.5).", family: median},
		{
			Name: "percentile",
			Doc: "percentile(x, p[, frequency]) interpolates the value at p, from 0 to 1, " +
				"or at each of an array of them.",
			Title:  expr.Title{Defaults: map[int]string{3: "1"}},
			family: weighted,
		},
		{
			Name:   "percentile_cont",
			Doc:    "percentile_cont(p) WITHIN GROUP (ORDER BY x) is percentile(x, p).",
			family: continuous,
		},
		{
			Name:   "percentile_disc",
			Doc:    "percentile_disc(p) WITHIN GROUP (ORDER BY x) is the first x whose cume_dist is at least p.",
			family: discrete,
		},
		{
			Name:    "percentile_approx",
			Aliases: []string{"approx_percentile"},
			Doc: "percentile_approx(x, p[, accuracy]) is the first x whose cume_dist is at least p: " +
				"the value that Spark's sketch approximates.",
			Title:  expr.Title{Defaults: map[int]string{3: "10000"}},
			family: approximate,
		},
		{
			Name: "approx_count_distinct",
			Doc: "approx_count_distinct(x[, relativeError]) is Spark's HyperLogLog++ estimate of " +
				"count(DISTINCT x).",
			PrintsOneArgument: true,
			family:            sketching{},
		},
	}
}

// unsupported is Spark's other aggregate functions.
const unsupported = `approx_top_k approx_top_k_accumulate approx_top_k_combine count_min_sketch histogram_numeric
	hll_sketch_agg hll_union_agg kll_sketch_agg_bigint kll_sketch_agg_double kll_sketch_agg_float
	schema_of_variant_agg theta_intersection_agg theta_sketch_agg theta_union_agg`

// IsUnsupported reports whether the name is that of an aggregate function that only Spark has.
func IsUnsupported(name string) bool {
	for other := range strings.FieldsSeq(unsupported) {
		if strings.EqualFold(name, other) {
			return true
		}
	}
	return false
}
