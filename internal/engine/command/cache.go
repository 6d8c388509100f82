package command

import (
	"context"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/sql/syntax"
)

// cacheTable is CACHE TABLE, which computes the rows at once.
func cacheTable(ctx context.Context, env *Env, c *syntax.Cache) error {
	if c.Query != nil {
		view := &syntax.CreateView{Origin: c.Origin, Name: strings.Join(c.Name, "."), Query: c.Query.Relation}
		if err := env.Views.Define(ctx, view); err != nil {
			return err
		}
	} else if _, err := env.bindTable(ctx, c.Origin, c.Name); err != nil {
		return err
	}
	if err := env.Caches.Add(ctx, c.Name); err != nil {
		return sqlerr.Locate(err, c.Span)
	}
	return env.Caches.Fill(ctx, c.Name)
}

// uncacheTable is UNCACHE TABLE.
func uncacheTable(ctx context.Context, env *Env, c *syntax.TableCommand) error {
	isKnown := env.Caches.Remove(c.Name)
	if isKnown || c.IfExists {
		return nil
	}
	// It may be a path or a table of another catalog. If it is not, the binder has the best words for that.
	_, err := env.bindTable(ctx, c.Origin, c.Name)
	return err
}

// clearCache is CLEAR CACHE.
func clearCache(_ context.Context, env *Env, _ *syntax.TableCommand) error {
	env.Caches.Clear()
	return nil
}

// refresh is REFRESH TABLE. For a view it reaches all that the view reads.
func refresh(ctx context.Context, env *Env, c *syntax.TableCommand) error {
	if _, err := env.bindTable(ctx, c.Origin, c.Name); err != nil {
		return err
	}
	env.Refresher.Refresh(ctx, env.Dependencies)
	return nil
}
