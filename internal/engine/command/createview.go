package command

import (
	"context"
	"slices"
	"time"

	"github.com/dovetail/dovetail/internal/engine/tables"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table/catalog"
)

// createView is CREATE VIEW, temporary or not.
func createView(ctx context.Context, env *Env, c *syntax.CreateView) error {
	if !c.Stored {
		return env.Views.Define(ctx, c)
	}
	return ignoreExists(storeView(ctx, env, c))
}

func storeView(ctx context.Context, env *Env, c *syntax.CreateView) error {
	name, err := env.Tables.Name(append(slices.Clip(c.Database), c.Name))
	if err != nil {
		return err
	}
	how := creation{name: name, kind: catalog.View, ifNotExists: c.IfNotExists, replace: c.Replace}
	if err := how.checkEarly(env); err != nil {
		return err
	}
	fields, query, err := bind.DefineStoredView(ctx, name.String(), c, env.Binding)
	if err != nil {
		return err
	}
	view := catalog.Table{
		Kind:    catalog.View,
		Created: time.Now().UTC(),
		Columns: tables.Columns(fields, nil),
		Comment: c.Comment,
		Query: &catalog.Query{
			SQL:           query.Text,
			Columns:       query.Sources,
			Database:      query.Database,
			Zone:          query.Zone.String(),
			ANSI:          query.Dialect == expr.ANSI,
			NullHasNoSize: query.NullHasNoSize,
		},
	}
	for i, column := range view.Columns {
		view.Columns[i].Comment = c.ColumnComments[column.Name]
	}
	if err := how.commit(env, view); err != nil {
		return err
	}
	if c.Replace {
		env.Refresher.TableDropped(name)
	}
	return nil
}
