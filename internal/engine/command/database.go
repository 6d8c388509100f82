package command

import (
	"context"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine/tables"
	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table/catalog"
)

// sessionCatalog is Spark's name for the session's own catalog.
const sessionCatalog = "spark_catalog"

// createDatabase is CREATE DATABASE.
func createDatabase(_ context.Context, env *Env, c *syntax.CreateDatabase) error {
	database, err := tables.DatabaseName(c.Name)
	if err != nil {
		return err
	}
	if database == bind.GlobalViews {
		return sqlerr.ReservedDatabaseName.New("%s is kept for global temporary views; choose another name", database)
	}
	return env.Catalog.CreateDatabase(database, c.IfNotExists)
}

// dropDatabase is DROP DATABASE.
func dropDatabase(_ context.Context, env *Env, c *syntax.DropDatabase) error {
	database, err := tables.DatabaseName(c.Name)
	if err != nil {
		return allowMissingDatabase(err, c.IfExists)
	}
	if err := allowMissingDatabase(env.Catalog.DropDatabase(database, c.Cascade), c.IfExists); err != nil {
		return err
	}
	env.Refresher.DatabaseDropped(database)
	return nil
}

func allowMissingDatabase(err error, ifExists bool) error {
	if ifExists && sqlerr.Is(err, sqlerr.SchemaNotFound) {
		return nil
	}
	return err
}

// use is USE.
func use(_ context.Context, env *Env, c *syntax.Use) error {
	database, err := existingDatabase(env, c.Name)
	if err != nil {
		return err
	}
	env.Session.Use(database)
	return nil
}

// describeDatabase is DESCRIBE DATABASE.
func describeDatabase(_ context.Context, env *Env, c *syntax.TableCommand) (*result, error) {
	database, err := existingDatabase(env, c.Name)
	if err != nil {
		return nil, err
	}
	rows := newResult("info_name", "info_value")
	rows.add("Catalog Name", sessionCatalog)
	rows.add("Namespace Name", database)
	rows.add("Location", tables.LocationURL(env.Catalog.Folder(database)))
	return rows, nil
}

func existingDatabase(env *Env, parts []string) (string, error) {
	database, err := tables.DatabaseName(parts)
	if err != nil {
		return "", err
	}
	return database, catalog.RequireDatabase(env.Catalog, database)
}
