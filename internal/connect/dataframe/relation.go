package dataframe

import (
	pb "github.com/dovetail/dovetail/internal/connect/connectpb"
	"github.com/dovetail/dovetail/internal/syntax"
	"github.com/dovetail/dovetail/internal/types"
)

// relation translates a relation.
func (t *translator) relation(r *pb.Relation) (syntax.Relation, error) {
	switch k := r.GetRelType().(type) {
	case *pb.Relation_Range:
		return rangeOf(k.Range), nil
	case *pb.Relation_Sql:
		return t.sql(k.Sql)
	case *pb.Relation_Project:
		return t.project(k.Project)
	}
	return t.tableRelation(r)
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

func long(n int64) *syntax.Literal {
	return &syntax.Literal{Type: types.Of(types.Long), Value: types.Value{Int: n}}
}

func integer(n int32) *syntax.Literal {
	return &syntax.Literal{Type: types.Of(types.Int), Value: types.Value{Int: int64(n)}}
}
