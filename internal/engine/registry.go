package engine

import (
	"github.com/dovetail/dovetail/internal/expr/fn"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/format/builtin"
)

// A Registry is all that an engine finds by name. It must not change once an engine has it.
type Registry struct {
	Formats   *format.Registry
	Functions *fn.Catalog
}

// Builtins returns a new registry of what dovetail comes with.
func Builtins() *Registry {
	return &Registry{
		Formats:   builtin.Formats(),
		Functions: fn.Builtins(),
	}
}
