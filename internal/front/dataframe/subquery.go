package dataframe

import (
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
	"github.com/dovetail/dovetail/internal/sql/syntax"
)

// A reference is a relation that is sent beside a plan, for the subqueries in it.
type reference struct {
	relation *pb.Relation
	tree     syntax.Relation // once it has been translated
	isOpen   bool
}

func (t *translator) withRelations(w *pb.WithRelations) (syntax.Relation, error) {
	if sql := w.GetRoot().GetSql(); sql != nil {
		return t.sql(sql, w.GetReferences())
	}
	for _, r := range w.GetReferences() {
		if id := r.GetCommon().GetPlanId(); t.references[id] == nil {
			t.references[id] = &reference{relation: r}
		}
	}
	return t.relation(w.GetRoot())
}

func (t *translator) referenced(id int64) (_ syntax.Relation, err error) {
	r := t.references[id]
	switch {
	case r == nil:
		return nil, invalidPlan("a subquery reads the plan %d, which was not sent", id)
	case r.isOpen:
		return nil, invalidPlan("the plan %d reads itself", id)
	case r.tree == nil:
		r.isOpen = true
		r.tree, err = t.relation(r.relation)
		r.isOpen = false
	}
	return r.tree, err
}

func (t *translator) subquery(s *pb.SubqueryExpression) (syntax.Expr, error) {
	query, err := t.referenced(s.GetPlanId())
	if err != nil {
		return nil, err
	}
	switch s.GetSubqueryType() {
	case pb.SubqueryExpression_SUBQUERY_TYPE_SCALAR:
		return &syntax.Subquery{Query: query}, nil
	case pb.SubqueryExpression_SUBQUERY_TYPE_EXISTS:
		return &syntax.Exists{Query: query}, nil
	case pb.SubqueryExpression_SUBQUERY_TYPE_IN:
		values, err := t.expressions(s.GetInSubqueryValues())
		return &syntax.InQuery{Value: &syntax.Call{Name: "struct", Args: values}, Query: query}, err
	default:
		return nil, sqlerr.Unsupported("a DataFrame as the argument of a table function")
	}
}
