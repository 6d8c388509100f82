package dataframe

import (
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
)

func (t *translator) expressions(all []*pb.Expression) (_ []syntax.Expr, err error) {
	trees := make([]syntax.Expr, len(all))
	for i, e := range all {
		if trees[i], err = t.expression(e); err != nil {
			return nil, err
		}
	}
	return trees, nil
}

// expression translates an expression.
func (t *translator) expression(e *pb.Expression) (syntax.Expr, error) {
	defer t.leave()
	if err := t.enter(); err != nil {
		return nil, err
	}
	switch k := e.GetExprType().(type) {
	case *pb.Expression_Literal_:
		return literalOf(k.Literal)
	case *pb.Expression_ExpressionString_:
		return t.session.engine.ParseExpr(k.ExpressionString.GetExpression(), t.step)
	case *pb.Expression_UnresolvedAttribute_:
		if k.UnresolvedAttribute.GetIsMetadataColumn() {
			return nil, sqlerr.Unsupported("metadataColumn")
		}
		t.noteNamed(k.UnresolvedAttribute.PlanId)
		return columnOf(k.UnresolvedAttribute.GetUnparsedIdentifier(), k.UnresolvedAttribute.PlanId)
	case *pb.Expression_UnresolvedNamedLambdaVariable_:
		return &syntax.Column{Name: []string{variableName(k.UnresolvedNamedLambdaVariable)}}, nil
	case *pb.Expression_UnresolvedStar_:
		t.noteNamed(k.UnresolvedStar.PlanId)
		return starOf(k.UnresolvedStar)
	case *pb.Expression_UnresolvedRegex_:
		return regexOf(k.UnresolvedRegex)
	case *pb.Expression_UnresolvedFunction_:
		f := k.UnresolvedFunction
		return t.call(f.GetFunctionName(), f.GetArguments(), f.GetIsDistinct())
	case *pb.Expression_CallFunction:
		return t.call(k.CallFunction.GetFunctionName(), k.CallFunction.GetArguments(), false)
	case *pb.Expression_NamedArgumentExpression:
		value, err := t.expression(k.NamedArgumentExpression.GetValue())
		return &syntax.NamedArgument{Name: k.NamedArgumentExpression.GetKey(), Value: value}, err
	case *pb.Expression_Alias_:
		return t.alias(k.Alias)
	case *pb.Expression_Cast_:
		return t.cast(k.Cast)
	case *pb.Expression_UnresolvedExtractValue_:
		extract := k.UnresolvedExtractValue
		parts, err := t.expressions([]*pb.Expression{extract.GetChild(), extract.GetExtraction()})
		if err != nil {
			return nil, err
		}
		return &syntax.Subscript{Value: parts[0], Index: parts[1]}, nil
	case *pb.Expression_UpdateFields_:
		return t.updateField(k.UpdateFields)
	case *pb.Expression_LambdaFunction_:
		return t.lambda(k.LambdaFunction)
	case *pb.Expression_Window_:
		return t.window(k.Window)
	case *pb.Expression_SubqueryExpression:
		return t.subquery(k.SubqueryExpression)
	case *pb.Expression_SortOrder_:
		return nil, sqlerr.UnsupportedExprForOperator.New(
			"asc and desc can stand only in a sort, a window's order or repartitionByRange")
	case *pb.Expression_CommonInlineUserDefinedFunction:
		return nil, sqlerr.Unsupported("Python UDFs: the function `%s`; write it with pyspark.sql.functions",
			k.CommonInlineUserDefinedFunction.GetFunctionName())
	case *pb.Expression_DirectShufflePartitionId:
		return nil, sqlerr.Unsupported("repartitionById")
	}
	return nil, sqlerr.Unsupported("the expression %s", kindOf(e, "expr_type"))
}

func columnOf(identifier string, planID *int64) (syntax.Expr, error) {
	name, err := syntax.ParseColumnName(identifier)
	return &syntax.Column{Origin: syntax.Origin{PlanID: planID}, Name: name}, err
}

func variableName(v *pb.Expression_UnresolvedNamedLambdaVariable) string {
	return strings.Join(v.GetNameParts(), ".")
}

func starOf(s *pb.Expression_UnresolvedStar) (_ syntax.Expr, err error) {
	star := &syntax.Star{Origin: syntax.Origin{PlanID: s.PlanId}}
	if s.UnparsedTarget != nil {
		star.Qualifier, err = syntax.ParseColumnName(strings.TrimSuffix(s.GetUnparsedTarget(), ".*"))
	}
	return star, err
}

// regexOf reads `pattern` or alias.`pattern`. Anything else is a name.
func regexOf(r *pb.Expression_UnresolvedRegex) (syntax.Expr, error) {
	before, rest, _ := strings.Cut(r.GetColName(), "`")
	pattern, isClosed := strings.CutSuffix(rest, "`")
	qualifier, isQualified := strings.CutSuffix(before, ".")
	switch {
	case !isClosed || pattern == "" || before != "" && !isQualified:
		return columnOf(r.GetColName(), r.PlanId)
	case isQualified:
		return &syntax.Star{Qualifier: []string{qualifier}, Pattern: pattern}, nil
	}
	return &syntax.Star{Pattern: pattern}, nil
}

func (t *translator) alias(a *pb.Expression_Alias) (*syntax.Alias, error) {
	if len(a.GetName()) == 0 {
		return nil, invalidPlan("an alias has no name")
	}
	value, err := t.expression(a.GetExpr())
	if err != nil {
		return nil, err
	}
	alias := &syntax.Alias{Expr: value, Names: a.GetName(), Metadata: a.GetMetadata()}
	if inner, ok := value.(*syntax.Alias); ok {
		alias.Expr = inner.Expr
		if alias.Metadata == "" {
			alias.Metadata = inner.Metadata
		}
	}
	return alias, nil
}

func (t *translator) cast(c *pb.Expression_Cast) (_ syntax.Expr, err error) {
	cast := &syntax.Cast{Try: c.GetEvalMode() == pb.Expression_Cast_EVAL_MODE_TRY}
	if cast.Value, err = t.expression(c.GetExpr()); err != nil {
		return nil, err
	}
	if c.GetType() != nil {
		cast.Type, err = typeOf(c.GetType())
	} else {
		cast.Type, err = syntax.ParseType(c.GetTypeStr())
	}
	return cast, err
}

func (t *translator) updateField(u *pb.Expression_UpdateFields) (_ syntax.Expr, err error) {
	update := &syntax.UpdateField{}
	if update.Path, err = syntax.ParseColumnName(u.GetFieldName()); err != nil {
		return nil, err
	}
	if update.Value, err = t.expression(u.GetStructExpression()); err != nil {
		return nil, err
	}
	if u.GetValueExpression() != nil {
		update.To, err = t.expression(u.GetValueExpression())
	}
	return update, err
}

func (t *translator) lambda(l *pb.Expression_LambdaFunction) (syntax.Expr, error) {
	body, err := t.expression(l.GetFunction())
	lambda := &syntax.Lambda{Body: body}
	for _, parameter := range l.GetArguments() {
		lambda.Parameters = append(lambda.Parameters, variableName(parameter))
	}
	return lambda, err
}

// call translates a function, where the client's name or arguments are not those of SQL.
func (t *translator) call(name string, arguments []*pb.Expression, distinct bool) (syntax.Expr, error) {
	args, err := t.expressions(arguments)
	if err != nil {
		return nil, err
	}
	call := &syntax.Call{Name: strings.ToLower(name), Args: args, Distinct: distinct}
	switch {
	case call.Name == "==":
		call.Name = expr.Equal
	case call.Name == "when" && len(args) > 1:
		return caseOf(args), nil
	case call.Name == "nth_value" && len(args) == 3, (call.Name == "lag" || call.Name == "lead") && len(args) == 4:
		last := len(args) - 1
		if flag, ok := args[last].(*syntax.Literal); ok && flag.Type.Kind == types.Boolean {
			call.Args = args[:last]
			call.IgnoreNulls = flag.Value.Int != 0
		}
	}
	return call, nil
}

// caseOf reads conditions and results in turn, and perhaps what is otherwise the result.
func caseOf(args []syntax.Expr) *syntax.Case {
	tree := &syntax.Case{}
	for ; len(args) > 1; args = args[2:] {
		tree.Branches = append(tree.Branches, syntax.Branch{When: args[0], Then: args[1]})
	}
	if len(args) == 1 {
		tree.Else = args[0]
	}
	return tree
}

func (t *translator) window(w *pb.Expression_Window) (syntax.Expr, error) {
	function, err := t.expression(w.GetWindowFunction())
	if err != nil {
		return nil, err
	}
	if alias, ok := function.(*syntax.Alias); ok {
		function = alias.Expr
	}
	call, ok := function.(*syntax.Call)
	if !ok || call.Over != nil {
		return nil, sqlerr.UnsupportedExprForWindow.New(
			"over must follow a window function or an aggregate function directly")
	}
	call.Over = &syntax.Window{}
	if call.Over.PartitionBy, err = t.expressions(w.GetPartitionSpec()); err != nil {
		return nil, err
	}
	if call.Over.OrderBy, err = t.sortKeys(w.GetOrderSpec()); err != nil {
		return nil, err
	}
	if spec := w.GetFrameSpec(); spec != nil {
		call.Over.Frame, err = t.windowFrame(spec)
	}
	return call, err
}

func (t *translator) windowFrame(spec *pb.Expression_Window_WindowFrame) (_ *syntax.Frame, err error) {
	frame := &syntax.Frame{Rows: spec.GetFrameType() == pb.Expression_Window_WindowFrame_FRAME_TYPE_ROW}
	if frame.Start, err = t.frameBound(spec.GetLower(), syntax.Preceding); err != nil {
		return nil, err
	}
	frame.End, err = t.frameBound(spec.GetUpper(), syntax.Following)
	return frame, err
}

// frameBound translates one end of a frame. An offset has a sign, and always counts forwards.
func (t *translator) frameBound(
	b *pb.Expression_Window_WindowFrame_FrameBoundary, side syntax.BoundKind,
) (syntax.Bound, error) {
	switch {
	case b.GetCurrentRow():
		return syntax.Bound{Kind: syntax.CurrentRow}, nil
	case b.GetUnbounded():
		return syntax.Bound{Kind: side}, nil
	}
	offset, err := t.expression(b.GetValue())
	return syntax.Bound{Kind: syntax.Following, Offset: offset}, err
}
