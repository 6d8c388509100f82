package table

import (
	"context"
	"slices"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A Provider opens tables of one kind. It is what USING name, name.`path` and spark.read.format(name) find.
// It is safe for concurrent use.
type Provider interface {
	Traits() Traits
	// Open returns a table as it is now, or as the options say that it was. It refuses options that it does
	// not know. Neither it nor the table may change the request's maps and slices.
	Open(ctx context.Context, env Env, request Request) (Table, error)
	// Prototype returns an empty table of the type that Open returns. It declares that type to the codec of plans.
	Prototype() Table
}

// Traits are the facts about a provider that statements go by.
type Traits struct {
	// Name is what follows USING, in lower case.
	Name string

	// Listed says that a table is whatever files lie at its paths. The catalog then says how they are partitioned
	// and bucketed, and views and DataFrames keep their list until a refresh. Any other table knows its own
	// layout, and is opened anew for each statement. Only the providers of file formats set it.
	Listed bool
	// Writable says that rows can be written to its tables.
	Writable bool
	// OwnSchema says that a table has a schema of its own, which can change. So a catalog's copy is not passed to Open.
	OwnSchema bool
	// NoPath says that options alone say where a table is. A path or a LOCATION is refused.
	NoPath bool
	// LoadsNames says that a DataFrame's reader takes a path with no slash for the name of a table.
	LoadsNames bool
	// VersionOptions choose a version by its number or its name, and TimeOptions by a time. A provider that has
	// versions lists [VersionOption] and [TimestampOption] among them.
	VersionOptions, TimeOptions []string
}

// HasVersions reports whether a table can be read AS OF.
func (t Traits) HasVersions() bool { return len(t.VersionOptions) > 0 }

// ChoosesVersion reports whether an option says which version of a table to read.
func (t Traits) ChoosesVersion(option string) bool {
	return slices.Contains(t.VersionOptions, option) || slices.Contains(t.TimeOptions, option)
}

// The options that VERSION AS OF and TIMESTAMP AS OF stand for.
const (
	VersionOption   = "versionasof"
	TimestampOption = "timestampasof"
)

// A Request says which table to open.
type Request struct {
	// Paths are as the user gave them. There is at least one, or none for a provider with NoPath.
	Paths []string
	// Options have their keys in lower case. The option "path" is not among them, but in Paths.
	Options map[string]string
	// Schema is the columns that the user gave, or nil to take the table's own.
	Schema []types.Field
}

// An Env is what a statement lends a provider to open a table.
type Env struct {
	Store    storage.Store
	Budget   *memory.Budget
	Settings format.Settings

	// What is known of a table's parts goes to Disk once it is more than HeldBytes.
	Disk      spill.Disk
	HeldBytes int64
}

// A Recognizer is a provider that can tell its tables by their paths, so that the user need not name it.
type Recognizer interface {
	// Recognizes reports whether a path of the store is one of its tables. It reports false if it cannot tell:
	// whatever is wrong with the path shows when that is opened.
	Recognizes(store storage.Store, path string) bool
}
