package syntax

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/table/sparksource"
	"github.com/dovetail/dovetail/internal/value/types"
)

func (p *parser) tableName() []string { return p.dotted(p.definedName) }

func (p *parser) atDatabase(ahead int) bool {
	return slices.Contains([]string{"DATABASE", "SCHEMA", "NAMESPACE"}, p.peek(ahead).key)
}

// tableStatement parses a statement about tables or databases, or returns nil.
func (p *parser) tableStatement() Statement {
	start := p.pos
	switch {
	case p.at("CREATE", "TABLE") || p.at("CREATE", "EXTERNAL", "TABLE") || p.at("CREATE", "OR", "REPLACE", "TABLE"):
		return p.createTable()
	case p.at("INSERT") || p.at("WITH") && p.insertFollows():
		return p.insert()
	case p.at("ANALYZE", "TABLE"):
		return p.analyze()
	case p.accept("CACHE", "TABLE") || p.accept("CACHE", "LAZY", "TABLE"):
		cache := &Cache{Name: p.tableName()}
		if p.accept("OPTIONS") {
			p.options(map[string]string{}) // They choose between Spark's storage levels.
		}
		if p.accept("AS") || beginsQuery(p.peek(0).key) {
			cache.Query = p.queryStatement("CACHE TABLE of ")
		}
		cache.Origin = p.origin(start)
		return cache
	case p.atAny("CREATE", "DROP") && p.atDatabase(1) || p.at("USE"):
		return p.databaseStatement()
	}
	return p.tableCommand()
}

func (p *parser) tableCommand() Statement {
	start := p.pos
	c := &TableCommand{}
	verbs := []Verb{DropTable, DropView, Truncate, Refresh, Uncache, ClearCache, ShowPartitions, ShowColumns, ShowCreate}
	for _, verb := range verbs {
		if c.Verb == "" && p.accept(strings.Fields(string(verb))...) {
			c.Verb = verb
		}
	}
	switch {
	case c.Verb == ShowColumns && p.acceptAny("IN", "FROM") == "":
		p.expected("`IN`")
	case c.Verb == DropTable || c.Verb == DropView || c.Verb == Uncache:
		c.IfExists = p.accept("IF", "EXISTS")
	case c.Verb != "":
	case p.accept("MSCK", "REPAIR", "TABLE") || p.accept("REPAIR", "TABLE"):
		c.Verb = Refresh
	case p.accept("ALTER", "TABLE"):
		c.Name = p.tableName()
		p.alteration(c)
	case p.atAny("DESC", "DESCRIBE") && p.atDatabase(1) && p.peek(2).isName():
		p.take()
		p.take()
		c.Verb = DescribeDatabase
		if p.peek(1).isName() {
			p.accept("EXTENDED")
		}
	default:
		return nil
	}
	if c.Name == nil && c.Verb != ClearCache {
		c.Name = p.tableName()
	}
	if c.Verb == DropTable || c.Verb == DropPartition {
		p.accept("PURGE")
	}
	if (c.Verb == Truncate || c.Verb == ShowPartitions) && p.at("PARTITION") {
		c.Partitions = append(c.Partitions, p.wholePartition())
	}
	if c.Verb == ShowCreate && p.at("AS", "SERDE") {
		p.unsupported("SHOW CREATE TABLE AS SERDE")
	}
	c.Origin = p.origin(start)
	return c
}

// alteration parses what follows ALTER TABLE and the name.
func (p *parser) alteration(c *TableCommand) {
	switch {
	case p.accept("RECOVER", "PARTITIONS"):
		c.Verb = Refresh
	case p.accept("RENAME", "TO"):
		c.Verb = Rename
		c.NewName = p.tableName()
	case p.accept("ADD", "COLUMNS") || p.accept("ADD", "COLUMN"):
		c.Verb = AddColumns
		isEnclosed := p.accept("(")
		c.Columns = list(p, func() ColumnDefinition { return p.columnDefinition(false) })
		if p.atAny("FIRST", "AFTER") {
			p.unsupported("adding a column with " + p.peek(0).key)
		}
		if isEnclosed {
			p.expect(")")
		}
	case p.at("ADD", "PARTITION") || p.at("ADD", "IF"):
		p.take()
		p.accept("IF", "NOT", "EXISTS")
		c.Verb = AddPartition
		for c.Partitions == nil || p.at("PARTITION") {
			c.Partitions = append(c.Partitions, p.wholePartition())
		}
		if p.at("LOCATION") {
			p.unsupported("a partition with a LOCATION of its own")
		}
	case p.at("DROP", "PARTITION") || p.at("DROP", "IF"):
		p.take()
		c.Verb = DropPartition
		c.IfExists = p.accept("IF", "EXISTS")
		c.Partitions = list(p, p.wholePartition)
	case p.peek(0).kind != wordToken:
		p.expected("a change to the table, such as RENAME TO")
	default:
		p.unsupported(strings.TrimSpace("ALTER TABLE with " + p.peek(0).key + " " + p.peek(1).key))
	}
}

// wholePartition parses a PARTITION (...) in which each column has a value.
func (p *parser) wholePartition() []PartitionValue {
	p.expect("PARTITION")
	return enclosed(p, func() PartitionValue {
		value := p.partitionValue()
		if value.Value == nil {
			p.expected("`=`")
		}
		return value
	})
}

func (p *parser) databaseStatement() Statement {
	start := p.pos
	verb := p.take().key
	if p.atDatabase(0) && (verb != "USE" || !p.peek(1).endsItem()) {
		p.take()
	}
	switch verb {
	case "USE":
		name := p.tableName()
		return &Use{Origin: p.origin(start), Name: name}
	case "DROP":
		drop := &DropDatabase{IfExists: p.accept("IF", "EXISTS")}
		drop.Name = p.tableName()
		drop.Cascade = p.acceptAny("RESTRICT", "CASCADE") == "CASCADE"
		drop.Origin = p.origin(start)
		return drop
	}
	create := &CreateDatabase{IfNotExists: p.accept("IF", "NOT", "EXISTS")}
	create.Name = p.tableName()
	p.comment() // A database's is not kept.
	if p.atAny("LOCATION", "WITH") {
		p.unsupported("a location or properties of a database")
	}
	create.Origin = p.origin(start)
	return create
}

func (p *parser) createTable() *CreateTable {
	start := p.pos
	p.expect("CREATE")
	t := &CreateTable{Options: map[string]string{}}
	t.Replace = p.accept("OR", "REPLACE")
	t.External = p.accept("EXTERNAL")
	p.expect("TABLE")
	t.IfNotExists = !t.Replace && p.accept("IF", "NOT", "EXISTS")
	t.Name = p.tableName()
	if p.accept("LIKE") {
		t.Like = p.tableName()
	} else if p.at("(") && !p.atSubquery() {
		t.Columns = enclosed(p, func() ColumnDefinition { return p.columnDefinition(false) })
	}
	seen := map[string]bool{}
	for {
		at := p.here()
		clause := p.peek(0).key
		if t.Like != nil && p.atAny("PARTITIONED", "CLUSTERED") || !p.tableClause(t) {
			break
		}
		if seen[clause] {
			p.fail(sqlerr.DuplicateClauses.New("the table has %s twice", clause).At(at))
		}
		seen[clause] = true
	}
	if seen["STORED"] {
		t.IsHive = true
		takeHiveOptions(t)
	}
	if t.Like == nil && (p.accept("AS") || beginsQuery(p.peek(0).key) || p.at("(")) {
		t.Query = p.queryStatement("CREATE TABLE AS ")
	}
	t.Origin = p.origin(start)
	return t
}

// takeHiveOptions gives a table in Hive's syntax the options that make it behave as a Hive table does in Spark.
func takeHiveOptions(t *CreateTable) {
	for key, value := range t.Properties {
		if _, isGiven := t.Options[key]; !isGiven && sparksource.IsHiveOption(key) {
			t.Options[key] = value
		}
	}
}

func (p *parser) tableClause(t *CreateTable) bool {
	switch {
	case p.accept("USING"):
		t.Format = p.formatName()
	case p.atStoredAs():
		t.Format = p.storedAs()
	case p.accept("OPTIONS"):
		p.options(t.Options)
	case p.accept("TBLPROPERTIES"):
		t.Properties = map[string]string{}
		p.options(t.Properties)
	case p.accept("LOCATION"):
		p.setOption(t.Options, "path", p.pos, p.stringValue)
	case p.accept("COMMENT"):
		t.Comment = p.stringValue()
	case p.accept("PARTITIONED", "BY"):
		t.PartitionedBy = enclosed(p, func() ColumnDefinition { return p.columnDefinition(true) })
	case p.accept("CLUSTERED", "BY"):
		t.ClusteredBy = enclosed(p, p.name)
		if p.accept("SORTED", "BY") {
			t.SortedBy = enclosed(p, p.ascendingName)
		}
		p.expect("INTO")
		t.Buckets = p.size()
		p.expect("BUCKETS")
	case p.atAny("STORED", "ROW", "SKEWED", "CLUSTER"):
		p.unsupported("CREATE TABLE with " + p.peek(0).key + " " + p.peek(1).key)
	default:
		return false
	}
	return true
}

// atStoredAs reports whether Hive's STORED AS comes next, with a format that can be named that way.
func (p *parser) atStoredAs() bool {
	_, isKnown := sparksource.StoredAs(p.peek(2).key)
	return isKnown && p.at("STORED", "AS")
}

// storedAs takes the clause that atStoredAs has seen, and returns the name that USING has for its format.
func (p *parser) storedAs() string {
	p.expect("STORED", "AS")
	name, _ := sparksource.StoredAs(p.take().key)
	return name
}

func (p *parser) formatName() string { return strings.ToLower(strings.Join(p.dotted(p.name), ".")) }

func (p *parser) ascendingName() string {
	name := p.name()
	p.accept("ASC")
	if p.at("DESC") {
		p.fail(syntaxError(p.here(), "buckets can only be sorted in ascending order"))
	}
	return name
}

func (p *parser) columnDefinition(isPartition bool) ColumnDefinition {
	c := ColumnDefinition{Name: p.definedName()}
	switch {
	case isPartition && p.peek(0).endsItem():
		return c
	case isPartition && p.at("("):
		p.unsupported("partitioning by a transform of a column")
	case p.at("VARCHAR", "("):
		c.MaxLength, _ = strconv.Atoi(p.source(p.peek(2))) // The type's own parsing reports a bad one.
	}
	start := p.pos
	c.Type = new(p.dataType())
	for i := start; i < p.pos; i++ {
		key := p.tokens[i].key
		isChar := key == "CHAR" || key == "CHARACTER"
		isNestedVarchar := key == "VARCHAR" && c.Type.Kind != types.String
		if p.tokens[i+1].key == "(" && (isChar || isNestedVarchar) {
			p.fail(sqlerr.Unsupported("CHAR, or VARCHAR within another type, in a table; use STRING").At(p.since(start)))
		}
	}
	for p.accept("NOT", "NULL") || p.at("COMMENT") { // Spark does not hold a table of files to NOT NULL either.
		if p.accept("COMMENT") {
			c.Comment = p.stringValue()
		}
	}
	if p.atAny("DEFAULT", "GENERATED") {
		p.unsupported("a column with " + p.peek(0).key)
	}
	return c
}

// insertFollows reports whether the WITH ahead belongs to an INSERT.
func (p *parser) insertFollows() bool {
	for i := p.pos; p.tokens[i].kind != endToken && p.tokens[i].key != "SELECT"; i++ {
		if p.tokens[i].key == "(" && p.tokens[i].closer > i {
			i = p.tokens[i].closer
			if p.tokens[i].kind == endToken || p.tokens[i+1].key == "INSERT" {
				return p.tokens[i].kind != endToken
			}
		}
	}
	return false
}

func (p *parser) insert() Statement {
	start := p.pos
	var with *With
	if p.at("WITH") {
		with = p.ctes()
	}
	query := func() *Query {
		q := p.queryStatement("INSERT of ")
		if with != nil {
			with.Origin = q.Origin
			with.Body = q.Relation
			q.Relation = with
		}
		return q
	}
	p.expect("INSERT")
	if p.accept("OVERWRITE", "DIRECTORY") || p.accept("OVERWRITE", "LOCAL", "DIRECTORY") {
		insert := p.directory()
		insert.Query = query()
		insert.Origin = p.origin(start)
		return insert
	}
	insert := &Insert{Overwrite: p.accept("OVERWRITE")}
	if !insert.Overwrite {
		p.expect("INTO")
	}
	p.accept("TABLE")
	insert.Name = p.tableName()
	if p.accept("PARTITION") {
		insert.Partition = enclosed(p, p.partitionValue)
	}
	if p.atAny("IF", "REPLACE") {
		p.unsupported("INSERT with " + p.peek(0).key + " " + p.peek(1).key)
	}
	insert.ByName = p.accept("BY", "NAME")
	if !insert.ByName && p.at("(") && !p.atSubquery() {
		insert.Columns = enclosed(p, p.name)
	}
	insert.Query = query()
	fillDefaults(insert.Query.Relation)
	insert.Origin = p.origin(start)
	return insert
}

// fillDefaults puts NULL, which is every column's default, for each DEFAULT in rows that an INSERT writes out.
func fillDefaults(rows Relation) {
	switch rows := rows.(type) {
	case *Values:
		for _, row := range rows.Rows {
			fillRowDefaults(row)
		}
	case *Aliased:
		fillDefaults(rows.Input)
	case *Select:
		if rows.Input == nil {
			fillRowDefaults(rows.Items)
		}
	}
}

func fillRowDefaults(row []Expr) {
	for i, cell := range row {
		if c, ok := cell.(*Column); ok && len(c.Name) == 1 && strings.EqualFold(c.Name[0], "default") {
			row[i] = &Literal{Origin: c.Origin, Value: types.Value{Null: true}}
		}
	}
}

func (p *parser) partitionValue() PartitionValue {
	value := PartitionValue{Column: p.name()}
	if p.accept("=") {
		value.Value = p.expr()
	}
	return value
}

func (p *parser) directory() *InsertDirectory {
	insert := &InsertDirectory{Options: map[string]string{}}
	if p.peek(0).kind == stringToken {
		insert.Options["path"] = p.stringValue()
	}
	if p.atStoredAs() {
		insert.Format = p.storedAs()
		return insert
	}
	p.expect("USING")
	insert.Format = p.formatName()
	if p.accept("OPTIONS") {
		p.options(insert.Options)
	}
	return insert
}

func (p *parser) analyze() *Analyze {
	start := p.pos
	p.expect("ANALYZE", "TABLE")
	a := &Analyze{Name: p.tableName()}
	if p.accept("PARTITION") {
		a.Partition = enclosed(p, p.partitionValue)
	}
	p.expect("COMPUTE", "STATISTICS")
	a.NoScan = p.accept("NOSCAN")
	a.AllColumns = p.accept("FOR", "ALL", "COLUMNS")
	if p.accept("FOR", "COLUMNS") {
		a.Columns = list(p, p.name)
	}
	a.Origin = p.origin(start)
	return a
}
