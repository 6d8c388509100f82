package catalog

import (
	"errors"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

// DefaultDatabase always exists in a session's own catalog.
const DefaultDatabase = "default"

// A Name is that of a table or a view. It is in lower case in a session's own catalog, and as written in the others.
// Warehouses store it as JSON, so its fields must keep their names.
type Name struct{ Database, Table string }

// levelSeparator joins the levels of a nested database. A level may have a dot in it.
const levelSeparator = "\x1f"

// NameOf returns the name whose last part is the table, and whose other parts are the levels of its database.
func NameOf(parts []string) Name {
	last := len(parts) - 1
	return Name{Database: strings.Join(parts[:last], levelSeparator), Table: parts[last]}
}

// Parts is the inverse of NameOf.
func (n Name) Parts() []string { return append(strings.Split(n.Database, levelSeparator), n.Table) }

func (n Name) String() string {
	return strings.ReplaceAll(n.Database, levelSeparator, ".") + "." + n.Table
}

// Check is CheckName for both parts.
func (n Name) Check() error { return errors.Join(CheckName(n.Database), CheckName(n.Table)) }

// maxNameBytes leaves room in a file's name for a suffix.
const maxNameBytes = 200

// CheckName refuses what Spark does as the name of a table or a database. The rest are safe as names of files.
func CheckName(name string) error {
	const allowed = "abcdefghijklmnopqrstuvwxyz0123456789_"
	if name == "" || strings.Trim(name, allowed) != "" || len(name) > maxNameBytes {
		return sqlerr.InvalidSchemaOrRelationName.New(
			"`%s` cannot be the name of a table or a database: those have up to %d letters, digits and underscores",
			name, maxNameBytes)
	}
	return nil
}
