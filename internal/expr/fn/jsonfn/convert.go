package jsonfn

import (
	"cmp"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/define"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/expr/textcodec"
	"github.com/dovetail/dovetail/internal/value/spark/jsontext"
	"github.com/dovetail/dovetail/internal/value/types"
)

func jsonOptionsOf(name string, args []*expr.Expr, index int, env expr.Env) (textcodec.Options, error) {
	o := textcodec.DefaultOptions(env)
	err := define.EachOption(jsontext.Options(), name, args, index, env, o.SetJSON)
	return o, err
}

func fromJSONFunction() expr.Function {
	return expr.Function{
		Name: "from_json",
		Title: expr.Title{
			Patterns: map[string]string{
				"from_json/2": "from_json(%)",
				"from_json/3": "from_json(%)",
			},
			ByType: fromJSONTitle,
		},
		Doc: "from_json(json, schema[, options]) reads a struct, an array or a map, " +
			"with a schema such as 'a INT, b ARRAY<STRING>' or one in Spark's JSON.",
		Params:    []expr.Param{expr.AnyParam, expr.AnyParam, expr.AnyParam},
		Optional:  1,
		AddsNulls: true,
		Kernel:    fromJSONKernel,
		Schema:    jsonSchema,
		Resolve: func(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
			return types.StructOf(), define.RequireStrings("from_json", args[:1])
		},
		Fails: func(e *expr.Expr) bool {
			o, err := jsonOptionsOf(e.Name, e.Args, 2, expr.Env{})
			return err != nil || o.FailFast || len(o.Patterns) > 0
		},
	}
}

func fromJSONKernel(e *expr.Expr, env expr.Env) (kernel.Func, error) {
	options, err := jsonOptionsOf(e.Name, e.Args, 2, env)
	if err != nil {
		return nil, err
	}
	return textcodec.FromJSON(e.Type, options)
}

func jsonSchema(t types.Type) (types.Type, error) {
	if !t.IsNested() {
		return t, sqlerr.DatatypeMismatchInvalidJSONSchema.New(
			"the schema must be a struct, an array or a map, not %s", t.SQL())
	}
	return t.AsNullable(), nil
}

func fromJSONTitle(_ string, _ int, _ types.Type, call *expr.Expr) string {
	if call.Type.Kind == types.Map {
		return "entries"
	}
	return ""
}

func schemaOfJSONFunction() expr.Function {
	return expr.Function{
		Name:     "schema_of_json",
		Title:    expr.Title{Patterns: map[string]string{"schema_of_json/2": "schema_of_json(%)"}},
		Doc:      "schema_of_json(json[, options]) is the type of a constant example, for from_json.",
		Params:   []expr.Param{expr.AnyParam, expr.AnyParam},
		Optional: 1,
		Expand:   expandSchemaOfJSON,
	}
}

func expandSchemaOfJSON(_ expr.Builder, args []*expr.Expr) (*expr.Expr, error) {
	const name = "schema_of_json"
	options, err := jsonOptionsOf(name, args, 1, expr.Env{})
	if err != nil {
		return nil, err
	}
	example, err := define.ConstantArgument(name, args, 0)
	if err != nil {
		return nil, err
	}
	if example.Null || args[0].Type.Kind != types.String {
		return nil, expr.WrongArgument(name, 0, "a STRING that is not NULL", args[0])
	}
	if jsontext.IsBlank(example.Str) {
		example.Str = "null"
	}
	v, ok := jsontext.First(example.Str, options.NonNumbers)
	if !ok {
		return nil, sqlerr.MalformedRecordInParsingWithoutSuggestion.New("%.200q is not JSON", example.Str)
	}
	return expr.StringLiteral(textcodec.SchemaOfJSON(v)), nil
}

func toJSONFunction() expr.Function {
	return expr.Function{
		Name:      "to_json",
		Title:     expr.Title{Patterns: map[string]string{"to_json/2": "to_json(%)"}},
		Doc:       "to_json(x[, options]) is a struct, an array or a map as JSON, without the fields that are NULL.",
		Params:    []expr.Param{expr.AnyParam, expr.AnyParam},
		Optional:  1,
		AddsNulls: true,
		Kernel:    toJSONKernel,
		Fails:     func(e *expr.Expr) bool { return len(e.Args) > 1 },
		Resolve: func(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
			if !args[0].Type.IsNested() {
				return types.Type{}, expr.WrongArgument("to_json", 0, "a struct, an array or a map", args[0])
			}
			_, err := jsonWriting(args, expr.Env{})
			return types.Of(types.String), cmp.Or(textcodec.CheckJSONKeys(args[0].Type), err)
		},
	}
}

func toJSONKernel(e *expr.Expr, env expr.Env) (kernel.Func, error) { return jsonWriting(e.Args, env) }

func jsonWriting(args []*expr.Expr, env expr.Env) (kernel.Func, error) {
	options, err := jsonOptionsOf("to_json", args, 1, env)
	if err != nil {
		return nil, err
	}
	return textcodec.ToJSON(args[0].Type, options)
}
