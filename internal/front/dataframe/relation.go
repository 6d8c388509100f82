package dataframe

import (
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
)

// MaxDepth is how deeply the relations and expressions of a plan may nest. Each DataFrame call is a level.
const MaxDepth = 10_000

// enter opens a level of nesting. The caller must leave it, even after an error.
func (t *translator) enter() error {
	t.depth++
	if t.depth > MaxDepth {
		return sqlerr.QueryTooComplex.New(
			"the plan nests more than %d levels deep; checkpoint a DataFrame on the way, or use withColumns", MaxDepth)
	}
	return t.ctx.Err()
}

func (t *translator) leave() { t.depth-- }

// relation translates a relation.
func (t *translator) relation(r *pb.Relation) (syntax.Relation, error) {
	defer t.leave()
	if err := t.enter(); err != nil {
		return nil, err
	}
	if t.isCheck && r.GetUnknown() != nil {
		return t.outlined(r)
	}
	tree, err := t.pinned(r)
	if err != nil {
		return nil, err
	}
	if r.GetCommon() != nil && r.GetCommon().PlanId != nil {
		tree = &syntax.Tagged{Input: tree, ID: r.GetCommon().GetPlanId()}
	}
	return t.markCached(r, tree), nil
}

func (t *translator) untagged(r *pb.Relation) (syntax.Relation, error) {
	if what := refusedRelation(r); what != "" {
		return nil, sqlerr.Unsupported("%s", what)
	}
	switch k := r.GetRelType().(type) {
	case nil:
		return nil, invalidPlan("a relation is missing, or of an unknown kind")
	case *pb.Relation_Range:
		return rangeOf(k.Range), nil
	case *pb.Relation_Sql:
		return t.sql(k.Sql, nil)
	case *pb.Relation_WithRelations:
		return t.withRelations(k.WithRelations)
	case *pb.Relation_UnresolvedTableValuedFunction:
		call := k.UnresolvedTableValuedFunction
		args, err := t.expressions(call.GetArguments())
		return &syntax.TableFunction{Name: strings.ToLower(call.GetFunctionName()), Args: args}, err
	case *pb.Relation_Project:
		return t.project(k.Project)
	case *pb.Relation_Join:
		return t.join(k.Join)
	case *pb.Relation_LateralJoin:
		return t.lateralJoin(k.LateralJoin)
	case *pb.Relation_SetOp:
		return t.setOperation(k.SetOp)
	case *pb.Relation_Filter:
		return over(t, k.Filter, t.filter)
	case *pb.Relation_Sort:
		return over(t, k.Sort, t.sort)
	case *pb.Relation_Aggregate:
		return over(t, k.Aggregate, t.aggregate)
	case *pb.Relation_Unpivot:
		return over(t, k.Unpivot, t.unpivot)
	case *pb.Relation_Transpose:
		return over(t, k.Transpose, t.transpose)
	case *pb.Relation_WithColumns:
		return over(t, k.WithColumns, t.withColumns)
	case *pb.Relation_Drop:
		return over(t, k.Drop, t.drop)
	case *pb.Relation_Hint:
		return over(t, k.Hint, t.hint)
	case *pb.Relation_Tail:
		return over(t, k.Tail, t.tail)
	case *pb.Relation_RepartitionByExpression:
		return over(t, k.RepartitionByExpression, t.repartitionBy)
	case *pb.Relation_Repartition:
		return over(t, k.Repartition, repartition)
	case *pb.Relation_WithColumnsRenamed:
		return over(t, k.WithColumnsRenamed, renaming)
	case *pb.Relation_ToSchema:
		return over(t, k.ToSchema, toSchema)
	case *pb.Relation_Sample:
		return over(t, k.Sample, sample)
	case *pb.Relation_Deduplicate:
		return over(t, k.Deduplicate, deduplicate)
	case *pb.Relation_ToDf:
		input, err := t.relation(k.ToDf.GetInput())
		return &syntax.ToNames{Input: input, Names: k.ToDf.GetColumnNames()}, err
	case *pb.Relation_SubqueryAlias:
		input, err := t.relation(k.SubqueryAlias.GetInput())
		return &syntax.Aliased{Input: input, Name: k.SubqueryAlias.GetAlias()}, err
	case *pb.Relation_Limit:
		input, err := t.relation(k.Limit.GetInput())
		return &syntax.Limit{Input: input, Count: integer(k.Limit.GetLimit())}, err
	case *pb.Relation_Offset:
		input, err := t.relation(k.Offset.GetInput())
		return &syntax.Limit{Input: input, Offset: integer(k.Offset.GetOffset())}, err
	case *pb.Relation_CollectMetrics: // See Observe.
		return t.relation(k.CollectMetrics.GetInput())
	case *pb.Relation_WithWatermark: // It means nothing to rows that are all there.
		return t.relation(k.WithWatermark.GetInput())
	}
	return t.tableRelation(r)
}

// refusedRelation names the call that made a relation which dovetail does not run, or returns "".
func refusedRelation(r *pb.Relation) string {
	switch k := r.GetRelType().(type) {
	case *pb.Relation_MapPartitions:
		return "Python UDFs: mapInPandas, mapInArrow, foreach and foreachPartition"
	case *pb.Relation_GroupMap, *pb.Relation_CoGroupMap:
		return "Python UDFs: applyInPandas and applyInArrow"
	case *pb.Relation_CommonInlineUserDefinedTableFunction:
		return "Python UDFs: the table function `" + k.CommonInlineUserDefinedTableFunction.GetFunctionName() + "`"
	case *pb.Relation_CommonInlineUserDefinedDataSource:
		return "Python UDFs: the data source `" + k.CommonInlineUserDefinedDataSource.GetName() + "`"
	case *pb.Relation_ApplyInPandasWithState:
		return "streaming: applyInPandasWithState"
	case *pb.Relation_MlRelation:
		return "ML: pyspark.ml"
	case *pb.Relation_AsOfJoin:
		return "as-of joins"
	}
	switch {
	case r.GetRead().GetIsStreaming():
		return "streaming: readStream"
	case r.GetDeduplicate().GetWithinWatermark():
		return "streaming: dropDuplicatesWithinWatermark"
	}
	return ""
}

// over translates the one input of a relation, and then the relation.
func over[M interface{ GetInput() *pb.Relation }](
	t *translator, m M, build func(M, syntax.Relation) (syntax.Relation, error),
) (syntax.Relation, error) {
	input, err := t.relation(m.GetInput())
	if err != nil {
		return nil, err
	}
	return build(m, input)
}

func rangeOf(r *pb.Range) syntax.Relation {
	args := []syntax.Expr{long(r.GetStart()), long(r.GetEnd()), long(r.GetStep())}
	if r.NumPartitions != nil {
		args = append(args, integer(r.GetNumPartitions()))
	}
	return &syntax.TableFunction{Name: "range", Args: args}
}

func (t *translator) project(p *pb.Project) (_ syntax.Relation, err error) {
	selection := &syntax.Select{}
	if p.GetInput() != nil {
		if selection.Input, err = t.relation(p.GetInput()); err != nil {
			return nil, err
		}
	}
	selection.Items, err = t.expressions(p.GetExpressions())
	return selection, err
}

func (t *translator) filter(f *pb.Filter, input syntax.Relation) (syntax.Relation, error) {
	condition, err := t.expression(f.GetCondition())
	return &syntax.Filter{Input: input, Condition: condition}, err
}

func (t *translator) withColumns(w *pb.WithColumns, input syntax.Relation) (syntax.Relation, error) {
	tree := &syntax.WithColumns{Input: input}
	for _, a := range w.GetAliases() {
		alias, err := t.alias(a)
		if err != nil {
			return nil, err
		}
		tree.Columns = append(tree.Columns, alias)
	}
	return tree, nil
}

func renaming(r *pb.WithColumnsRenamed, input syntax.Relation) (syntax.Relation, error) {
	tree := &syntax.Renaming{Input: input}
	for _, pair := range r.GetRenames() {
		tree.Pairs = append(tree.Pairs, [2]string{pair.GetColName(), pair.GetNewColName()})
	}
	return tree, nil
}

func deduplicate(d *pb.Deduplicate, input syntax.Relation) (syntax.Relation, error) {
	return &syntax.Deduplicate{Input: input, Names: d.GetColumnNames(), All: d.GetAllColumnsAsKeys()}, nil
}

func (t *translator) drop(d *pb.Drop, input syntax.Relation) (syntax.Relation, error) {
	tree := &syntax.Drop{Input: input, Names: d.GetColumnNames()}
	columns, err := t.expressions(d.GetColumns())
	for _, e := range columns {
		if ref, ok := e.(*syntax.Column); ok { // Any other expression is no column, and drops nothing.
			tree.Columns = append(tree.Columns, ref)
		}
	}
	return tree, err
}

func toSchema(s *pb.ToSchema, input syntax.Relation) (syntax.Relation, error) {
	schema, err := typeOf(s.GetSchema())
	if err != nil {
		return nil, err
	}
	if schema.Kind != types.Struct {
		return nil, invalidPlan("a schema must be a struct")
	}
	return &syntax.ToSchema{Input: input, Fields: schema.Fields}, nil
}

func (t *translator) both(left, right *pb.Relation) (l, r syntax.Relation, err error) {
	if l, err = t.relation(left); err != nil {
		return nil, nil, err
	}
	r, err = t.relation(right)
	return l, r, err
}

func (t *translator) joinOf(
	left, right *pb.Relation, kind pb.Join_JoinType, condition *pb.Expression,
) (join *syntax.Join, err error) {
	joinType, ok := map[pb.Join_JoinType]syntax.JoinType{
		pb.Join_JOIN_TYPE_UNSPECIFIED: syntax.InnerJoin,
		pb.Join_JOIN_TYPE_INNER:       syntax.InnerJoin,
		pb.Join_JOIN_TYPE_CROSS:       syntax.CrossJoin,
		pb.Join_JOIN_TYPE_LEFT_OUTER:  syntax.LeftJoin,
		pb.Join_JOIN_TYPE_RIGHT_OUTER: syntax.RightJoin,
		pb.Join_JOIN_TYPE_FULL_OUTER:  syntax.FullJoin,
		pb.Join_JOIN_TYPE_LEFT_SEMI:   syntax.SemiJoin,
		pb.Join_JOIN_TYPE_LEFT_ANTI:   syntax.AntiJoin,
	}[kind]
	if !ok {
		return nil, sqlerr.Unsupported("the join type %s", kind)
	}
	join = &syntax.Join{Type: joinType}
	if join.Left, join.Right, err = t.both(left, right); err != nil {
		return nil, err
	}
	if condition != nil {
		join.On, err = t.expression(condition)
	}
	return join, err
}

func (t *translator) join(j *pb.Join) (syntax.Relation, error) {
	switch {
	case j.GetJoinDataType() != nil:
		return nil, sqlerr.Unsupported("joinWith")
	case j.GetJoinCondition() != nil && len(j.GetUsingColumns()) > 0:
		return nil, invalidPlan("a join has both a condition and names of columns")
	}
	join, err := t.joinOf(j.GetLeft(), j.GetRight(), j.GetJoinType(), j.GetJoinCondition())
	if err != nil {
		return nil, err
	}
	for _, name := range j.GetUsingColumns() {
		join.Using = append(join.Using, &syntax.Column{Name: []string{name}})
	}
	return join, nil
}

func (t *translator) lateralJoin(j *pb.LateralJoin) (syntax.Relation, error) {
	join, err := t.joinOf(j.GetLeft(), j.GetRight(), j.GetJoinType(), j.GetJoinCondition())
	if err != nil {
		return nil, err
	}
	// The binder makes no join for a generator that it can see.
	join.Lateral = true
	switch right := withoutTag(join.Right).(type) {
	case *syntax.TableFunction:
		join.Right = right
	case *syntax.Aliased:
		if function, ok := withoutTag(right.Input).(*syntax.TableFunction); ok {
			join.Right = &syntax.Aliased{Input: function, Name: right.Name}
		}
	}
	return join, nil
}

func withoutTag(r syntax.Relation) syntax.Relation {
	if tagged, ok := r.(*syntax.Tagged); ok {
		r = tagged.Input
	}
	if pinned, ok := r.(*syntax.Pinned); ok {
		r = pinned.Input
	}
	return r
}

func (t *translator) setOperation(s *pb.SetOperation) (_ syntax.Relation, err error) {
	tree := &syntax.SetOperation{All: s.GetIsAll(), ByName: s.GetByName(), AllowMissing: s.GetAllowMissingColumns()}
	switch s.GetSetOpType() {
	case pb.SetOperation_SET_OP_TYPE_UNION:
		tree.Operator = syntax.Union
	case pb.SetOperation_SET_OP_TYPE_INTERSECT:
		tree.Operator = syntax.Intersect
	case pb.SetOperation_SET_OP_TYPE_EXCEPT:
		tree.Operator = syntax.Except
	default:
		return nil, invalidPlan("a set operation has no operator")
	}
	tree.Left, tree.Right, err = t.both(s.GetLeftInput(), s.GetRightInput())
	return tree, err
}

func (t *translator) hint(h *pb.Hint, input syntax.Relation) (syntax.Relation, error) {
	tree := &syntax.Hint{Input: input, Name: strings.ToUpper(h.GetName())}
	args, err := t.expressions(h.GetParameters())
	if err != nil {
		return nil, err
	}
	for _, arg := range args {
		if text, ok := stringOf(arg); ok { // It names a column or a relation.
			name, err := syntax.ParseColumnName(text)
			if err != nil {
				return nil, err
			}
			arg = &syntax.Column{Name: name}
		}
		tree.Args = append(tree.Args, arg)
	}
	return tree, nil
}
