package catalog

import (
	"slices"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/value/types"
)

// A Kind says who owns a table's rows.
type Kind string

// The kinds, as DESCRIBE shows them.
const (
	Managed  Kind = "MANAGED"  // its files are in its version, and go with it
	External Kind = "EXTERNAL" // its files are at its location
	View     Kind = "VIEW"
)

// A Table is the definition of a table or a view. Its JSON is what warehouses store, so it must not change.
type Table struct {
	Kind Kind `json:"kind"`
	// Created also tells the table from an earlier one of its name.
	Created    time.Time         `json:"created"`
	Columns    []Column          `json:"columns"`
	Comment    string            `json:"comment,omitempty"`
	Properties map[string]string `json:"properties,omitempty"`

	// Format is the name of its provider.
	Format   string            `json:"format,omitempty"`
	Options  map[string]string `json:"options,omitempty"`
	Location string            `json:"location,omitempty"`
	// Folders is how many of the last columns are in key=value folders.
	Folders    int         `json:"partitionColumns,omitempty"`
	Buckets    *Buckets    `json:"buckets,omitempty"`
	Statistics *Statistics `json:"statistics,omitempty"`
	// IsHive says that Spark would have made a Hive table, whose overwrites are dynamic under any setting.
	IsHive bool `json:"hive,omitempty"`

	Query *Query `json:"query,omitempty"`

	Revision int `json:"revision,omitempty"` // counts the changes that amended the version
}

// A Column is one of a table's.
type Column struct {
	Name      string `json:"name"`
	Type      Type   `json:"type"`
	MaxLength int    `json:"maxLength,omitempty"` // of a VARCHAR
	Comment   string `json:"comment,omitempty"`
}

// MaxBuckets is Spark's limit.
const MaxBuckets = 100_000

// Buckets is CLUSTERED BY, with columns by their index.
type Buckets struct {
	Count    int   `json:"count"`
	Columns  []int `json:"columns"`
	SortedBy []int `json:"sortedBy,omitempty"`
}

// A Query is that of a view, and the state of the session that gives it its meaning.
type Query struct {
	SQL           string   `json:"sql"`
	Columns       []string `json:"columns"` // its own names for the view's
	Database      string   `json:"database"`
	Zone          string   `json:"timeZone"`
	ANSI          bool     `json:"ansi"`
	NullHasNoSize bool     `json:"nullHasNoSize,omitempty"`
}

// Fields returns the columns, any of which can be NULL.
func (t *Table) Fields() []types.Field {
	fields := make([]types.Field, len(t.Columns))
	for i, c := range t.Columns {
		fields[i] = types.Field{Name: c.Name, Type: c.Type.Type, Nullable: true}
	}
	return fields
}

// PartitionFields returns the columns that are in key=value folders.
func (t *Table) PartitionFields() []types.Field { return t.Fields()[len(t.Columns)-t.Folders:] }

// IndexOf returns the index of the column with a name, or -1.
func (t *Table) IndexOf(name string) int {
	return slices.IndexFunc(t.Columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
}
