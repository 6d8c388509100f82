// Package csvfn is the functions that read and write records of CSV.
package csvfn

import (
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/define"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/expr/textcodec"
	"github.com/dovetail/dovetail/internal/value/spark/csvtext"
	"github.com/dovetail/dovetail/internal/value/types"
)

// Functions returns the family's entries.
func Functions() []expr.Function {
	return []expr.Function{
		{
			Name:  "from_csv",
			Title: expr.Title{Patterns: map[string]string{"from_csv/2": "from_csv(%)", "from_csv/3": "from_csv(%)"}},
			Doc: "from_csv(csv, schema[, options]) reads a record as a struct, " +
				"with a schema such as 'a INT, b STRING'.",
			Params:   []expr.Param{expr.AnyParam, expr.AnyParam, expr.AnyParam},
			Optional: 1,
			Kernel:   fromCSVKernel,
			Schema:   csvSchema,
			Resolve: func(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
				return types.StructOf(), define.RequireStrings("from_csv", args[:1])
			},
			Fails: func(e *expr.Expr) bool {
				o, err := csvOptionsOf(e.Name, e.Args, 2, expr.Env{})
				return err != nil || o.FailFast || len(o.Patterns) > 0
			},
		},
		{
			Name:      "to_csv",
			Title:     expr.Title{Patterns: map[string]string{"to_csv/2": "to_csv(%)"}},
			Doc:       "to_csv(struct[, options]) is the fields as a record of CSV.",
			Params:    []expr.Param{expr.AnyParam, expr.AnyParam},
			Optional:  1,
			AddsNulls: true,
			Kernel:    toCSVKernel,
			Fails:     func(e *expr.Expr) bool { return len(e.Args) > 1 },
			Resolve: func(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
				if args[0].Type.Kind != types.Struct {
					return types.Type{}, sqlerr.DatatypeMismatchUnsupportedInputType.New(
						"`to_csv` takes a struct, not %s", args[0].Type.SQL())
				}
				_, err := csvWriting(args, expr.Env{})
				return types.Of(types.String), err
			},
		},
		{
			Name:     "schema_of_csv",
			Title:    expr.Title{Patterns: map[string]string{"schema_of_csv/2": "schema_of_csv(%)"}},
			Doc:      "schema_of_csv(csv[, options]) is the type of a constant example, for from_csv.",
			Params:   []expr.Param{expr.AnyParam, expr.AnyParam},
			Optional: 1,
			Expand:   expandSchemaOfCSV,
		},
	}
}

func csvOptionsOf(name string, args []*expr.Expr, index int, env expr.Env) (*textcodec.CSVOptions, error) {
	o := &textcodec.CSVOptions{Options: textcodec.DefaultOptions(env), Syntax: csvtext.ForReading(), PreferDate: true}
	if name == "to_csv" {
		o.Syntax = csvtext.ForWriting()
	}
	targets := o.Targets()
	targets["preferdate"] = &o.PreferDate
	err := define.EachOption(csvtext.Options(), name, args, index, env, func(key, value string) (err error) {
		switch to := targets[key].(type) {
		case *string:
			*to = value
		case *bool:
			*to, err = textcodec.BooleanOption(key, value)
		case *byte:
			*to = (value + "\x00")[0]
			if len(value) > 1 {
				err = sqlerr.InvalidOptions.New("the option %s must be one ASCII character, not %.80q", key, value)
			}
		default:
			err = o.SetShared(key, value)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	o.Separator, err = csvtext.UnescapeSeparator(o.Separator)
	if err == nil && o.Separator == "" {
		return nil, sqlerr.InvalidDelimiterValueEmptyString.New("the option sep cannot be empty")
	}
	return o, err
}

func fromCSVKernel(e *expr.Expr, env expr.Env) (kernel.Func, error) {
	options, err := csvOptionsOf(e.Name, e.Args, 2, env)
	if err != nil {
		return nil, err
	}
	return textcodec.FromCSV(e.Type, options)
}

func expandSchemaOfCSV(_ expr.Builder, args []*expr.Expr) (*expr.Expr, error) {
	const name = "schema_of_csv"
	options, err := csvOptionsOf(name, args, 1, expr.Env{})
	if err != nil {
		return nil, err
	}
	example, err := define.ConstantArgument(name, args, 0)
	switch {
	case err != nil:
		return nil, err
	case example.Null:
		return nil, sqlerr.DatatypeMismatchUnexpectedNull.New("the example of `%s` cannot be NULL", name)
	case args[0].Type.Kind != types.String || options.IsNoRecord(example.Str):
		return nil, expr.WrongArgument(name, 0, "a STRING that holds a record", args[0])
	}
	schema, err := textcodec.SchemaOfCSV(example.Str, options)
	if err != nil {
		return nil, err
	}
	return expr.StringLiteral(schema), nil
}

func toCSVKernel(e *expr.Expr, env expr.Env) (kernel.Func, error) { return csvWriting(e.Args, env) }

func csvWriting(args []*expr.Expr, env expr.Env) (kernel.Func, error) {
	options, err := csvOptionsOf("to_csv", args, 1, env)
	if err != nil {
		return nil, err
	}
	return textcodec.ToCSV(options)
}

func csvSchema(t types.Type) (types.Type, error) {
	if t.Kind != types.Struct {
		return t, sqlerr.InvalidSchemaNonStructType.New("the schema must be a struct, not %s", t.SQL())
	}
	return t.AsNullable(), nil
}
