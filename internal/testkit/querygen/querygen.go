// Package querygen makes random queries of several joins, in SQL that Spark and DuckDB read alike,
// over small tables with NULLs and duplicates. The same seed gives the same query.
package querygen

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// Each table has the INT columns a, with many values, and b, with few; the BIGINT c; and the STRING s.
const aValues, bValues, cValues = 60, 8, 200

// A Table is a name and the query that makes its rows.
type Table struct {
	Name, SQL string
	rows      int
}

// Tables returns the tables that queries read.
func Tables() (tables []Table) {
	random := rand.New(rand.NewPCG(1, 1))
	number := func(below int) string {
		if random.IntN(10) == 0 {
			return "NULL"
		}
		return fmt.Sprint(random.IntN(below))
	}
	for i, size := range []int{0, 1, 5, 30, 60, 150, 500} {
		rows := []string{"(-1, -1, -1, -1)"} // It gives the columns their types, even in the empty table.
		for range size {
			rows = append(rows,
				fmt.Sprintf("(%s, %s, %s, %s)", number(aValues), number(bValues), number(cValues), number(aValues)))
		}
		sql := fmt.Sprintf("SELECT a, b, CAST(c AS BIGINT) AS c, CAST(s AS STRING) AS s "+
			"FROM (VALUES %s) v(a, b, c, s) WHERE a IS NULL OR a >= 0", strings.Join(rows, ", "))
		tables = append(tables, Table{Name: fmt.Sprint("t", i), SQL: sql, rows: size})
	}
	return tables
}

// Query returns the query of a seed. Its rows are in no order.
func Query(tables []Table, seed uint64) string {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 2)), tables: tables}
	from := g.from(2+g.IntN(5), 2)
	where := g.where(from, 2)
	columns := make([]string, 1+g.IntN(3))
	for i := range columns {
		columns[i] = g.number(from.aliases)
	}
	if g.oneIn(4) {
		columns[0] = g.scalar(from.aliases)
	}
	switch g.IntN(3) {
	case 0:
		return fmt.Sprintf("SELECT count(*), count(DISTINCT %s), sum(%s) FROM %s%s",
			g.number(from.aliases), strings.Join(columns, " + "), from.sql, where)
	case 1:
		return fmt.Sprintf("SELECT %s.s, count(*), max(%s) FROM %s%s GROUP BY 1",
			pick(g, from.aliases...), columns[0], from.sql, where)
	}
	return fmt.Sprintf("SELECT %s FROM %s%s", strings.Join(columns, ", "), from.sql, where)
}

type generator struct {
	*rand.Rand
	tables  []Table
	aliases int
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

// A source is a FROM clause.
type source struct {
	sql     string
	aliases []string // whose columns can be read
	ties    []string // equalities for WHERE, where joins have none
	rows    int      // about the most that it can have, even unoptimized
}

// maxRows keeps a query quick.
const maxRows = 20_000

func (g *generator) from(relations, depth int) source {
	s := g.relation(depth)
	for range relations - 1 {
		right := g.relation(depth)
		kind := pick(g, "JOIN", "JOIN", "JOIN", "CROSS JOIN", "LEFT JOIN", "LEFT JOIN",
			"RIGHT JOIN", "FULL JOIN", "SEMI JOIN", "ANTI JOIN")
		condition := g.equality(s.aliases, right.aliases)
		rows := max(s.rows, right.rows) * (1 + min(s.rows, right.rows)/aValues)
		if pairs := max(s.rows, 1) * max(right.rows, 1); pairs <= maxRows && (kind == "CROSS JOIN" || g.oneIn(6)) {
			comparison := g.comparison(s.aliases, right.aliases)
			either := "(" + condition + " OR " + g.equality(s.aliases, right.aliases) + ")"
			condition = pick(g, condition, comparison, either)
			rows = pairs
		} else if rows > maxRows || kind == "CROSS JOIN" {
			continue
		}
		both := slices.Concat(s.aliases, right.aliases)
		for g.oneIn(3) {
			condition += " AND " + pick(g, g.predicate(both), g.equality(s.aliases, right.aliases))
		}
		if kind == "CROSS JOIN" {
			s.sql += " CROSS JOIN " + right.sql
			s.ties = append(s.ties, condition)
		} else {
			s.sql = fmt.Sprintf("%s %s %s ON %s", s.sql, kind, right.sql, condition)
		}
		if kind != "SEMI JOIN" && kind != "ANTI JOIN" {
			s.aliases = both
			s.rows = rows
		}
	}
	return s
}

func (g *generator) alias() string {
	g.aliases++
	return fmt.Sprint("r", g.aliases)
}

func (g *generator) table() source {
	// The larger of two draws favours the larger tables.
	t := g.tables[max(g.IntN(len(g.tables)), g.IntN(len(g.tables)))]
	alias := g.alias()
	return source{sql: t.Name + " " + alias, aliases: []string{alias}, rows: t.rows}
}

func (g *generator) relation(depth int) source {
	if depth == 0 || !g.oneIn(4) {
		return g.table()
	}
	in := g.from(1+g.IntN(2), depth-1)
	x := pick(g, in.aliases...)
	y := pick(g, in.aliases...)
	rest := in.sql + g.where(in, depth-1)
	query := fmt.Sprintf("SELECT %s.a, %s AS b, %s.c, %[1]s.s FROM %[4]s",
		x, pick(g, y+".b", "coalesce("+y+".b, 0)", "1"), y, rest)
	switch g.IntN(5) {
	case 0:
		query = fmt.Sprintf("SELECT %s.a, min(%s.b) AS b, count(*) AS c, max(%[2]s.s) AS s FROM %[3]s GROUP BY %[1]s.a",
			x, y, rest)
	case 1:
		other := g.table()
		query += fmt.Sprintf(" %s SELECT * FROM %s", pick(g, "UNION ALL", "UNION", "EXCEPT", "INTERSECT"), other.sql)
		in.rows += other.rows
	}
	alias := g.alias()
	return source{sql: "(" + query + ") " + alias, aliases: []string{alias}, rows: in.rows}
}

func (g *generator) number(aliases []string) string {
	return pick(g, aliases...) + pick(g, ".a", ".a", ".b", ".c")
}

func (g *generator) equality(these, those []string) string {
	x := pick(g, these...)
	y := pick(g, those...)
	pairs := [][2]string{{".a", ".a"}, {".a", ".a"}, {".c", ".c"}, {".a", ".c"}, {".s", ".s"}, {".a + 1", ".a"}}
	columns := pick(g, pairs...)
	operator := pick(g, " = ", " = ", " = ", " = ", " = ", " IS NOT DISTINCT FROM ")
	return "(" + x + columns[0] + operator + y + columns[1] + ")"
}

func (g *generator) comparison(these, those []string) string {
	return g.number(these) + pick(g, " < ", " <= ", " > ", " <> ") + g.number(those)
}

func (g *generator) predicate(aliases []string) string {
	x := pick(g, aliases...)
	switch g.IntN(8) {
	case 0:
		return g.number(aliases) + pick(g, " IS NULL", " IS NOT NULL")
	case 1:
		return fmt.Sprintf("%s.b IN (%d, %d, %s)", x, g.IntN(bValues), g.IntN(bValues), pick(g, "1", "NULL"))
	case 2:
		return fmt.Sprintf("(%s OR %s)", g.predicate(aliases), g.predicate(aliases))
	case 3:
		common := g.predicate(aliases)
		return fmt.Sprintf("(%s AND %s.b < 4 OR %s.b > 1 AND %[1]s)", common, x, pick(g, aliases...))
	case 4:
		return g.comparison(aliases, aliases)
	case 5:
		return fmt.Sprintf("coalesce(%s, 3) %% 2 = 1", g.number(aliases))
	}
	return fmt.Sprintf("%s.a %s %d", x, pick(g, "<", ">", ">=", "<>"), g.IntN(aValues))
}

func (g *generator) where(s source, depth int) string {
	conditions := s.ties
	for g.oneIn(2) {
		condition := g.predicate(s.aliases)
		if depth > 0 && g.oneIn(2) {
			condition = pick(g, g.subquery(s.aliases), g.subquery(s.aliases), "("+condition+" OR "+g.subquery(s.aliases)+")")
		}
		conditions = append(conditions, condition)
	}
	if len(conditions) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(conditions, " AND ")
}

// correlated returns a subquery from FROM on.
func (g *generator) correlated(outer []string) (rest string, aliases []string) {
	in := g.from(1+g.IntN(2), 0)
	if g.oneIn(4) {
		in.ties = append(in.ties, g.comparison(in.aliases, outer))
	}
	if !g.oneIn(3) {
		in.ties = append(in.ties, g.equality(in.aliases, outer))
	}
	return in.sql + g.where(in, 0), in.aliases
}

func (g *generator) scalar(outer []string) string {
	rest, aliases := g.correlated(outer)
	return fmt.Sprintf("(SELECT %s(%s) FROM %s)", pick(g, "max", "min", "count"), g.number(aliases), rest)
}

func (g *generator) subquery(outer []string) string {
	if g.oneIn(4) {
		return g.number(outer) + " >= " + g.scalar(outer)
	}
	rest, aliases := g.correlated(outer)
	if g.oneIn(2) {
		return fmt.Sprintf("%sEXISTS (SELECT 1 FROM %s)", pick(g, "", "NOT "), rest)
	}
	return fmt.Sprintf("%s %sIN (SELECT %s FROM %s)", g.number(outer), pick(g, "", "NOT "), g.number(aliases), rest)
}
