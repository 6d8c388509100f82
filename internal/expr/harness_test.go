package expr_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

var builtins = fn.Builtins()

// A scope lets tests write scalar expressions as SQL.
type scope struct {
	columns []expr.Column
	env     expr.Env
	dialect expr.Dialect
}

// scopeOf returns nullable columns a, b, c, ... of the types.
func scopeOf(tb testing.TB, typeNames ...string) scope {
	var s scope
	for i, name := range typeNames {
		t, err := syntax.ParseType(name)
		must(tb, err)
		s.columns = append(s.columns, expr.Column{
			ID:       expr.ColumnID(i + 1),
			Name:     string(rune('a' + i)),
			Type:     t,
			Nullable: true,
		})
	}
	return s
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func (s scope) parse(sql string) (*expr.Expr, error) {
	statement, err := syntax.Parse("SELECT " + sql)
	if err != nil {
		return nil, err
	}
	return s.bind(statement.(*syntax.Query).Relation.(*syntax.Select).Items[0])
}

func (s scope) mustParse(tb testing.TB, sql string) *expr.Expr {
	tb.Helper()
	e, err := s.parse(sql)
	must(tb, err)
	return e
}

func (s scope) bind(node syntax.Expr) (*expr.Expr, error) {
	switch n := node.(type) {
	case *syntax.Alias:
		return s.bind(n.Expr)
	case *syntax.Literal:
		return expr.Literal(n.Type, n.Value), nil
	case *syntax.Number:
		return expr.NumberLiteral(n.Text)
	case *syntax.TypedLiteral:
		return expr.ParseLiteral(n.Type, n.Text, s.env)
	case *syntax.Column:
		return expr.Ref(s.columns[slices.IndexFunc(s.columns, func(c expr.Column) bool {
			return c.Name == n.Name[0]
		})]), nil
	case *syntax.Cast:
		value, err := s.bind(n.Value)
		if err != nil {
			return nil, err
		}
		return s.dialect.Cast(value, n.Type, map[bool]expr.CastMode{true: expr.TryCast}[n.Try])
	case *syntax.Case:
		var args []syntax.Expr
		for _, branch := range n.Branches {
			args = append(args, branch.When, branch.Then)
		}
		if n.Else != nil {
			args = append(args, n.Else)
		}
		return s.bind(&syntax.Call{Name: expr.Case, Args: args})
	case *syntax.Call:
		args := make([]*expr.Expr, len(n.Args))
		for i, arg := range n.Args {
			var err error
			if args[i], err = s.bind(arg); err != nil {
				return nil, err
			}
		}
		return expr.Builder{Dialect: s.dialect, Functions: builtins}.Call(n.Name, args...)
	}
	return nil, fmt.Errorf("cannot bind %T", node)
}

// column returns a flat vector of a scope's column from constants in SQL.
func (s scope) column(tb testing.TB, position int, constants ...string) *vector.Vector {
	tb.Helper()
	t := s.columns[position].Type
	values := make([]types.Value, len(constants))
	for i, sql := range constants {
		var err error
		values[i], err = expr.Constant(expr.Coerce(s.mustParse(tb, sql), t), s.env)
		must(tb, err)
	}
	return vector.FromValues(t, values...)
}

func testArena(tb testing.TB) *vector.Arena {
	budget := memory.NewBudget(256 << 20)
	account := budget.NewAccount("a test")
	tb.Cleanup(func() {
		account.Close()
		budget.Trim()
	})
	return vector.NewArena(account)
}

func batchOf(vectors ...*vector.Vector) *vector.Batch {
	b := &vector.Batch{Len: vectors[0].Len}
	for _, v := range vectors {
		b.Columns = append(b.Columns, v)
	}
	return b
}

func (s scope) eval(a *vector.Arena, e *expr.Expr, b *vector.Batch) ([]string, error) {
	evaluator, err := expr.Compile(e, s.columns, s.env)
	if err != nil {
		return nil, err
	}
	v, err := evaluator.Eval(a, b)
	if err != nil {
		return nil, err
	}
	return s.texts(v), nil
}

func (s scope) texts(v *vector.Vector) []string {
	texts := make([]string, v.Len)
	for row := range texts {
		texts[row] = string(expr.AppendText(nil, v.Type, v.Value(row), s.env))
	}
	return texts
}
