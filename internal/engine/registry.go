package engine

import "github.com/dovetail/dovetail/internal/expr/fn"

// A Registry is all that an engine finds by name. It must not change once an engine has it.
type Registry struct {
	Functions *fn.Catalog
}

// Builtins returns a new registry of what dovetail comes with.
func Builtins() *Registry {
	return &Registry{
		Functions: fn.Builtins(),
	}
}
