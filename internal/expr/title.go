package expr

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/value/types"
)

// A Title says how Spark writes a call in the name of a column that has no alias, where that is not name(arguments).
// Spark tells a function's aliases apart, so the names here are those that a call was written with.
type Title struct {
	// Names has the names that are printed otherwise.
	Names map[string]string
	// Defaults has what is printed for an argument that was left out, by its position from 1.
	// In a lambda, each % is a variable.
	Defaults map[int]string
	// Patterns has whole titles by name and number of arguments, as in "like/2": "% LIKE %". Each % is the next
	// argument, or the first again after the last. Arguments past the last % are not printed.
	Patterns map[string]string
	// ByType, if not nil, returns a pattern that depends on the first argument or on what the call became, or "".
	ByType func(name string, arity int, first types.Type, call *Expr) string
}

// Name returns the name that is printed for the one written.
func (t Title) Name(written string) string { return cmp.Or(t.Names[written], written) }

// Pattern returns one of the Patterns, or "".
func (t Title) Pattern(name string, arity int) string {
	return t.Patterns[name+"/"+strconv.Itoa(arity)]
}

// Omitted returns the Defaults that follow some arguments, each after a comma. A call with none has a pattern instead.
func (t Title) Omitted(arity int) string {
	if arity == 0 {
		return ""
	}
	var all strings.Builder
	for position := arity + 1; ; position++ {
		text, ok := t.Defaults[position]
		if !ok {
			return all.String()
		}
		all.WriteString(", " + text)
	}
}
