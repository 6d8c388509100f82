package aggregate

import (
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A Function is the one entry of an aggregate function.
type Function struct {
	Name              string // in lower case
	Aliases           []string
	Doc               string // one line for the reference
	Title             expr.Title
	PrintsOneArgument bool // its title leaves out the others
	TakesIgnoreNulls  bool // as its second argument

	family family
}

// A family is functions that differ only in a setting or two.
type family interface {
	// resolve checks and casts c.Args, and sets the type of c.Result.
	resolve(c *Call) error
	states(c Call) []types.Field
	accumulator(c Call, q *Quota) Accumulator
}

// Builtin returns one of the Builtins by its name or an alias, or nil. It is for the calls that the planner adds.
func Builtin(name string) *Function {
	all := Builtins()
	i := slices.IndexFunc(all, func(f Function) bool { return f.Name == name || slices.Contains(f.Aliases, name) })
	if i < 0 {
		return nil
	}
	return new(all[i])
}

// Resolve is Use.Resolve for a call of one of the Builtins that is only a name and arguments.
func Resolve(d expr.Dialect, name string, args []*expr.Expr) (Call, error) {
	return Use{Dialect: d, Name: name, Args: args}.Resolve(Builtin(strings.ToLower(name)))
}

// Resolve returns the call of f, with the casts that Spark would add to its arguments and the type of its result.
// The entry is the one that u.Name was found to mean, or nil.
func (u Use) Resolve(f *Function) (Call, error) {
	switch {
	case f == nil && IsUnsupported(u.Name):
		return Call{}, sqlerr.Unsupported("the aggregate function `%s`", strings.ToLower(u.Name))
	case f == nil:
		return Call{}, sqlerr.UnresolvedRoutine.New(
			"no aggregate function `%s`%s", u.Name, sqlerr.DidYouMean(u.Name, Names(Builtins())))
	}
	c := Call{
		Function: f.Name,
		Entry:    f,
		Dialect:  u.Dialect,
		Args:     slices.Clone(u.Args),
		Distinct: u.Distinct,
		Result:   expr.Column{Nullable: true},
	}
	err := u.refuseOrder()
	if family, ok := f.family.(configured); ok {
		err = family.configure(&c, u)
	}
	if err != nil {
		return c, err
	}
	err = f.family.resolve(&c)
	return c, err
}

// Names returns the names and aliases of the functions, sorted.
func Names(functions []Function) []string {
	var names []string
	for _, f := range functions {
		names = append(names, f.Name)
		names = append(names, f.Aliases...)
	}
	slices.Sort(names)
	return names
}
