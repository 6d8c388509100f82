package syntax

import "strings"

// Keywords returns the words of the statements that can be parsed, sorted, for completion.
func Keywords() []string {
	return strings.Fields(`
		ALL ANALYZE AND ANTI ANY ARRAY AS ASC BETWEEN BIGINT BINARY BOOLEAN BOTH BUCKETS BY CACHE CASCADE
		CASE CAST CLUSTER CLUSTERED COLUMNS COMMENT COMPUTE COST CREATE CROSS CUBE CURRENT DATABASE
		DATABASES DATE DAY DECIMAL DESC DESCRIBE DIRECTORY DISTINCT DISTRIBUTE DIV DOUBLE DROP ELSE END
		ESCAPE EXCEPT EXISTS EXPLAIN EXTENDED EXTERNAL EXTRACT FALSE FILTER FIRST FLOAT FOLLOWING FOR
		FORMATTED FROM FULL GROUP GROUPING HAVING HOUR IF IGNORE ILIKE IN INNER INSERT INT INTERSECT
		INTERVAL INTO IS JOIN LAST LATERAL LEADING LEFT LIKE LIMIT LOCAL LOCATION MAP MINUS MINUTE MONTH
		NATURAL NOSCAN NOT NULL NULLS OFFSET ON OPTIONS OR ORDER OUTER OVER OVERWRITE PARTITION PARTITIONED
		PARTITIONS PIVOT PRECEDING QUERY RANGE RECURSIVE REGEXP REPLACE RESET RIGHT RLIKE ROLLUP ROW ROWS
		SECOND SELECT SEMI SET SETS SHOW SMALLINT SORT SORTED STATISTICS STRING STRUCT TABLE TABLES
		TABLESAMPLE TEMP TEMPORARY THEN TIME TIMESTAMP TIMESTAMP_NTZ TINYINT TO TRAILING TRUE TRUNCATE
		TRY_CAST UNBOUNDED UNCACHE UNION UNPIVOT USE USING VALUES VIEW VIEWS WHEN WHERE WINDOW WITH YEAR
		ZONE`)
}

// joinsRelations reports whether the word is one of the few that cannot be a relation's alias.
func joinsRelations(word string) bool {
	switch word {
	case "ANTI", "CROSS", "EXCEPT", "FULL", "INNER", "INTERSECT", "JOIN", "LATERAL", "LEFT", "MINUS",
		"NATURAL", "ON", "RIGHT", "SEMI", "UNION", "USING":
		return true
	}
	return false
}

// continuesQuery reports whether the word begins a clause that can follow a whole query.
func continuesQuery(word string) bool {
	switch word {
	case "UNION", "INTERSECT", "EXCEPT", "MINUS", "ORDER", "SORT", "CLUSTER", "DISTRIBUTE", "WINDOW", "LIMIT", "OFFSET":
		return true
	}
	return false
}

// beginsClause reports whether the word begins a clause that can follow a select list or a relation.
func beginsClause(word string) bool {
	switch word {
	case "SELECT", "FROM", "WHERE", "GROUP", "HAVING", "LATERAL", "PIVOT", "UNPIVOT", "FOR":
		return true
	}
	return continuesQuery(word)
}

// beginsQuery reports whether a query can begin with the word.
func beginsQuery(word string) bool {
	return word == "SELECT" || word == "WITH" || word == "FROM" || word == "TABLE" || word == "VALUES"
}

// statementVerbs returns the first words of Spark's statements that are not queries.
func statementVerbs() []string {
	return strings.Fields(`
		ADD ALTER ANALYZE BEGIN CACHE CALL CLEAR COMMENT COMMIT CREATE DECLARE DELETE DESC DESCRIBE DROP
		EXECUTE EXPLAIN GRANT INSERT LIST LOAD MERGE MSCK REFRESH REPAIR REPLACE RESET REVOKE ROLLBACK SET
		SHOW START TRUNCATE UNCACHE UPDATE USE`)
}

// namesObjectKind reports whether the word is part of a statement's name, as in CREATE TEMPORARY FUNCTION.
func namesObjectKind(word string) bool {
	switch word {
	case "OR", "REPLACE", "GLOBAL", "TEMP", "TEMPORARY", "EXTERNAL", "MATERIALIZED", "LAZY", "CREATE", "CURRENT",
		"TABLE", "VIEW", "FUNCTION", "FUNCTIONS", "DATABASE", "DATABASES", "SCHEMA", "SCHEMAS", "NAMESPACE",
		"NAMESPACES", "CATALOG", "CATALOGS", "INDEX", "VARIABLE", "VAR", "PROCEDURE", "COLUMNS", "PARTITIONS",
		"TBLPROPERTIES", "INTO", "OVERWRITE", "IMMEDIATE", "CACHE", "JAR", "FILE", "DATA":
		return true
	}
	return false
}
