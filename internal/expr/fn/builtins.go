// Package fn is the catalog of functions. Each family of scalar functions is a package below it.
package fn

import (
	"github.com/dovetail/dovetail/internal/expr/fn/collectionfn"
	"github.com/dovetail/dovetail/internal/expr/fn/csvfn"
	"github.com/dovetail/dovetail/internal/expr/fn/datefn"
	"github.com/dovetail/dovetail/internal/expr/fn/hashfn"
	"github.com/dovetail/dovetail/internal/expr/fn/jsonfn"
	"github.com/dovetail/dovetail/internal/expr/fn/mathfn"
	"github.com/dovetail/dovetail/internal/expr/fn/miscfn"
	"github.com/dovetail/dovetail/internal/expr/fn/regexpfn"
	"github.com/dovetail/dovetail/internal/expr/fn/stringfn"
	"github.com/dovetail/dovetail/internal/expr/fn/urlfn"
	"github.com/dovetail/dovetail/internal/expr/fn/volatilefn"
)

// Builtins returns a new catalog of the functions that dovetail comes with.
func Builtins() *Catalog {
	c := &Catalog{shared: &shared{}}
	c.Add(stringfn.Functions)
	c.Add(regexpfn.Functions)
	c.Add(mathfn.Functions)
	c.Add(datefn.Functions)
	c.Add(collectionfn.Functions)
	c.Add(jsonfn.Functions)
	c.Add(csvfn.Functions)
	c.Add(hashfn.Functions)
	c.Add(urlfn.Functions)
	c.Add(volatilefn.Functions)
	c.Add(miscfn.Functions)
	return c
}
