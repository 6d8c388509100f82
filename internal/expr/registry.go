package expr

import (
	"slices"
	"strings"
	"sync"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/types"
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

	// A higher-order function takes some inputs and then lambdas, each with a signature that follows from the arguments before it.
	inputs    int
	signature func(before []*Expr) (Signature, error)

	// The type of a call is result, unless there is a resolve. That sees the arguments after params
	// has cast them, and may replace the slice's elements with further casts.
	result  types.Kind
	resolve func(args []*Expr) (types.Type, error)

	// expand defines the function by others. It sees the arguments after params has cast them.
	// If it returns no expression and no error, the call is resolved as usual.
	expand func(args []*Expr) (*Expr, error)

	// A function is strict, unless it has a nullable: a row with a NULL argument is NULL, and its
	// kernel skips that row. With a nullable, the kernel sees the NULLs and decides.
	nullable    func(args []*Expr) bool
	addsNulls   bool                    // strict, and may be NULL for other rows too
	addsNullsIf func(args []*Expr) bool // addsNulls, for some types of argument

	fails   func(e *Expr) bool // whether some row could fail; nil if none can
	lenient bool               // a row that fails is NULL instead

	// precheck, if not nil, returns an error that any row raises, even one with a NULL argument.
	precheck func(e *Expr, env Env) error

	// total says which calls of a lenient function add no NULLs after all. It may be nil.
	total func(args []*Expr) bool

	// legacy changes the entry for that dialect, if the function computes something else there.
	legacy  func(f *function)
	dialect Dialect // Legacy once it has

	volatile bool // two calls with the same arguments may differ
	seeded   bool // the last param is a seed, which the binder chooses if it is left out

	// One of these evaluates a call. A form chooses which arguments to evaluate, and for which rows.
	kernel maker
	form   func(c *compiler, e *Expr) (Evaluator, error)
}

// families lists every function. Each family is a function, not a variable, because entries refer back to Call.
// One that widens types, or is defined by other calls, takes the dialect.
func families(d Dialect) [][]function {
	return [][]function{
		arithmeticFunctions(d),
		signFunctions(d),
		bitFunctions(d),
		conditionalFunctions(d),
		castFunctions(d),
		comparisonFunctions(d),
		logicFunctions(),
		nullFunctions(d),
		substringFunctions(),
		stringSearchFunctions(),
		stringBuildingFunctions(d),
		letterCaseFunctions(),
		likeFunctions(),
		codecFunctions(d),
		formatFunctions(),
		regexpFunctions(),
		hashFunctions(),
		keyFunctions(),
		structFunctions(),
		elementFunctions(d),
		arrayFunctions(d),
		arraySetFunctions(d),
		sequenceFunctions(d),
		mapFunctions(d),
		splitFunctions(d),
		lambdaFunctions(d),
		realFunctions(),
		integerFunctions(),
		roundingFunctions(),
		dateFieldFunctions(d),
		dateArithmeticFunctions(d),
		dateTextFunctions(d),
		dateMakingFunctions(),
		clockFunctions(),
		epochFunctions(d),
		calendarIntervalFunctions(),
		conversionFunctions(d),
		checkingFunctions(),
		cipherFunctions(),
		urlFunctions(),
		jsonFunctions(),
		csvFunctions(),
		bitmapFunctions(),
		timeWindowFunctions(),
		sessionFunctions(),
		volatileFunctions(d),
		datetimeOperatorFunctions(),
		reinterpretFunctions(),
		base64TextFunctions(),
	}
}

// registry is filled on first use and only read afterwards.
var registry struct {
	once   sync.Once
	byName [dialects]map[string]*function
}

func (d Dialect) functions() map[string]*function {
	registry.once.Do(func() {
		for d := range dialects {
			registry.byName[d] = d.index(slices.Concat(families(d)...))
		}
	})
	return registry.byName[d]
}

func (d Dialect) index(all []function) map[string]*function {
	byName := map[string]*function{}
	for i := range all {
		f := &all[i]
		if d == Legacy && f.legacy != nil {
			f.dialect = Legacy
			f.legacy(f)
		}
		for _, name := range append([]string{f.name}, f.aliases...) {
			byName[name] = f
		}
	}
	return byName
}

// function returns the entry that e calls, or nil.
func (e *Expr) function() *function {
	if e.Op != OpCall {
		return nil
	}
	return e.Dialect.functions()[e.Name]
}

// FunctionNames returns the names and aliases of the scalar functions and operators, sorted.
func FunctionNames() []string {
	var names []string
	for name, f := range ANSI.functions() {
		if f.doc != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// IsFunction reports whether Call knows the name, which is in lower case.
func IsFunction(name string) bool { return ANSI.functions()[name] != nil }

// FunctionDoc returns the line that describes one of FunctionNames.
func FunctionDoc(name string) string {
	if f := ANSI.functions()[name]; f != nil {
		return f.doc
	}
	return ""
}

// Call returns the call of a function or operator, with the casts that Spark would add to its arguments.
// The node that it returns is new, so the caller may set its Span.
func (d Dialect) Call(name string, given ...*Expr) (*Expr, error) {
	name = strings.ToLower(name)
	f := d.functions()[name]
	if f == nil {
		return nil, sqlerr.UnresolvedRoutine.New("no function `%s`%s", name, sqlerr.DidYouMean(name, FunctionNames()))
	}
	args, err := f.castArguments(d, name, given)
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
	for i := range min(len(args), len(given)) {
		args[i] = d.adopt(args[i], given[i])
	}
	return &Expr{Op: OpCall, Name: f.name, Dialect: f.dialect, Type: t, Nullable: f.isNullable(args), Args: args}, nil
}

func (f *function) isNullable(args []*Expr) bool {
	if f.addsNulls || f.addsNullsIf != nil && f.addsNullsIf(args) || f.lenient && (f.total == nil || !f.total(args)) {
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
