package expr

import (
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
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

// DependsOnOrder reports whether e is a call whose value for a row depends on how many rows came before it.
func (e *Expr) DependsOnOrder() bool {
	return e.IsVolatileCall() && e.Name != RowPosition && e.Name != PartitionID && e.Name != inputFileName
}

// volatileFunctions depend on the Task.
func volatileFunctions(d Dialect) []function {
	functions := []function{
		{
			name: "rand", aliases: []string{"random"}, doc: "rand([seed]) is a random DOUBLE from 0 up to 1.",
			params: []param{anyParam}, seeded: true, resolve: withSeed("rand", types.Double), kernel: drawing((*sparkrand.XORShift).Float64),
		},
		{
			name: "randn", doc: "randn([seed]) is a random DOUBLE of the standard normal distribution.",
			params: []param{anyParam}, seeded: true, resolve: withSeed("randn", types.Double), kernel: drawing((*sparkrand.XORShift).Normal),
		},
		{
			name:   "uniform",
			doc:    "uniform(least, bound[, seed]) is a random number from one constant up to another, in the wider type.",
			params: []param{numericParam.uncast(), numericParam.uncast(), anyParam},
			seeded: true, expand: d.expandUniform,
		},
		{
			name: "randstr", doc: "randstr(length[, seed]) is a random string of letters and digits.",
			params: []param{intParam, anyParam}, seeded: true, resolve: resolveRandomString, kernel: randomStringKernel,
		},
		{
			name: "uuid", doc: "uuid([seed]) is a random UUID of version 4.",
			params: []param{anyParam}, seeded: true, resolve: withSeed("uuid", types.String), kernel: uuidKernel,
		},
		{
			name: "monotonically_increasing_id", result: types.Long, kernel: increasingIDKernel,
			doc: "monotonically_increasing_id() is the partition's number times 2^33, plus the row's number in it.",
		},
		{name: Poisson, params: []param{{types.Double}, anyParam}, resolve: resolvePoisson, kernel: poissonKernel},
		{name: RowPosition, result: types.Long, kernel: increasingIDKernel},
		{
			name: PartitionID, doc: "spark_partition_id() is the number of the row's partition.",
			result: types.Int, kernel: partitionKernel,
		},
		{
			name:   inputFileName,
			doc:    "input_file_name() is the URI of the file being read, or the empty string once rows are shuffled.",
			result: types.String, kernel: fileNameKernel,
		},
	}
	for i := range functions {
		functions[i].volatile, functions[i].nullable = true, neverNull
	}
	return functions
}

// LacksSeed reports whether a call with so many arguments needs a seed as one more.
func LacksSeed(name string, args int) bool {
	f := ANSI.functions()[name]
	return f != nil && f.seeded && args == len(f.params)-1
}

// AtLevel returns e as the step of a recursive CTE computes it the nth time, from 0: with new seeds.
func (e *Expr) AtLevel(n int) *Expr {
	return e.Rewrite(func(e *Expr) *Expr {
		if !e.DependsOnOrder() || len(e.Args) == 0 {
			return e
		}
		args := slices.Clone(e.Args)
		seed := args[len(args)-1].Value.Int + int64(n)
		// That sum is Spark's seed. But a partition's number is added too, so the next level would repeat the
		// next partition's values. It is kept only for the small seeds that users write, and can compare.
		if n > 0 && seed != int64(int32(seed)) {
			seed = rand.New(rand.NewPCG(uint64(seed), uint64(n))).Int64()
		}
		args[len(args)-1] = Literal(types.Of(types.Long), types.Value{Int: seed})
		return e.WithArgs(args)
	})
}

// withSeed is the resolve of a function whose last argument is a seed. That becomes a BIGINT literal.
func withSeed(name string, result types.Kind) func([]*Expr) (types.Type, error) {
	return func(args []*Expr) (types.Type, error) {
		last := len(args) - 1
		if !args[last].IsConstant() {
			return types.Type{}, sqlerr.SeedExpressionIsUnfoldable.New("the seed of `%s` must be a constant", name).At(args[last].Span)
		}
		if kind := args[last].Type.Kind; kind != types.Int && kind != types.Long && kind != types.Null {
			return types.Type{}, wrongArgument(name, last, "INT or BIGINT", args[last])
		}
		seed, err := Constant(args[last], Env{})
		args[last] = Literal(types.Of(types.Long), types.Value{Int: seed.Int * int64(vector.Bit(!seed.Null))})
		return types.Of(result), err
	}
}

// generator returns the call's generator, which each partition seeds anew.
func generator[T any](e *Expr, env Env, seeded func(int64) T) *T {
	seed := e.Args[len(e.Args)-1].Value.Int
	return newState(env.Task, func(partition int) T { return seeded(seed + int64(partition)) })
}

func drawing(draw func(*sparkrand.XORShift) float64) maker {
	return func(e *Expr, env Env) (kernel, error) {
		random := generator(e, env, sparkrand.NewXORShift)
		return func(f *frame) (*vector.Vector, error) {
			out := output[float64](f)
			for row := range out {
				out[row] = draw(random)
			}
			return finish(f, out)
		}, nil
	}
}

func resolvePoisson(args []*Expr) (types.Type, error) {
	if args[0].Value.Float >= sparkrand.MaxPoissonMean {
		return types.Type{}, sqlerr.Unsupported("a sample with replacement whose fraction is %d or more", sparkrand.MaxPoissonMean)
	}
	return withSeed("sample", types.Int)(args)
}

func poissonKernel(e *Expr, env Env) (kernel, error) {
	random := newState(env.Task, func(partition int) sparkrand.Poisson {
		return sparkrand.NewPoisson(e.Args[0].Value.Float, e.Args[1].Value.Int, partition)
	})
	return func(f *frame) (*vector.Vector, error) {
		out := output[int32](f)
		for row := range out {
			out[row] = random.Count()
		}
		return finish(f, out)
	}, nil
}

func (d Dialect) expandUniform(args []*Expr) (*Expr, error) {
	var bounds [2]float64
	t := uniformType(args[0].Type, args[1].Type)
	double := types.Of(types.Double)
	for i := range bounds {
		bound, err := constantArgument("uniform", []*Expr{Coerce(args[0], double), Coerce(args[1], double)}, i)
		if err != nil || bound.Null {
			return Literal(t, types.Value{Null: true}), err
		}
		bounds[i] = bound.Float
	}
	e, err := Call("rand", args[2])
	if err == nil {
		e, err = Call("*", Literal(double, types.Value{Float: bounds[1] - bounds[0]}), e)
	}
	if err == nil {
		e, err = Call("+", Literal(double, types.Value{Float: bounds[0]}), e)
	}
	if err != nil {
		return nil, err
	}
	return d.Coerce(e, t), nil
}

// uniformType returns the type of one of the bounds: Spark makes no wider one for the two.
func uniformType(least, bound types.Type) types.Type {
	if least.Kind == types.Decimal && bound.Kind == types.Decimal {
		if least.Scale >= bound.Scale && wholeDigits(least) >= wholeDigits(bound) {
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
	integer, _ := CommonType(least, bound)
	return integer
}

func resolveRandomString(args []*Expr) (types.Type, error) {
	length, err := constantArgument("randstr", args, 0)
	if err != nil {
		return types.Type{}, err
	}
	if length.Int < 0 {
		return types.Type{}, sqlerr.InvalidParameterValueLength.New("the length of `randstr` cannot be %d", length.Int)
	}
	args[0] = intLiteral(int(length.Int) * vector.Bit(!length.Null))
	return withSeed("randstr", types.String)(args)
}

func randomStringKernel(e *Expr, env Env) (kernel, error) {
	const alphabet = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	random, length := generator(e, env, sparkrand.NewXORShift), e.Args[0].Value.Int
	return func(f *frame) (*vector.Vector, error) {
		return eachRow(f, func(int) (string, error) {
			text, err := f.textRoom(length)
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

func shuffleKernel(e *Expr, env Env) (kernel, error) {
	random := generator(e, env, sparkrand.NewTwister)
	return rearranging(func(parts []string) []string {
		for i := range parts {
			j := random.Below(i + 1)
			parts[i], parts[j] = parts[j], parts[i]
		}
		return parts
	})(e, env)
}

func uuidKernel(e *Expr, env Env) (kernel, error) {
	random := generator(e, env, sparkrand.NewTwister)
	return func(f *frame) (*vector.Vector, error) {
		return eachText(f, func(dst []byte, _ int) ([]byte, error) {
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

func increasingIDKernel(_ *Expr, env Env) (kernel, error) {
	next := newState(env.Task, func(partition int) int64 { return int64(partition) << 33 })
	return func(f *frame) (*vector.Vector, error) {
		out, first := output[int64](f), *next
		for row := range out {
			out[row] = first + int64(row)
		}
		*next += int64(len(out))
		return finish(f, out)
	}, nil
}

func partitionKernel(_ *Expr, env Env) (kernel, error) {
	partition := newState(env.Task, func(partition int) int32 { return int32(partition) })
	return func(f *frame) (*vector.Vector, error) { return finish(f, vector.Fill(output[int32](f), *partition)) }, nil
}

func fileNameKernel(e *Expr, env Env) (kernel, error) {
	names := prepared[constant]{prepare: func(uri string) (constant, error) { return newConstant(e.Type, types.Value{Str: uri}), nil }}
	file := new(string)
	if env.Task != nil && env.Task.File != nil {
		file = env.Task.File
	}
	return func(f *frame) (*vector.Vector, error) {
		name, err := names.of(*file)
		return repeat(f.arena, name.dict, f.rows), err
	}, nil
}
