package warehouse

import (
	"errors"
	"fmt"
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

// A Table is the definition of a table or a view. Its JSON is the stored format.
type Table struct {
	Kind Kind `json:"kind"`
	// Created also tells the table from an earlier one of its name.
	Created    time.Time         `json:"created"`
	Columns    []Column          `json:"columns"`
	Comment    string            `json:"comment,omitempty"`
	Properties map[string]string `json:"properties,omitempty"`

	Format     string            `json:"format,omitempty"`
	Options    map[string]string `json:"options,omitempty"`
	Location   string            `json:"location,omitempty"`
	Folders    int               `json:"partitionColumns,omitempty"` // how many of the last columns are in key=value folders
	Buckets    *Buckets          `json:"buckets,omitempty"`
	Statistics *Statistics       `json:"statistics,omitempty"`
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

// Buckets is CLUSTERED BY, with columns by their place.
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

// Place returns the place of the column with a name, or -1.
func (t *Table) Place(name string) int {
	return slices.IndexFunc(t.Columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
}

func (t *Table) validate() error {
	isOutside := func(place int) bool { return place < 0 || place >= len(t.Columns) }
	switch b := t.Buckets; {
	case !slices.Contains([]Kind{Managed, External, View}, t.Kind):
		return fmt.Errorf("it is of the unknown kind %q", t.Kind)
	case (t.Kind == View) != (t.Query != nil) || t.Query != nil && len(t.Query.Columns) != len(t.Columns),
		isOutside(t.Folders),
		b != nil && (b.Count < 1 || b.Count > MaxBuckets || len(b.Columns) == 0 || slices.ContainsFunc(slices.Concat(b.Columns, b.SortedBy), isOutside)),
		t.Statistics != nil && slices.ContainsFunc(t.Statistics.Columns, func(c columnCounts) bool { return isOutside(c.Place) || !c.isWhole() }):
		return errors.New("its parts do not agree")
	}
	return nil
}

// MaxBuckets is Spark's limit.
const MaxBuckets = 100_000

// A Type is stored as SQL spells it.
type Type struct {
	types.Type
	stored string // as it was read, until parseTypes has run
}

// A TypeParser reads a type as SQL spells it.
type TypeParser func(text string) (types.Type, error)

// MarshalText implements encoding.TextMarshaler.
func (t Type) MarshalText() ([]byte, error) { return []byte(spell(t.Type)), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Type) UnmarshalText(text []byte) error {
	t.stored = string(text)
	return nil
}

// parseTypes completes a definition that has just been read.
func (t *Table) parseTypes(parse TypeParser) error {
	for i, column := range t.Columns {
		parsed, err := parse(column.Type.stored)
		if err != nil {
			return err
		}
		t.Columns[i].Type = Type{Type: parsed}
	}
	return nil
}

func spell(t types.Type) string {
	if !t.IsNested() {
		return t.String()
	}
	parts := make([]string, len(t.Fields))
	for i, field := range t.Fields {
		parts[i] = spell(field.Type)
		if t.Kind == types.Struct {
			parts[i] = types.Quote(field.Name) + ":" + parts[i]
		}
	}
	kind, _, _ := strings.Cut(t.String(), "<")
	return kind + "<" + strings.Join(parts, ",") + ">"
}
