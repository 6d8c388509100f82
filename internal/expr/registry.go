package expr

import (
	"slices"
	"strings"
	"sync"

	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/types"
)

// A function is one entry of the registry. Most need a name, a doc, params, a result and a kernel:
//
//	{name: "sqrt", doc: "sqrt(x) is the square root of x.",
//		params: []param{{types.Double}}, result: types.Double, kernel: total1(math.Sqrt)}
type function struct {
	name    string
	aliases []string
	doc     string // one line for the reference; without it the function is not listed

	params   []param
	optional int  // how many of the last params may be left out
	variadic bool // the last param may repeat
	nested   bool // arguments may be arrays, maps and structs

	// The type of a call is result, unless there is a resolve. That sees the arguments after params
	// has cast them, and may replace the slice's elements with further casts.
	result  types.Kind
	resolve func(args []*Expr) (types.Type, error)

	// expand defines the function by others. It sees the arguments after params has cast them.
	// If it returns no expression and no error, the call is resolved as usual.
	expand func(args []*Expr) (*Expr, error)

	// A function is strict, unless it has a nullable: a row with a NULL argument is NULL, and its
	// kernel skips that row. With a nullable, the kernel sees the NULLs and decides.
	nullable  func(args []*Expr) bool
	addsNulls bool // strict, and may be NULL for other rows too

	fails   func(e *Expr) bool // whether some row could fail; nil if none can
	lenient bool               // a row that fails is NULL instead

	volatile bool // two calls with the same arguments may differ

	// One of these evaluates a call. A form chooses which arguments to evaluate, and for which rows.
	kernel maker
	form   func(c *compiler, e *Expr) (Evaluator, error)
}

// families lists every function. Each family is a function, not a variable, because entries refer back to Call.
func families() [][]function {
	return [][]function{
		arithmeticFunctions(),
		signFunctions(),
		bitFunctions(),
		conditionalFunctions(),
		castFunctions(),
		comparisonFunctions(),
		logicFunctions(),
		nullFunctions(),
		substringFunctions(),
		stringSearchFunctions(),
		stringBuildingFunctions(),
		letterCaseFunctions(),
		likeFunctions(),
		codecFunctions(),
		formatFunctions(),
		regexpFunctions(),
		hashFunctions(),
		keyFunctions(),
		realFunctions(),
		integerFunctions(),
		roundingFunctions(),
		dateFieldFunctions(),
		dateArithmeticFunctions(),
		dateTextFunctions(),
		dateMakingFunctions(),
		clockFunctions(),
		epochFunctions(),
		datetimeOperatorFunctions(),
	}
}

// registry is filled on first use and only read afterwards.
var registry struct {
	once   sync.Once
	byName map[string]*function
}

func functionsByName() map[string]*function {
	registry.once.Do(func() {
		registry.byName = map[string]*function{}
		all := slices.Concat(families()...)
		for i := range all {
			registry.byName[all[i].name] = &all[i]
			for _, alias := range all[i].aliases {
				registry.byName[alias] = &all[i]
			}
		}
	})
	return registry.byName
}

// function returns the entry that e calls, or nil.
func (e *Expr) function() *function {
	if e.Op != OpCall {
		return nil
	}
	return functionsByName()[e.Name]
}

// FunctionNames returns the names and aliases of the scalar functions and operators, sorted.
func FunctionNames() []string {
	var names []string
	for name, f := range functionsByName() {
		if f.doc != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// IsFunction reports whether Call knows the name, which is in lower case.
func IsFunction(name string) bool { return functionsByName()[name] != nil }

// FunctionDoc returns the line that describes one of FunctionNames.
func FunctionDoc(name string) string {
	if f := functionsByName()[name]; f != nil {
		return f.doc
	}
	return ""
}

// Call returns the call of a function or operator, with the casts that Spark would add to its arguments.
// The node that it returns is new, so the caller may set its Span.
func Call(name string, args ...*Expr) (*Expr, error) {
	name = strings.ToLower(name)
	f := functionsByName()[name]
	if f == nil {
		return nil, sqlerr.New("UNRESOLVED_ROUTINE", "no function `%s`%s", name, sqlerr.DidYouMean(name, FunctionNames()))
	}
	args, err := f.castArguments(name, args)
	if err != nil {
		return nil, err
	}
	if f.expand != nil {
		expanded, err := f.expand(args)
		if err != nil {
			return nil, err
		}
		if expanded != nil {
			clone := *expanded
			return &clone, nil
		}
	}
	t := types.Of(f.result)
	if f.resolve != nil {
		if t, err = f.resolve(args); err != nil {
			return nil, err
		}
	}
	return &Expr{Op: OpCall, Name: f.name, Type: t, Nullable: f.isNullable(args), Args: args}, nil
}

func (f *function) isNullable(args []*Expr) bool {
	if f.lenient || f.addsNulls {
		return true
	}
	if f.nullable != nil {
		return f.nullable(args)
	}
	return anyNullable(args)
}

func anyNullable(args []*Expr) bool {
	return slices.ContainsFunc(args, func(e *Expr) bool { return e.Nullable })
}

func allNullable(args []*Expr) bool {
	return !slices.ContainsFunc(args, func(e *Expr) bool { return !e.Nullable })
}

func neverNull([]*Expr) bool      { return false }
func alwaysNullable([]*Expr) bool { return true }

// mayFail is the fails of a function that can fail whatever its arguments' types.
func mayFail(*Expr) bool { return true }

// typeOfFirst is the resolve of a function whose result has the type of its first argument.
func typeOfFirst(args []*Expr) (types.Type, error) { return args[0].Type, nil }
