// Package volatilefn is the functions that depend on the expr.Task: random values, and where a row is.
package volatilefn

import (
	"encoding/binary"
	"encoding/hex"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/define"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/spark/sparkrand"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// Poisson is the function of a mean and a seed that says how often a sample with replacement has a row.
const Poisson = "poisson draw"

// RowPosition is a number that grows from row to row and from partition to partition. Only its order has a meaning.
const RowPosition = "row position"

// PartitionID is the function that gives the number of the row's partition.
const PartitionID = "spark_partition_id"

const inputFileName = "input_file_name"

// Functions returns the family's entries.
func Functions() []expr.Function {
	functions := []expr.Function{
		{
			Name:    "rand",
			Title:   expr.Title{Patterns: map[string]string{"random/0": "rand()", "random/1": "rand(%)"}},
			Aliases: []string{"random"},
			Doc:     "rand([seed]) is a random DOUBLE from 0 up to 1.",
			Params:  []expr.Param{expr.AnyParam},
			Seeded:  true,
			Resolve: withSeed("rand", types.Double),
			Kernel:  drawing((*sparkrand.XORShift).Float64),
		},
		{
			Name:    "randn",
			Doc:     "randn([seed]) is a random DOUBLE of the standard normal distribution.",
			Params:  []expr.Param{expr.AnyParam},
			Seeded:  true,
			Resolve: withSeed("randn", types.Double),
			Kernel:  drawing((*sparkrand.XORShift).Normal),
		},
		{
			Name: "uniform",
			Doc: "uniform(least, bound[, seed]) is a random number from one constant up to another, " +
				"in the wider type.",
			Params: []expr.Param{expr.NumericParam.Uncast(), expr.NumericParam.Uncast(), expr.AnyParam},
			Seeded: true,
			Expand: expandUniform,
		},
		{
			Name:    "randstr",
			Doc:     "randstr(length[, seed]) is a random string of letters and digits.",
			Params:  []expr.Param{expr.IntParam, expr.AnyParam},
			Seeded:  true,
			Resolve: resolveRandomString,
			Kernel:  randomStringKernel,
		},
		{
			Name:    "uuid",
			Title:   expr.Title{Patterns: map[string]string{"uuid/1": "uuid()"}},
			Doc:     "uuid([seed]) is a random UUID of version 4.",
			Params:  []expr.Param{expr.AnyParam},
			Seeded:  true,
			Resolve: withSeed("uuid", types.String),
			Kernel:  uuidKernel,
		},
		{
			Name:   "monotonically_increasing_id",
			Result: types.Long,
			Kernel: increasingIDKernel,
			Doc:    "monotonically_increasing_id() is the partition's number times 2^33, plus the row's number in it.",
		},
		{
			Name:    Poisson,
			Params:  []expr.Param{{types.Double}, expr.AnyParam},
			Seeded:  true,
			Resolve: resolvePoisson,
			Kernel:  poissonKernel,
		},
		rowPositionFunction(),
		{
			Name:      PartitionID,
			Title:     expr.Title{Names: define.InCapitals(PartitionID)},
			OrderFree: true,
			Doc:       "spark_partition_id() is the number of the row's partition.",
			Result:    types.Int,
			Kernel:    partitionKernel,
		},
		{
			Name:      inputFileName,
			OrderFree: true,
			Doc: "input_file_name() is the URI of the file being read, " +
				"or the empty string once rows are shuffled.",
			Result: types.String,
			Kernel: fileNameKernel,
		},
	}
	for i := range functions {
		functions[i].Volatile = true
		functions[i].Nullable = expr.NeverNull
	}
	return append(functions, shuffleFunction())
}

// withSeed is the Resolver of a function whose last argument is a seed. That becomes a BIGINT literal.
func withSeed(name string, result types.Kind) expr.Resolver {
	return func(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
		last := len(args) - 1
		if !args[last].IsConstant() {
			return types.Type{}, sqlerr.SeedExpressionIsUnfoldable.New(
				"the seed of `%s` must be a constant", name).At(args[last].Span)
		}
		if kind := args[last].Type.Kind; kind != types.Int && kind != types.Long && kind != types.Null {
			return types.Type{}, expr.WrongArgument(name, last, "INT or BIGINT", args[last])
		}
		seed, err := expr.Constant(args[last], expr.Env{})
		args[last] = expr.Literal(types.Of(types.Long), types.Value{Int: seed.Int * int64(vector.Bit(!seed.Null))})
		return types.Of(result), err
	}
}

// generator returns the call's generator, which each partition seeds anew.
func generator[T any](e *expr.Expr, env expr.Env, seeded func(int64) T) *T {
	seed := e.Args[len(e.Args)-1].Value.Int
	return expr.NewState(env.Task, func(partition int) T { return seeded(seed + int64(partition)) })
}

// NewRowPosition returns a call of RowPosition.
func NewRowPosition() *expr.Expr {
	return &expr.Expr{
		Op:       expr.OpCall,
		Name:     RowPosition,
		Function: new(rowPositionFunction()),
		Type:     types.Of(types.Long),
	}
}

func rowPositionFunction() expr.Function {
	return expr.Function{
		Name:      RowPosition,
		Result:    types.Long,
		Nullable:  expr.NeverNull,
		Volatile:  true,
		OrderFree: true,
		Kernel:    increasingIDKernel,
	}
}

func drawing(draw func(*sparkrand.XORShift) float64) expr.Maker {
	return func(e *expr.Expr, env expr.Env) (kernel.Func, error) {
		random := generator(e, env, sparkrand.NewXORShift)
		return func(f *kernel.Frame) (*vector.Vector, error) {
			out := kernel.Output[float64](f)
			for row := range out {
				out[row] = draw(random)
			}
			return kernel.Finish(f, out)
		}, nil
	}
}

func resolvePoisson(d expr.Dialect, args []*expr.Expr) (types.Type, error) {
	if args[0].Value.Float >= sparkrand.MaxPoissonMean {
		return types.Type{}, sqlerr.Unsupported(
			"a sample with replacement whose fraction is %d or more", sparkrand.MaxPoissonMean)
	}
	return withSeed("sample", types.Int)(d, args)
}

func poissonKernel(e *expr.Expr, env expr.Env) (kernel.Func, error) {
	random := expr.NewState(env.Task, func(partition int) sparkrand.Poisson {
		return sparkrand.NewPoisson(e.Args[0].Value.Float, e.Args[1].Value.Int, partition)
	})
	return func(f *kernel.Frame) (*vector.Vector, error) {
		out := kernel.Output[int32](f)
		for row := range out {
			out[row] = random.Count()
		}
		return kernel.Finish(f, out)
	}, nil
}

func expandUniform(b expr.Builder, args []*expr.Expr) (*expr.Expr, error) {
	t := uniformType(args[0].Type, args[1].Type)
	double := types.Of(types.Double)
	asDoubles := []*expr.Expr{expr.Coerce(args[0], double), expr.Coerce(args[1], double)}
	var bounds [2]float64
	for i := range bounds {
		bound, err := define.ConstantArgument("uniform", asDoubles, i)
		if err != nil || bound.Null {
			return expr.Literal(t, types.Value{Null: true}), err
		}
		bounds[i] = bound.Float
	}
	draw, err := b.ANSI().Call("rand", args[2])
	if err != nil {
		return nil, err
	}
	scaled, err := expr.Call("*", expr.Literal(double, types.Value{Float: bounds[1] - bounds[0]}), draw)
	if err != nil {
		return nil, err
	}
	moved, err := expr.Call("+", expr.Literal(double, types.Value{Float: bounds[0]}), scaled)
	if err != nil {
		return nil, err
	}
	return b.Coerce(moved, t), nil
}

// uniformType returns the type of one of the bounds: Spark makes no wider one for the two.
func uniformType(least, bound types.Type) types.Type {
	if least.Kind == types.Decimal && bound.Kind == types.Decimal {
		if least.Scale >= bound.Scale && expr.WholeDigits(least) >= expr.WholeDigits(bound) {
			return least
		}
		return bound
	}
	for _, kind := range []types.Kind{types.Double, types.Float, types.Decimal} {
		if least.Kind == kind {
			return least
		}
		if bound.Kind == kind {
			return bound
		}
	}
	integer, _ := expr.CommonType(least, bound)
	return integer
}

func resolveRandomString(d expr.Dialect, args []*expr.Expr) (types.Type, error) {
	length, err := define.ConstantArgument("randstr", args, 0)
	if err != nil {
		return types.Type{}, err
	}
	if length.Int < 0 {
		return types.Type{}, sqlerr.InvalidParameterValueLength.New("the length of `randstr` cannot be %d", length.Int)
	}
	args[0] = expr.IntLiteral(int(length.Int) * vector.Bit(!length.Null))
	return withSeed("randstr", types.String)(d, args)
}

func randomStringKernel(e *expr.Expr, env expr.Env) (kernel.Func, error) {
	const alphabet = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	random := generator(e, env, sparkrand.NewXORShift)
	length := e.Args[0].Value.Int
	return func(f *kernel.Frame) (*vector.Vector, error) {
		return kernel.EachRow(f, func(int) (string, error) {
			text, err := f.TextRoom(length)
			if err != nil {
				return "", err
			}
			for range length {
				n := random.Int32() % int32(len(alphabet))
				text = append(text, alphabet[max(n, -n)])
			}
			return vector.AsString(text), nil
		})
	}, nil
}

func shuffleKernel(e *expr.Expr, env expr.Env) (kernel.Func, error) {
	random := generator(e, env, sparkrand.NewTwister)
	return define.Rearranging(func(parts []string) []string {
		for i := range parts {
			j := random.Below(i + 1)
			parts[i], parts[j] = parts[j], parts[i]
		}
		return parts
	})(e, env)
}

func uuidKernel(e *expr.Expr, env expr.Env) (kernel.Func, error) {
	random := generator(e, env, sparkrand.NewTwister)
	return func(f *kernel.Frame) (*vector.Vector, error) {
		return kernel.EachText(f, func(dst []byte, _ int) ([]byte, error) {
			const version, variant = 0x4000, 1 << 63
			var id [16]byte
			binary.BigEndian.PutUint64(id[:], random.Uint64()&^0xf000|version)
			binary.BigEndian.PutUint64(id[8:], random.Uint64()&^(3<<62)|variant)
			for _, group := range [...][]byte{id[:4], id[4:6], id[6:8], id[8:10]} {
				dst = append(hex.AppendEncode(dst, group), '-')
			}
			return hex.AppendEncode(dst, id[10:]), nil
		})
	}, nil
}

func increasingIDKernel(_ *expr.Expr, env expr.Env) (kernel.Func, error) {
	next := expr.NewState(env.Task, func(partition int) int64 { return int64(partition) << 33 })
	return func(f *kernel.Frame) (*vector.Vector, error) {
		out := kernel.Output[int64](f)
		first := *next
		for row := range out {
			out[row] = first + int64(row)
		}
		*next += int64(len(out))
		return kernel.Finish(f, out)
	}, nil
}

func partitionKernel(_ *expr.Expr, env expr.Env) (kernel.Func, error) {
	partition := expr.NewState(env.Task, func(partition int) int32 { return int32(partition) })
	return func(f *kernel.Frame) (*vector.Vector, error) {
		return kernel.Finish(f, vector.Fill(kernel.Output[int32](f), *partition))
	}, nil
}

func fileNameKernel(e *expr.Expr, env expr.Env) (kernel.Func, error) {
	names := kernel.Prepared[*vector.Dictionary]{Prepare: func(uri string) (*vector.Dictionary, error) {
		return vector.NewConstant(e.Type, types.Value{Str: uri}), nil
	}}
	file := new(string)
	if env.Task != nil && env.Task.File != nil {
		file = env.Task.File
	}
	return func(f *kernel.Frame) (*vector.Vector, error) {
		name, err := names.Of(*file)
		return kernel.Repeat(f.Arena, name, f.Rows), err
	}, nil
}

func shuffleFunction() expr.Function {
	return expr.Function{
		Name:     "shuffle",
		Title:    expr.Title{Patterns: map[string]string{"shuffle/2": "shuffle(%)"}},
		Doc:      "shuffle(array[, seed]) is the array in a random order.",
		Params:   []expr.Param{expr.ArrayParam, expr.AnyParam},
		Nullable: expr.FirstIsNullable,
		Volatile: true,
		Seeded:   true,
		Kernel:   shuffleKernel,
		Resolve: func(d expr.Dialect, args []*expr.Expr) (types.Type, error) {
			_, err := withSeed("shuffle", types.Array)(d, args)
			return args[0].Type, err
		},
	}
}
