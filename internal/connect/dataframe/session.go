// Package dataframe carries out the plans of Spark Connect's clients. It turns each into the
// unresolved tree that SQL is parsed to, with no SQL text in between, and leaves names and types to the binder.
// It knows the protocol's messages and nothing of how they travel.
package dataframe

import (
	"context"

	pb "github.com/dovetail/dovetail/internal/connect/connectpb"
	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/syntax"
)

// A Session is the state of one client. It is safe for concurrent use.
type Session struct {
	// Artifact returns the bytes that the client has cached under a hash. It is set before the first call.
	Artifact func(hash string) ([]byte, bool)

	engine *engine.Session
	tables tableState
}

// NewSession returns a session that runs its plans in the engine's.
func NewSession(session *engine.Session) *Session {
	return &Session{engine: session, Artifact: func(string) ([]byte, bool) { return nil, false }}
}

// Close frees what the session holds.
func (s *Session) Close() error { return s.tables.close() }

// Query binds a relation. It runs when its rows are asked for.
func (s *Session) Query(ctx context.Context, relation *pb.Relation) (*engine.Query, error) {
	t := s.translator(ctx)
	if sql := relation.GetSql(); sql != nil { // With its text, a profile can point into it.
		return t.prepareText(sql)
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
}

func (s *Session) translator(ctx context.Context) *translator {
	return &translator{ctx: ctx, session: s, references: map[int64]*reference{}}
}

// prepare binds a tree.
func (t *translator) prepare(tree syntax.Relation, description string) (*engine.Query, error) {
	return t.session.engine.PrepareTree(t.ctx, &syntax.Query{Relation: tree}, description, engine.Params{})
}
