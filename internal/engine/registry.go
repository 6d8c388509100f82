package engine

// A Registry is all that an engine finds by name. It must not change once an engine has it.
type Registry struct{}

// Builtins returns a new registry of what dovetail comes with.
func Builtins() *Registry {
	return &Registry{}
}
