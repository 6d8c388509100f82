package fn

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/aggregate"
	"github.com/dovetail/dovetail/internal/expr/analytic"
)

// A Family returns entries of scalar functions.
type Family func() []expr.Function

// A Catalog is all the functions that a query can call by name: its families, the operators, and the aggregate and
// window functions. Names are in lower case.
//
// An engine has one, and each of its sessions has that or an extension of it, made by With. A catalog does not
// change once it is in use, so any number of goroutines may read it.
type Catalog struct {
	shared *shared
	own    expr.Index // a session's functions
}

// shared is the part that all the sessions of an engine have. It is indexed on first use, to keep start-up short.
type shared struct {
	families []Family

	once       sync.Once
	scalars    expr.Index
	aggregates map[string]*aggregate.Function
}

func (s *shared) indexed() *shared {
	s.once.Do(func() {
		s.scalars = expr.Index{}
		for _, family := range s.families {
			s.scalars.Add(family()...)
		}
		s.aggregates = map[string]*aggregate.Function{}
		all := aggregate.Builtins()
		for i, f := range all {
			s.aggregates[f.Name] = &all[i]
			for _, alias := range f.Aliases {
				s.aggregates[alias] = &all[i]
			}
		}
	})
	return s
}

// Add adds a family for all sessions. It must come before any other use of the catalog.
func (c *Catalog) Add(family Family) { c.shared.families = append(c.shared.families, family) }

// With returns a catalog that also has f, in place of any function of that name which With has added before.
// The catalog c stays as it was. No other function can be replaced, since some are defined by calls of others.
func (c *Catalog) With(f expr.Function) (*Catalog, error) {
	f.Name = strings.ToLower(f.Name)
	f.Aliases = slices.Clone(f.Aliases)
	for i, alias := range f.Aliases {
		f.Aliases[i] = strings.ToLower(alias)
	}
	for _, name := range append([]string{f.Name}, f.Aliases...) {
		if c.own[name] == nil && c.KindOf(name) != Unknown {
			return nil, sqlerr.Unsupported("replacing the built-in function `%s`", name)
		}
	}
	// Sessions share caches that are keyed by plans, in which two functions of one name must differ.
	f.Definition = rand.Uint64() | 1
	own := expr.Index{}
	maps.Copy(own, c.own)
	own.Add(f)
	return &Catalog{shared: c.shared, own: own}, nil
}

// A Kind is what sort of function a name means.
type Kind uint8

// The kinds of function.
const (
	Unknown   Kind = iota
	Scalar         // or an operator
	Aggregate      // which may also stand over a window; some are known only to be refused
	Window         // that exists only over a window
)

// KindOf returns what a name means.
func (c *Catalog) KindOf(name string) Kind {
	switch {
	case c.Scalar(name) != nil:
		return Scalar
	case c.Aggregate(name) != nil:
		return Aggregate
	case analytic.IsFunction(name):
		return Window
	case aggregate.IsUnsupported(name):
		return Aggregate
	}
	return Unknown
}

// Scalar returns the entry of a scalar function or an operator, or nil.
func (c *Catalog) Scalar(name string) *expr.Function {
	if f := expr.Operator(name); f != nil {
		return f
	}
	if f := c.own[name]; f != nil {
		return f
	}
	return c.shared.indexed().scalars[name]
}

// Aggregate returns the entry of an aggregate function, or nil.
func (c *Catalog) Aggregate(name string) *aggregate.Function {
	return c.shared.indexed().aggregates[name]
}

// ScalarNames returns the names and aliases of the listed scalar functions and operators, sorted.
func (c *Catalog) ScalarNames() []string {
	all := expr.Index{}
	all.Add(expr.Operators()...)
	maps.Copy(all, c.shared.indexed().scalars)
	maps.Copy(all, c.own)
	return all.ScalarNames()
}

// AggregateNames returns the names and aliases of the aggregate functions, sorted.
func (c *Catalog) AggregateNames() []string {
	return slices.Sorted(maps.Keys(c.shared.indexed().aggregates))
}

// Names returns the names of the aggregate functions, then those of the window functions, then the ScalarNames.
func (c *Catalog) Names() []string {
	return slices.Concat(c.AggregateNames(), analytic.Names(), c.ScalarNames())
}

// Doc returns the line that describes one of Names.
func (c *Catalog) Doc(name string) string {
	if f := c.Scalar(name); f != nil {
		return f.Doc
	}
	if f := c.Aggregate(name); f != nil {
		return f.Doc
	}
	return analytic.Doc(name)
}

// Title returns how Spark prints the calls of a function in the names of columns.
func (c *Catalog) Title(name string) expr.Title {
	if f := c.Scalar(name); f != nil {
		return f.Title
	}
	if f := c.Aggregate(name); f != nil {
		return f.Title
	}
	return expr.Title{}
}

// Link finds the entry of a call that came from another process, which sent only its name. It takes a pointer to
// any part of a plan, and ignores those that are not calls.
func (c *Catalog) Link(part any) error {
	switch call := part.(type) {
	case *expr.Expr:
		if !call.Link(c) {
			return sqlerr.Unsupported("the function `%s` on a cluster, whose executors do not have it", call.Name)
		}
	case *aggregate.Call:
		call.Entry = c.Aggregate(call.Function)
	}
	return nil
}
