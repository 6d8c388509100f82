package syntax

import "github.com/dovetail/dovetail/internal/value/types"

// A ColumnDefinition is a column in CREATE TABLE.
type ColumnDefinition struct {
	Name      string
	Type      *types.Type // nil in PARTITIONED BY, for a column that is defined elsewhere
	MaxLength int         // of a VARCHAR
	Comment   string
}

// CreateTable defines a table, and with a query fills it.
type CreateTable struct {
	Origin
	Name                           []string
	IfNotExists, Replace, External bool
	Columns, PartitionedBy         []ColumnDefinition
	Format                         string            // in lower case; "" if none was given
	Options                        map[string]string // keys in lower case; LOCATION is "path"
	Properties                     map[string]string
	Comment                        string
	ClusteredBy, SortedBy          []string
	Buckets                        int
	Like                           []string // the table whose columns and layout it gets
	Query                          *Query
	// IsHive says that it has STORED AS, with which Spark makes a Hive table.
	IsHive bool
	// KeepsOtherPartitions, with Replace, leaves those partitions at an external table's location that get no rows.
	KeepsOtherPartitions bool
}

// Insert is INSERT INTO or INSERT OVERWRITE of a table.
type Insert struct {
	Origin
	Name              []string
	Overwrite, ByName bool
	OverwriteMode     string // "static" or "dynamic"; "" is the table's or the session's
	Partition         []PartitionValue
	Columns           []string
	Query             *Query
}

// A PartitionValue is one item of PARTITION (...).
type PartitionValue struct {
	Column string
	Value  Expr // nil if the query gives it
}

// InsertDirectory is INSERT OVERWRITE DIRECTORY.
type InsertDirectory struct {
	Origin
	Format  string
	Options map[string]string // the folder is "path"
	Query   *Query
}

// A Verb is what a TableCommand does.
type Verb string

// The verbs. MSCK REPAIR TABLE and ALTER TABLE ... RECOVER PARTITIONS are Refresh.
const (
	DropTable        Verb = "DROP TABLE"
	DropView         Verb = "DROP VIEW"
	Truncate         Verb = "TRUNCATE TABLE"
	Refresh          Verb = "REFRESH TABLE"
	Uncache          Verb = "UNCACHE TABLE"
	ClearCache       Verb = "CLEAR CACHE"
	ShowPartitions   Verb = "SHOW PARTITIONS"
	ShowColumns      Verb = "SHOW COLUMNS"
	ShowCreate       Verb = "SHOW CREATE TABLE"
	DescribeDatabase Verb = "DESCRIBE DATABASE"
	Rename           Verb = "ALTER TABLE RENAME TO"
	AddColumns       Verb = "ALTER TABLE ADD COLUMNS"
	AddPartition     Verb = "ALTER TABLE ADD PARTITION"
	DropPartition    Verb = "ALTER TABLE DROP PARTITION"
)

// TableCommand is a statement that is little more than a verb and a name.
type TableCommand struct {
	Origin
	Verb     Verb
	Name     []string
	IfExists bool

	Partitions [][]PartitionValue // each PARTITION (...)
	Columns    []ColumnDefinition // to be added
	NewName    []string
}

// Cache is CACHE TABLE. With a query it defines a temporary view first.
type Cache struct {
	Origin
	Name  []string
	Query *Query
}

// Analyze is ANALYZE TABLE ... COMPUTE STATISTICS.
type Analyze struct {
	Origin
	Name               []string
	NoScan, AllColumns bool
	Partition          []PartitionValue
	Columns            []string
}

// DescribeTable is DESCRIBE of a table or a view, or of one of its columns.
type DescribeTable struct {
	Origin
	Table    *Table
	Extended bool
	Column   string
}

// CreateDatabase makes a database.
type CreateDatabase struct {
	Origin
	Name        []string
	IfNotExists bool
}

// DropDatabase removes one.
type DropDatabase struct {
	Origin
	Name              []string
	IfExists, Cascade bool
}

// Use makes a database the one that bare names are in.
type Use struct {
	Origin
	Name []string
}

func (*CreateTable) isStatement()     {}
func (*Insert) isStatement()          {}
func (*InsertDirectory) isStatement() {}
func (*TableCommand) isStatement()    {}
func (*Cache) isStatement()           {}
func (*Analyze) isStatement()         {}
func (*DescribeTable) isStatement()   {}
func (*CreateDatabase) isStatement()  {}
func (*DropDatabase) isStatement()    {}
func (*Use) isStatement()             {}
