package syntax

import "github.com/dovetail/dovetail/internal/value/types"

// A Statement is a query or a command.
type Statement interface {
	Node
	isStatement()
}

// Query returns the rows of a relation.
type Query struct {
	Origin
	Relation Relation
}

// CreateView defines a view of a query or, if Query is nil, a temporary one of files.
type CreateView struct {
	Origin
	Name    string
	Replace bool
	Global  bool // all sessions see it
	Frozen  bool // the temporary views that it reads stay the ones of now, as for a DataFrame

	// A view that is not temporary is stored, as the text of its query.
	Stored, IfNotExists bool
	Database            []string
	Text                string

	Query   Relation
	Columns []string // new names for the query's columns, or nil

	Comment        string
	ColumnComments map[string]string // by their names in Columns

	Format  string            // in lower case
	Options map[string]string // keys in lower case
	Schema  []types.Field     // nil takes the files' own
}

// Show is SHOW TABLES, VIEWS or DATABASES.
type Show struct {
	Origin
	Views, Databases bool
	In               []string // the database, or nil
	Pattern          string   // alternatives between bars, in which * matches anything; "*" if none was given
}

// Describe lists the columns of a query.
type Describe struct {
	Origin
	Query *Query
}

// An ExplainMode is the word after EXPLAIN.
type ExplainMode string

// The modes of EXPLAIN.
const (
	ExplainSimple    ExplainMode = ""
	ExplainExtended  ExplainMode = "EXTENDED"
	ExplainFormatted ExplainMode = "FORMATTED"
	ExplainCost      ExplainMode = "COST"
	ExplainAnalyze   ExplainMode = "ANALYZE"
)

// Explain shows the plan of a query.
type Explain struct {
	Origin
	Mode  ExplainMode
	Query *Query
}

// Set is SET key=value.
type Set struct {
	Origin
	Key, Value string
}

// ShowSettings is SET, SET -v or SET key.
type ShowSettings struct {
	Origin
	Key     string // "" lists them all
	Verbose bool
}

// SetTimeZone is SET TIME ZONE.
type SetTimeZone struct {
	Origin
	Zone string // a region or an offset such as "+08:00"; "" is LOCAL
}

// Reset returns a setting to its default.
type Reset struct {
	Origin
	Key string // "" resets them all
}

func (*Query) isStatement()        {}
func (*CreateView) isStatement()   {}
func (*Show) isStatement()         {}
func (*Describe) isStatement()     {}
func (*Explain) isStatement()      {}
func (*Set) isStatement()          {}
func (*ShowSettings) isStatement() {}
func (*SetTimeZone) isStatement()  {}
func (*Reset) isStatement()        {}

// QueryOf returns the query that a statement runs or explains, or nil.
func QueryOf(parsed Statement) *Query {
	switch c := parsed.(type) {
	case *Query:
		return c
	case *Insert:
		return c.Query
	case *InsertDirectory:
		return c.Query
	case *CreateTable:
		return c.Query
	case *Cache:
		return c.Query
	case *Explain:
		return c.Query
	}
	return nil
}
