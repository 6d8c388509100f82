package expr

import (
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/types"
)

// Functions finds scalar functions and operators by name. A session's catalog is one.
type Functions interface {
	// Scalar returns the entry with a name or an alias, which is in lower case, or nil.
	Scalar(name string) *Function
	// ScalarNames returns the names and aliases of those that have a Doc, sorted.
	ScalarNames() []string
}

// A Builder builds calls by name. It holds all that their meaning depends on, apart from their arguments.
type Builder struct {
	Dialect
	Functions Functions // nil for the operators alone
	Database  string    // the session's
	// NullHasNoSize makes size(NULL) NULL in the legacy dialect too, where it is otherwise -1.
	NullHasNoSize bool
}

// ANSI returns the builder in that dialect.
func (b Builder) ANSI() Builder {
	b.Dialect = ANSI
	return b
}

// Call returns the call of a function or operator, with the casts that Spark would add to its arguments.
// The node that it returns is new, so the caller may set its Span.
func (b Builder) Call(name string, args ...*Expr) (*Expr, error) {
	name = strings.ToLower(name)
	functions := b.Functions
	if functions == nil {
		functions = operators()
	}
	f := functions.Scalar(name)
	if f == nil {
		return nil, sqlerr.UnresolvedRoutine.New(
			"no function `%s`%s", name, sqlerr.DidYouMean(name, functions.ScalarNames()))
	}
	return f.call(b, name, args)
}

// Call returns a call of f in ANSI mode. It is for a caller that has the entry, and no catalog.
func (f Function) Call(args ...*Expr) (*Expr, error) { return f.CallIn(Builder{}, args...) }

// CallIn is Call with a builder.
func (f Function) CallIn(b Builder, args ...*Expr) (*Expr, error) { return f.call(b, f.Name, args) }

func (f *Function) call(b Builder, writtenName string, given []*Expr) (*Expr, error) {
	f, dialect := f.in(b.Dialect)
	args, err := f.castArguments(b.Dialect, writtenName, given)
	if err != nil {
		return nil, err
	}
	if f.Expand != nil {
		expanded, err := f.Expand(b, args)
		if err != nil {
			return nil, err
		}
		if expanded != nil {
			return new(*expanded), nil
		}
	}
	t := types.Of(f.Result)
	if f.Resolve != nil {
		if t, err = f.Resolve(b.Dialect, args); err != nil {
			return nil, err
		}
	}
	for i := range args {
		args[i] = b.adopt(args[i], given[i])
	}
	return &Expr{
		Op:         OpCall,
		Name:       f.Name,
		Function:   f,
		Definition: f.Definition,
		Dialect:    dialect,
		Type:       t,
		Nullable:   f.isNullable(args),
		Args:       args,
	}, nil
}

// WithSchema returns the call of a function that has a Schema, given the type that its second argument spells.
func (e *Expr) WithSchema(spelled types.Type) (*Expr, error) {
	t, err := e.Function.Schema(spelled)
	if err != nil {
		return nil, err
	}
	typed := *e
	typed.Type = t
	_, err = e.Function.Kernel(&typed, Env{}) // It refuses the types and the options that it cannot read.
	return &typed, err
}

// Link gives a node that came from another process its Function, and reports whether that was found.
// It does not visit the arguments.
func (e *Expr) Link(functions Functions) bool {
	if e.Op != OpCall {
		return true
	}
	f := functions.Scalar(e.Name)
	if f == nil || f.Definition != e.Definition {
		return false
	}
	e.Function, _ = f.in(e.Dialect)
	return true
}

// An Index is entries by their names and aliases.
type Index map[string]*Function

// Add adds entries, which it keeps. Each replaces any other of the same name.
func (x Index) Add(entries ...Function) {
	for i := range entries {
		f := &entries[i]
		x[f.Name] = f
		for _, alias := range f.Aliases {
			x[alias] = f
		}
	}
}

// Scalar returns the entry with a name or an alias, or nil.
func (x Index) Scalar(name string) *Function { return x[name] }

// ScalarNames returns the names and aliases of the entries that have a Doc, sorted.
func (x Index) ScalarNames() []string {
	var names []string
	for name, f := range x {
		if f.Doc != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
