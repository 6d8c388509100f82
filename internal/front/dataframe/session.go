// Package dataframe carries out the plans of Spark Connect's clients. It turns each into the
// unresolved tree that SQL is parsed to, with no SQL text in between, and leaves names and types to the binder.
// It knows the protocol's messages and nothing of how they travel.
//
// A request enters by [Session.Query], [Session.Command] or [Session.Analyze], and gets a translator of its own.
// Its methods relation (relation.go) and expression (expression.go) branch on the kind of message.
// A call whose columns depend on the data, such as pivot or transpose, runs a query while it is translated.
//
// Each relation is a step (frame.Step), which keeps the meaning that it had when its plan id was first seen.
package dataframe

import (
	"context"

	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/engine/frame"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/sql/syntax"
)

// A Session is the state of one client. It is safe for concurrent use.
type Session struct {
	// Artifact returns the bytes that the client has cached under a hash. It is set before the first call.
	Artifact func(hash string) ([]byte, bool)

	engine *engine.Session
	tables tableState
	checks *checkState
}

// NewSession returns a session that runs its plans in the engine's.
func NewSession(session *engine.Session) *Session {
	none := func(string) ([]byte, bool) { return nil, false }
	return &Session{engine: session, checks: newCheckState(), Artifact: none}
}

// Close frees what the session holds.
func (s *Session) Close() error { return s.tables.close() }

// Query binds a relation. It runs when its rows are asked for.
func (s *Session) Query(ctx context.Context, relation *pb.Relation) (*engine.Query, error) {
	if hint := relation.GetHint(); hint.GetName() == checkHint {
		return s.check(ctx, hint)
	}
	return s.translator(ctx).query(relation)
}

func (t *translator) query(relation *pb.Relation) (*engine.Query, error) {
	// With its text, a profile can point into it. The outline of a check needs the tag of a tree.
	if sql := relation.GetSql(); sql != nil && !t.isCheck && !t.mayBeCached(relation) {
		step, err := t.stepFor(relation)
		if err != nil {
			return nil, err
		}
		return t.prepareText(sql, step)
	}
	tree, err := t.relation(relation)
	if err != nil {
		return nil, err
	}
	return t.prepare(tree, describe(relation))
}

// Command carries out a command. It returns what to send back, with only ResponseType set.
func (s *Session) Command(ctx context.Context, command *pb.Command) ([]*pb.ExecutePlanResponse, error) {
	if sql := command.GetSqlCommand(); sql != nil {
		return s.translator(ctx).sqlCommand(sql)
	}
	return s.translator(ctx).tableCommand(command)
}

// A translator turns the plans of one request into trees.
type translator struct {
	ctx     context.Context
	session *Session
	depth   int
	// references are the relations that subqueries can name by their ids.
	references map[int64]*reference
	caches     cacheMatcher

	steps  map[int64]*frame.Step // that it has met
	step   *frame.Step           // being translated, or nil
	newest *frame.Step           // the last that it was the first to meet

	isCheck bool
	outline *bind.Outline // that the checked step reads, or nil
}

func (s *Session) translator(ctx context.Context) *translator {
	return &translator{ctx: ctx, session: s, references: map[int64]*reference{}, steps: map[int64]*frame.Step{}}
}

// prepare binds a tree.
func (t *translator) prepare(tree syntax.Relation, description string) (*engine.Query, error) {
	params := engine.Params{Step: t.step, Over: t.outline}
	return t.session.engine.PrepareTree(t.ctx, &syntax.Query{Relation: tree}, description, params)
}
