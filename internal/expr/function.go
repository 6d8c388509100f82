package expr

import (
	"slices"

	"github.com/dovetail/dovetail/internal/value/types"
)

// A Function is the one entry of a scalar function or an operator. Most need only five fields:
//
//	{Name: "sqrt", Doc: "sqrt(x) is the square root of x.",
//		Params: []Param{DoubleParam}, Result: types.Double, Kernel: Total1(math.Sqrt)}
//
// An entry is shared by all queries, and does not change once a catalog has it.
type Function struct {
	Name    string // in lower case
	Aliases []string
	Doc     string // one line for the reference; without it the function is not listed
	Title   Title
	// Definition tells apart the functions that sessions have defined under one name. Their catalog sets it.
	Definition uint64

	Params   []Param
	Optional int  // how many of the last Params may be left out
	Variadic bool // the last param may repeat

	// Result is the type of a call, unless there is a Resolve.
	Result  types.Kind
	Resolve Resolver
	// Schema marks a function whose second argument spells its type. It checks that type, and returns the call's.
	Schema func(spelled types.Type) (types.Type, error)

	// Expand defines the function by others. It sees the arguments after Params has cast them.
	// If it returns no expression and no error, the call is resolved as usual.
	Expand func(b Builder, args []*Expr) (*Expr, error)

	// A function is strict, unless it has a Nullable: a row with a NULL argument is NULL, and its
	// kernel skips that row. With a Nullable, the kernel sees the NULLs and decides.
	Nullable    func(args []*Expr) bool
	AddsNulls   bool                    // strict, and may be NULL for other rows too
	AddsNullsIf func(args []*Expr) bool // AddsNulls, for some types of argument

	// Fails reports whether some row could fail. If it is nil none can, and the optimizer moves the call past filters.
	Fails   func(e *Expr) bool
	Lenient bool // a row that fails is NULL instead
	// total says which calls of a lenient operator add no NULLs after all. It may be nil.
	total func(args []*Expr) bool
	// Precheck, if not nil, returns an error that any row raises, even one with a NULL argument.
	Precheck func(e *Expr, env Env) error

	// Legacy changes a copy of the entry for that dialect, if the function computes something else there.
	Legacy func(f *Function)

	Volatile   bool   // two calls with the same arguments may differ
	OrderFree  bool   // volatile, but the rows that came before do not change what a value means
	Seeded     bool   // the last param is a seed, which the binder chooses if it is left out
	ReadsClock bool   // the value differs from query to query
	ReadsZone  bool   // the time zone matters even if no argument is a time, and nor is the result
	Reads      Extent // of the first argument

	// One of Kernel, Value, WithLambdas and form evaluates a call, unless Expand replaces them all.
	Kernel Maker
	Value  func(env Env) types.Value // the same for all rows of a query
	// form is for the operators that choose which arguments to evaluate, and for which rows.
	form func(c *compiler, e *Expr) (Evaluator, error)

	// A higher-order function takes some Inputs and then lambdas, each with a Signature that follows from the
	// arguments before it.
	WithLambdas func() LambdaKernel
	Inputs      int
	Signature   func(d Dialect, before []*Expr) (Signature, error)
	InRounds    bool // its kernel takes turns among the rows of a batch
}

// A Resolver returns the type of a call. It sees the arguments after Params has cast them, and may replace the
// slice's elements with further casts.
type Resolver func(d Dialect, args []*Expr) (types.Type, error)

// An Extent is how much of a nested argument a function needs. A scan may leave out the rest.
type Extent uint8

// The extents.
const (
	WholeValue Extent = iota
	OneElement        // of an array or a map, which is the result
	ShapeOnly         // whether it is NULL, and how many elements it has
)

// LacksSeed reports whether a call with so many arguments needs a seed as one more.
func (f *Function) LacksSeed(args int) bool { return f.Seeded && args == len(f.Params)-1 }

// LambdaSignature returns that of the argument which follows the given ones, or nil if that is no lambda.
// The name is the one that the function was called by.
func (f *Function) LambdaSignature(d Dialect, name string, before []*Expr) (*Signature, error) {
	if f.Signature == nil || len(before) < f.Inputs || len(before) >= len(f.Params) {
		return nil, nil
	}
	if err := CastArguments(d, name, f.Params, slices.Clone(before[:f.Inputs])); err != nil {
		return nil, err
	}
	signature, err := f.Signature(d, before)
	return &signature, err
}

// in returns the entry for a dialect, and the dialect that its calls are marked with.
func (f *Function) in(d Dialect) (*Function, Dialect) {
	if d == ANSI || f.Legacy == nil {
		return f, ANSI
	}
	changed := *f
	f.Legacy(&changed)
	return &changed, Legacy
}

func (f *Function) isNullable(args []*Expr) bool {
	if f.AddsNulls || f.AddsNullsIf != nil && f.AddsNullsIf(args) || f.Lenient && (f.total == nil || !f.total(args)) {
		return true
	}
	if f.Nullable != nil {
		return f.Nullable(args)
	}
	return AnyNullable(args)
}
