// Package catalog says what a catalog is: a map from names to the definitions of tables and views.
//
// The interfaces build on each other. A [Reader] loads definitions, which is all that a query needs. A [Catalog]
// also lists, creates, drops and renames them. A [Writable] also changes a table that exists, and keeps the files
// of managed tables. A session's own catalog, spark_catalog, is a Writable. The others, which the settings
// spark.sql.catalog.NAME describe, are made by a [Plugin] and are only read.
//
// A catalog has no rows. A definition names a provider and a location, and whoever loads it opens those.
//
// Several processes may share a catalog. So a change takes a function that is shown the present definition, and
// that decides whether to go on. No other change comes between that decision and its effect.
package catalog

import (
	"context"
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/output"
)

// A Reader finds tables by name. It is safe for concurrent use.
type Reader interface {
	// Load returns the present version of a table or a view, which the caller must release. If there is none
	// it returns nil, or an error that says so in the catalog's own terms.
	Load(name Name) (*Version, error)
}

// A Catalog has databases of tables and views. A version that it passes to a function is nil if the name is free,
// and is valid only during the call.
type Catalog interface {
	Reader

	// Databases returns the names of the databases, in order.
	Databases() ([]string, error)
	// CreateDatabase makes an empty database.
	CreateDatabase(database string, mayExist bool) error
	// DropDatabase removes a database, which must be empty unless cascade is set.
	DropDatabase(database string, cascade bool) error

	// Tables returns the names of a database's tables and views, in order.
	Tables(database string) ([]string, error)
	// Create gives a name a definition, in place of any that it has, unless allow fails.
	Create(name Name, t Table, allow func(present *Version) error) error
	// Drop removes a table or a view, unless allow fails. The files of an external table stay.
	Drop(name Name, allow func(present *Version) error) error
	// Rename gives a table or a view another name in its database, unless allow fails. That is shown the
	// versions that have the old name and the new.
	Rename(from Name, table string, allow func(present, taken *Version) error) error
}

// A Writable is a catalog with what INSERT, ALTER and ANALYZE need.
type Writable interface {
	Catalog

	// Begin starts new files for a table. The caller must abort the change, also after a commit.
	Begin(name Name, mode output.Mode) (Change, error)
	// Amend gives a table's present version the definition that amend returns. That must fail for nil,
	// and may change the table's files.
	Amend(name Name, amend func(present *Version) (Table, error)) error

	// Folder returns where the managed tables of a database can be read, which a relative LOCATION is relative to.
	Folder(database string) string
	// CheckUnmanaged refuses a path within a managed table, as only the catalog may change those.
	CheckUnmanaged(path string) error
	// CheckLocation is CheckUnmanaged for an external table, which must not contain the catalog's folder either.
	CheckLocation(location string) error
}

// A Change is new files of a table, which no reader sees until Commit or AddTo.
type Change interface {
	// Dir returns the folder of the files.
	Dir() string
	// Create makes a data file. It is safe for concurrent use.
	Create(part output.Part) (storage.Writer, error)
	// Sync makes the files durable. It may take long, so it comes before Amend, which holds up other changes.
	Sync() error
	// Commit makes the files, with the definition that decide returns, the table's present version.
	Commit(decide func(present *Version) (Decision, error)) error
	// AddTo moves the files, after Sync, into the version that Amend is showing to the caller.
	AddTo(ctx context.Context, present *Version, mode output.Mode, change output.Change) (output.Outcome, error)
	// Abort ends the change. Unless it was committed its files are removed, and if it was, those that it replaced.
	Abort()
}

// A Decision is what a commit makes of a table.
type Decision struct {
	Table Table
	// Before, if not nil, is called when nothing is left to do but to point the table's name at the version.
	Before func() error
}

// RequireDatabase fails unless a catalog has the database.
func RequireDatabase(c Catalog, database string) error {
	names, err := c.Databases()
	if err != nil {
		return err
	}
	if !slices.Contains(names, database) {
		return sqlerr.SchemaNotFound.New("no database `%s`%s", database, sqlerr.DidYouMean(database, names))
	}
	return nil
}
