// Package define is the parts of entries that several families share, and that no operator needs: checks of
// arguments, variants of an entry, and kernels that prepare a pattern once.
package define

import (
	"strings"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// Stateful returns the maker of a kernel that has state of its own, and needs nothing from the call.
func Stateful(newKernel func() kernel.Func) expr.Maker {
	return func(*expr.Expr, expr.Env) (kernel.Func, error) { return newKernel(), nil }
}

// Expanding is Text1 for a function whose text is at most factor times as long as its argument, and a few bytes more.
func Expanding(factor int, fn func(dst []byte, s string) ([]byte, error)) expr.Maker {
	const slack = 8
	return expr.FixedKernel(func(f *kernel.Frame) (*vector.Vector, error) {
		s := kernel.OperandOf[string](f.Args[0])
		return kernel.EachText(f, func(dst []byte, row int) ([]byte, error) {
			dst, err := f.Grow(dst, factor*len(s.At(row))+slack)
			if err != nil {
				return nil, err
			}
			return fn(dst, s.At(row))
		})
	})
}

// Try returns the variant of f that gives NULL where f fails.
func Try(f expr.Function, name string) expr.Function {
	f.Doc = name + " is " + f.Name + ", with NULL in place of an error."
	f.Name = name
	f.Aliases = nil
	f.Lenient = true
	return f
}

// InCapitals returns the Names of a Title that prints the names in capitals.
func InCapitals(names ...string) map[string]string {
	printed := make(map[string]string, len(names))
	for _, name := range names {
		printed[name] = strings.ToUpper(name)
	}
	return printed
}
