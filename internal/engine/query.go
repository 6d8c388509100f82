package engine

import (
	"context"
	"crypto/sha256"
	"slices"
	"sync"

	"github.com/dovetail/dovetail/internal/engine/tables"
	"github.com/dovetail/dovetail/internal/engine/write"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/run/profile"
	"github.com/dovetail/dovetail/internal/run/schedule"
	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/sql/optimize"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A Query is a bound plan, which can be run any number of times.
type Query struct {
	statement *statement
	plan      plan.Node
	state     *queryState

	// What the binder took and gave besides the plan. All are nil for a command.
	source       *syntax.Query
	writtenJoins []bind.WrittenJoin
	metadata     []string
	outline      *bind.Outline

	// explanation, if not nil, computes the one string that is the query's result.
	explanation func(context.Context) (string, error)
	asText      textCast // nil unless the columns are cast to STRING
}

// queryState is what the runs of a statement's queries leave for the caller to read.
type queryState struct {
	progress schedule.Progress

	// mu guards the fields below. No lock is taken under it.
	mu       sync.Mutex
	warnings []string
	profile  *profile.Profile
}

// warn adds those of the warnings that are new.
func (s *queryState) warn(warnings ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, warning := range warnings {
		if !slices.Contains(s.warnings, warning) {
			s.warnings = append(s.warnings, warning)
		}
	}
}

func (s *statement) newQuery(root plan.Node) *Query {
	return &Query{statement: s, plan: root, state: s.state}
}

// copy returns the query with a copy of its statement, from which it may take column ids while another run takes its
// own.
func (q *Query) copy() *Query {
	copied := *q
	copied.statement = new(*q.statement)
	return &copied
}

// Fields returns the columns of the result. A command that gives no rows has none.
func (q *Query) Fields() []types.Field {
	fields := write.Query{Plan: q.plan}.Fields()
	if q.asText != nil {
		for i := range fields {
			fields[i].Type = types.Of(types.String)
		}
	}
	return fields
}

// Metadata returns the JSON that a DataFrame has attached to each column, or "". It is nil for a command.
func (q *Query) Metadata() []string { return q.metadata }

// Outline returns the query's columns, for the next step of a DataFrame to be checked over. It is nil for a command.
func (q *Query) Outline() *bind.Outline { return q.outline }

// Identity returns a digest that is equal for queries which compute the same thing in the same way, under any names.
func (q *Query) Identity() [sha256.Size]byte { return plan.IdentityOf(q.plan) }

// IsRepeatable reports whether another query over the same files is sure to get the same rows from the query's plan.
func (q *Query) IsRepeatable() bool { return optimize.IsRepeatable(q.plan) }

// InputFiles returns the paths of the files that the query's tables have.
func (q *Query) InputFiles() []string { return tables.InputFiles(q.plan, nil) }

// Env returns the time zone and the time that the query's values are computed and spelt with.
func (q *Query) Env() expr.Env { return q.statement.env }

// Progress returns how far the running query is. The total is 0 until it has started.
func (q *Query) Progress() (done, total int64) { return q.state.progress.Read() }

// Warnings returns what the user asked for and did not get, as far as is known yet.
func (q *Query) Warnings() []string {
	q.state.mu.Lock()
	defer q.state.mu.Unlock()
	return slices.Clone(q.state.warnings)
}

// Profile returns what happened in the last run, or nil if there was none.
func (q *Query) Profile() *profile.Profile {
	q.state.mu.Lock()
	defer q.state.mu.Unlock()
	return q.state.profile
}
