package expr

import (
	"slices"

	"github.com/dovetail/dovetail/internal/value/types"
)

// AnyNullable is the Nullable of a function that can be NULL if any argument can.
func AnyNullable(args []*Expr) bool {
	return slices.ContainsFunc(args, func(e *Expr) bool { return e.Nullable })
}

func allNullable(args []*Expr) bool {
	return !slices.ContainsFunc(args, func(e *Expr) bool { return !e.Nullable })
}

// NeverNull is the Nullable of a function that has a value for every row.
func NeverNull([]*Expr) bool { return false }

func alwaysNullable([]*Expr) bool { return true }

// MayFail is the Fails of a function that can fail whatever its arguments' types.
func MayFail(*Expr) bool { return true }

// TypeOfFirst is the Resolver of a function whose result has the type of its first argument.
func TypeOfFirst(_ Dialect, args []*Expr) (types.Type, error) { return args[0].Type, nil }

// ElementOf returns the element of an array's type.
func ElementOf(e *Expr) types.Field { return e.Type.Fields[0] }

// KeyOf returns the key of a map's type.
func KeyOf(e *Expr) types.Field { return e.Type.Fields[0] }

// ValueOf returns the value of a map's type.
func ValueOf(e *Expr) types.Field { return e.Type.Fields[1] }

// FirstIsNullable is the Nullable of a function that is NULL only where its first argument is.
func FirstIsNullable(args []*Expr) bool { return args[0].Nullable }
