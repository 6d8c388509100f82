package command

import (
	"cmp"
	"context"

	"github.com/dovetail/dovetail/internal/engine/cache"
	"github.com/dovetail/dovetail/internal/engine/tables"
	"github.com/dovetail/dovetail/internal/engine/write"
	"github.com/dovetail/dovetail/internal/run/settings"
	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/table/catalog"
)

// An Env is what one statement lends its command. It is valid until the command returns.
type Env struct {
	// Settings and Values are those of when the statement began.
	Settings settings.Settings
	Values   settings.Values
	// Binding gives an expression or a view its meaning in the statement. It has the statement's column ids.
	Binding bind.Options

	Catalog   catalog.Writable
	Tables    *tables.Reader
	Writer    *write.Writer
	Refresher cache.Refresher
	// Dependencies are all that the Planner has bound so far.
	Dependencies *cache.Dependencies

	Planner Planner
	Session Session
	Views   Views
	Caches  Caches
}

// A Planner gives a command its queries. Each run of one has a profile.
type Planner interface {
	// Bind returns a query, and the JSON that a DataFrame has attached to each of its columns.
	Bind(ctx context.Context, query *syntax.Query) (q write.Query, metadata []string, err error)
	// Query returns that of a plan which the command has built itself.
	Query(root plan.Node) write.Query
}

// A Session is the state that commands change for later statements.
type Session interface {
	Set(key, value string) error
	// Unset returns a setting to its default.
	Unset(key string) error
	// Reset returns a setting, or all if the key is empty, to what the session started with.
	Reset(key string) error
	// Settings returns the present ones.
	Settings() settings.Settings
	// Use makes a database the one that bare names are in.
	Use(database string)
	// NoteSecrets keeps out of later profiles the values whose keys suggest a secret.
	NoteSecrets(options map[string]string)
}

// Views are the temporary views: the session's own, and the global ones of its engine.
type Views interface {
	Define(ctx context.Context, view *syntax.CreateView) error
	// Drop reports whether there was such a view.
	Drop(name string, global bool) bool
	// Names returns them in lower case, and in order.
	Names(global bool) []string
}

// Caches are the session's, by the names that a FROM clause can have.
type Caches interface {
	// Add starts the cache of a name that is known to bind, unless it has one.
	Add(ctx context.Context, name []string) error
	// Fill computes the rows of a name's cache, unless it has them. If that fails, the cache ends.
	Fill(ctx context.Context, name []string) error
	// Remove ends the cache of a name. It reports whether there was one, or else a table or a view of the name.
	Remove(name []string) (isKnown bool)
	Clear()
}

// bindTable binds a query of all that a name in FROM stands for.
func (env *Env) bindTable(ctx context.Context, origin syntax.Origin, name []string) (write.Query, error) {
	q, _, err := env.Planner.Bind(ctx, &syntax.Query{Origin: origin, Relation: &syntax.Table{Origin: origin, Name: name}})
	return q, err
}

// traits returns those of what USING names.
func (env *Env) traits(provider string) table.Traits { return env.Tables.Providers.Traits(provider) }

// formatOrDefault returns the name of a provider, or that of the default format if it is empty.
func (env *Env) formatOrDefault(provider string) string {
	return cmp.Or(provider, env.Tables.Formats.Default().Info().Name)
}
