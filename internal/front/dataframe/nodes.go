package dataframe

import (
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
)

// This file has shorthands for the nodes of syntax trees that translations build.

func scalar(kind types.Kind, value types.Value) *syntax.Literal {
	return &syntax.Literal{Type: types.Of(kind), Value: value}
}

func long(n int64) *syntax.Literal { return scalar(types.Long, types.Value{Int: n}) }

func integer(n int32) *syntax.Literal { return scalar(types.Int, types.Value{Int: int64(n)}) }

func text(s string) *syntax.Literal { return scalar(types.String, types.Value{Str: s}) }

func boolean(b bool) *syntax.Literal { return scalar(types.Boolean, types.BoolValue(b)) }

func null(t types.Type) *syntax.Literal {
	return &syntax.Literal{Type: t, Value: types.Value{Null: true}}
}

// oneValue returns a relation of one row and one column.
func oneValue(name string, kind types.Kind, value types.Value) syntax.Relation {
	return &syntax.Rows{Fields: []types.Field{{Name: name, Type: types.Of(kind)}}, Values: [][]types.Value{{value}}}
}

func aliasOf(e syntax.Expr, name string) syntax.Expr {
	return &syntax.Alias{Expr: e, Names: []string{name}}
}

func callOf(name string, args ...syntax.Expr) *syntax.Call {
	return &syntax.Call{Name: name, Args: args}
}

func castTo(e syntax.Expr, kind types.Kind) syntax.Expr {
	return &syntax.Cast{Value: e, Type: types.Of(kind)}
}

func doubleLiteral(f float64) syntax.Expr {
	return &syntax.Literal{Type: types.Of(types.Double), Value: types.Value{Float: f}}
}
