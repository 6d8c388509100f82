package bind

import (
	"strings"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
)

// variableName is how Spark writes every parameter of a lambda.
const variableName = "namedlambdavariable()"

// path writes the names that lead to e from the value that holds it.
func (w *namer) path(e *expr.Expr, names []string) {
	if len(names) == 0 {
		return
	}
	last := len(names) - 1
	w.path(e.Args[0], names[:last])
	if e.IsCall(expr.GetField) {
		w.WriteString("." + names[last])
	} else {
		w.WriteString("[" + names[last] + "]")
	}
}

func (w *namer) subscript(n *syntax.Subscript) {
	if w.bound[n].IsCall(expr.GetField) {
		w.format("%.%", n.Value, n.Index)
	} else {
		w.format("%[%]", n.Value, n.Index)
	}
}

func (w *namer) star(n *syntax.Star) {
	items, _ := w.expand(n, 0)
	for i, it := range items {
		w.separate(i)
		if it.value.IsCall(expr.GetField) {
			w.WriteString(n.Qualifier[len(n.Qualifier)-1] + "." + it.Name + " AS ")
		}
		w.WriteString(it.Name)
	}
}

func (w *namer) tuple(n *syntax.Call, t types.Type) {
	w.WriteString("named_struct(")
	for i, arg := range n.Args {
		w.separate(i)
		w.WriteString(t.Fields[i].Name + ", ")
		w.write(arg)
	}
	w.WriteString(")")
}

// higherOrder writes a call with lambdas, and those that Spark adds where they are left out.
func (w *namer) higherOrder(n *syntax.Call, e *expr.Expr) {
	w.WriteString(n.Name + "(")
	for i, arg := range n.Args {
		w.separate(i)
		if !e.Args[i].IsCall(expr.Arrow) {
			w.write(arg)
			continue
		}
		if written, ok := arg.(*syntax.Lambda); ok {
			arg = written.Body
		}
		w.format("lambdafunction(%"+strings.Repeat(", "+variableName, len(e.Args[i].Args)-1)+")", arg)
	}
	omitted := e.Function.Title.Omitted(len(n.Args))
	w.WriteString(strings.ReplaceAll(omitted, "%", variableName) + ")")
}
