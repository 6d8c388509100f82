package bind

import (
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
)

// members returns e.a.b for a path of names.
func members(e *expr.Expr, path []string) (_ *expr.Expr, err error) {
	for _, name := range path {
		if e, err = expr.Member(e, name); err != nil {
			return nil, err
		}
	}
	return e, nil
}

// holder undoes members for a path of up to some length, and returns how long it was.
func holder(e *expr.Expr, most int) (_ *expr.Expr, depth int) {
	for ; depth < most && (e.IsCall(expr.GetField) || e.IsCall(expr.Subscript)); depth++ {
		e = e.Args[0]
	}
	return e, depth
}

func (s *scope) field(n *syntax.Field) (*expr.Expr, error) {
	e, err := s.part(n.Value)
	if err != nil {
		return nil, err
	}
	return expr.Member(e, n.Name)
}

func (s *scope) subscript(n *syntax.Subscript) (*expr.Expr, error) {
	args, err := s.parts([]syntax.Expr{n.Value, n.Index})
	if err != nil {
		return nil, err
	}
	return s.Dialect.Extract(args[0], args[1])
}

// makeStruct binds struct(...), whose fields are named for how their values were written.
func (s *scope) makeStruct(n *syntax.Call) (*expr.Expr, error) {
	var names []string
	var values []*expr.Expr
	for _, node := range n.Args {
		if star, ok := node.(*syntax.Star); ok {
			items, err := s.expand(star, len(values))
			if err != nil {
				return nil, err
			}
			for _, it := range items {
				names = append(names, it.Name)
				values = append(values, it.value)
			}
			continue
		}
		names = append(names, fieldName(node))
		if alias, ok := node.(*syntax.Alias); ok && len(alias.Names) == 1 {
			node = alias.Expr
		}
		value, err := s.part(node)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return expr.Struct(names, values), nil
}

// fieldName returns the name that an argument of struct gives to its field, if any.
func fieldName(node syntax.Expr) string {
	switch n := node.(type) {
	case *syntax.Alias:
		return n.Names[0]
	case *syntax.Column:
		return n.Name[len(n.Name)-1]
	case *syntax.Field:
		return n.Name
	case *syntax.Subscript:
		if key, ok := n.Index.(*syntax.Literal); ok && key.Type.Kind == types.String {
			return key.Value.Str
		}
	}
	return ""
}

// variable resolves a name to a parameter of the innermost lambda that has it.
func (s *scope) variable(ref *syntax.Column) (*expr.Expr, error) {
	for level, v := range slices.Backward(s.variables) {
		switch {
		case !strings.EqualFold(v.Name, ref.Name[0]):
		case level < s.sealed:
			return nil, sqlerr.Unsupported(
				"an aggregate or window function of `%s`, which is the parameter of a lambda", v.Name)
		default:
			return members(new(*v), ref.Name[1:])
		}
	}
	return nil, nil
}

// sealing returns the scope for a call that is computed before the lambdas around it run.
func (s *scope) sealing() *scope {
	inner := *s
	inner.sealed = len(s.variables)
	return &inner
}

// argument binds one of a call's, which follows those before it.
func (s *scope) argument(n *syntax.Call, before []*expr.Expr, node syntax.Expr) (*expr.Expr, error) {
	f := s.Functions.Scalar(n.Name)
	if f == nil {
		return s.part(node)
	}
	signature, err := f.LambdaSignature(s.Dialect, n.Name, before)
	if err != nil {
		return nil, err
	}
	if signature == nil {
		return s.part(node)
	}
	least := len(signature.Parameters) - signature.Optional
	written, ok := node.(*syntax.Lambda)
	if !ok { // Any other expression is the body of a lambda whose parameters have no names.
		written = &syntax.Lambda{Parameters: make([]string, least), Body: node}
	}
	if len(written.Parameters) < least || len(written.Parameters) > len(signature.Parameters) {
		return nil, sqlerr.InvalidLambdaFunctionCallNumArgsMismatch.New(
			"`%s` gives this function %d arguments, and it has %d parameters",
			n.Name, least, len(written.Parameters)).At(node.Where())
	}
	return s.lambda(written, signature.Parameters)
}

func (s *scope) lambda(n *syntax.Lambda, parameters []types.Field) (*expr.Expr, error) {
	inner := *s
	inner.variables = slices.Clip(s.variables)
	for i, name := range n.Parameters {
		if name != "" && slices.ContainsFunc(n.Parameters[:i], func(other string) bool {
			return strings.EqualFold(other, name)
		}) {
			return nil, sqlerr.InvalidLambdaFunctionCallDuplicateArgNames.New(
				"two parameters are named `%s`", name).At(n.Span)
		}
		parameter := parameters[i]
		parameter.Name = name
		inner.variables = append(inner.variables, expr.Variable(len(inner.variables), parameter))
	}
	body, err := inner.part(n.Body)
	if err != nil {
		return nil, err
	}
	return expr.Lambda(body, inner.variables[len(s.variables):]...), nil
}
