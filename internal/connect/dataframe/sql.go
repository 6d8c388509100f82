package dataframe

import (
	pb "github.com/dovetail/dovetail/internal/connect/connectpb"
	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/syntax"
)

func (t *translator) sql(r *pb.SQL) (syntax.Relation, error) {
	statement, err := t.session.engine.Parse(r.GetQuery())
	if err != nil {
		return nil, err
	}
	query, ok := statement.(*syntax.Query)
	if !ok {
		return nil, sqlerr.Unsupported("a command as a part of a plan")
	}
	return query.Relation, nil
}

// sqlCommand is spark.sql. It returns the relation that the client's DataFrame is to stand for.
func (t *translator) sqlCommand(c *pb.SqlCommand) ([]*pb.ExecutePlanResponse, error) {
	result, text := c.GetInput(), c.GetInput().GetSql().GetQuery()
	q, err := t.session.engine.Prepare(t.ctx, sqlerr.Span{Text: text, End: len(text)}, engine.Params{})
	if err != nil {
		return nil, err
	}
	if len(q.Fields()) == 0 {
		result = &pb.Relation{RelType: &pb.Relation_LocalRelation{LocalRelation: &pb.LocalRelation{Schema: new("struct<>")}}}
	}
	return []*pb.ExecutePlanResponse{{ResponseType: &pb.ExecutePlanResponse_SqlCommandResult_{
		SqlCommandResult: &pb.ExecutePlanResponse_SqlCommandResult{Relation: result},
	}}}, nil
}
