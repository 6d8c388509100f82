package dataframe

import (
	"bytes"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/engine/frame"
	"github.com/dovetail/dovetail/internal/expr"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/arrowout"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// sql translates a query of spark.sql, which can read the DataFrames by their aliases.
func (t *translator) sql(r *pb.SQL, frames []*pb.Relation) (syntax.Relation, error) {
	statement, err := t.session.engine.Parse(r.GetQuery(), t.step)
	if err != nil {
		return nil, err
	}
	query, ok := statement.(*syntax.Query)
	if !ok {
		return nil, sqlerr.Unsupported("a command as a part of a plan")
	}
	tree := &syntax.Parameterized{Named: map[string]syntax.Expr{}}
	for name, argument := range r.GetNamedArguments() {
		if tree.Named[name], err = t.expression(argument); err != nil {
			return nil, err
		}
	}
	if tree.Positional, err = t.expressions(r.GetPosArguments()); err != nil {
		return nil, err
	}
	tree.Input, err = t.withFrames(query.Relation, frames)
	return tree, err
}

// withFrames makes each DataFrame a CTE of the body.
func (t *translator) withFrames(body syntax.Relation, frames []*pb.Relation) (syntax.Relation, error) {
	if len(frames) == 0 {
		return body, nil
	}
	with := &syntax.With{Body: body}
	for _, frame := range frames {
		input, err := t.relation(frame.GetSubqueryAlias().GetInput())
		if err != nil {
			return nil, err
		}
		with.CTEs = append(with.CTEs, &syntax.Aliased{Input: input, Name: frame.GetSubqueryAlias().GetAlias()})
	}
	return with, nil
}

// params binds the arguments of spark.sql.
func (t *translator) params(r *pb.SQL) (params engine.Params, err error) {
	bind := func(argument *pb.Expression) (*expr.Expr, error) {
		tree, err := t.expression(argument)
		if err != nil {
			return nil, err
		}
		return t.session.engine.Argument(t.ctx, tree)
	}
	params.Named = map[string]*expr.Expr{}
	params.Positional = make([]*expr.Expr, len(r.GetPosArguments()))
	for name, argument := range r.GetNamedArguments() {
		if params.Named[name], err = bind(argument); err != nil {
			return params, err
		}
	}
	for i, argument := range r.GetPosArguments() {
		if params.Positional[i], err = bind(argument); err != nil {
			return params, err
		}
	}
	return params, nil
}

// prepareText prepares a statement that reads no DataFrame. The step may be nil.
func (t *translator) prepareText(r *pb.SQL, step *frame.Step) (*engine.Query, error) {
	params, err := t.params(r)
	if err != nil {
		return nil, err
	}
	params.Step = step
	return t.session.engine.Prepare(t.ctx, sqlerr.Span{Text: r.GetQuery(), End: len(r.GetQuery())}, params)
}

// prepareWithFrames prepares a statement whose query can read the DataFrames.
func (t *translator) prepareWithFrames(
	r *pb.SQL, statement syntax.Statement, frames []*pb.Relation,
) (*engine.Query, error) {
	params, err := t.params(r)
	if err != nil {
		return nil, err
	}
	var body *syntax.Relation
	if view, ok := statement.(*syntax.CreateView); ok && view.Query != nil && !view.Stored {
		body = &view.Query
	} else if query := syntax.QueryOf(statement); query != nil {
		body = &query.Relation
	} else {
		return nil, sqlerr.Unsupported("a DataFrame as an argument of this statement; give it a name with createTempView")
	}
	if *body, err = t.withFrames(*body, frames); err != nil {
		return nil, err
	}
	return t.session.engine.PrepareTree(t.ctx, statement, r.GetQuery(), params)
}

// sqlCommand is spark.sql. It checks a query or carries out a command, and returns the relation
// that the client's DataFrame is to stand for: the query, or the command's rows.
func (t *translator) sqlCommand(c *pb.SqlCommand) ([]*pb.ExecutePlanResponse, error) {
	result := c.GetInput()
	sql := result.GetSql()
	frames := result.GetWithRelations().GetReferences()
	if sql == nil {
		sql = result.GetWithRelations().GetRoot().GetSql()
	}
	statement, err := t.session.engine.Parse(sql.GetQuery(), nil)
	if err != nil {
		return nil, err
	}
	if _, isQuery := statement.(*syntax.Query); isQuery {
		keepStepID(result)
		_, err = t.query(result)
	} else {
		result, err = t.commandRows(sql, statement, frames)
	}
	if err != nil {
		return nil, err
	}
	return []*pb.ExecutePlanResponse{{ResponseType: &pb.ExecutePlanResponse_SqlCommandResult_{
		SqlCommandResult: &pb.ExecutePlanResponse_SqlCommandResult{Relation: result},
	}}}, nil
}

// commandRows carries out a command. It returns the rows of one such as SHOW, which the client sends back
// when it wants them.
func (t *translator) commandRows(sql *pb.SQL, statement syntax.Statement, frames []*pb.Relation) (*pb.Relation, error) {
	var q *engine.Query
	var err error
	if len(frames) == 0 {
		q, err = t.prepareText(sql, nil)
	} else {
		q, err = t.prepareWithFrames(sql, statement, frames)
	}
	if err != nil {
		return nil, err
	}
	var data bytes.Buffer
	schema := arrowout.Schema(q.Fields())
	writer := ipc.NewWriter(&data, ipc.WithSchema(schema))
	err = q.Run(t.ctx, func(b *vector.Batch) error {
		return arrowout.Copy(schema, b, func(batch arrow.RecordBatch) error { return writer.Write(batch) })
	})
	if err != nil {
		return nil, err
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	return &pb.Relation{RelType: &pb.Relation_LocalRelation{LocalRelation: &pb.LocalRelation{Data: data.Bytes()}}}, nil
}
