package engine_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// This file makes random joins, each as SQL and as the rows that a nested loop gives.

// A domain is values that can be compared, ascending. Those with "|" between them are equal.
type domain struct {
	types  []string // each table picks one
	values []string
}

var domains = []domain{
	{[]string{"INT"}, strings.Fields("0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15")},
	{[]string{"TINYINT", "SMALLINT", "INT", "BIGINT"}, strings.Fields("-128 -1 0 1 2 50 127")},
	{
		[]string{"BIGINT"},
		strings.Fields("-9223372036854775808 -4294967296 -1 0 1 4294967296 4294967297 9223372036854775807"),
	},
	{[]string{"BIGINT"}, strings.Fields("1000000 2000000 3000000 4000000 5000000 6000000 7000000 8000000 9000000")},
	{[]string{"DOUBLE"}, strings.Fields("-Infinity -1.5 -0.0|0.0 0.25 1.0E300 Infinity NaN")},
	{[]string{"FLOAT", "DOUBLE"}, strings.Fields("-2.0 -0.0|0.0 0.5 3.0 NaN")},
	{[]string{"DECIMAL(5,2)", "DECIMAL(18,2)", "DECIMAL(30,2)"}, strings.Fields("-999.99 -0.01 0.00 0.01 1.00 999.99")},
	{[]string{"DECIMAL(38,0)"}, strings.Fields("-18446744073709551616 -1 0 1 18446744073709551616 18446744073709551617")},
	{
		[]string{"STRING"},
		[]string{"", " ", "a", "a ", "a long prefix in common 1", "a long prefix in common 2", "ab", "z", "é"},
	},
	{[]string{"BINARY"}, []string{"", "0", "01234567", "012345678", "x"}},
	{[]string{"BOOLEAN"}, []string{"false", "true"}},
	{[]string{"DATE"}, strings.Fields("1900-01-01 1969-12-31 1970-01-01 2024-02-29 9999-12-31")},
	{
		[]string{"TIMESTAMP_NTZ"},
		[]string{"1969-12-31 23:59:59.999999", "1970-01-01 00:00:00", "2024-02-29 12:00:00", "2024-02-29 12:00:00.5"},
	},
}

// A cell is a value as it prints, and its place in its domain. The zero cell is NULL.
type cell struct {
	valid bool
	rank  int
	text  string
}

func (c cell) String() string {
	switch {
	case !c.valid:
		return "NULL"
	case c.text == "":
		return "(empty)"
	}
	return c.text
}

func number(n int) cell { return cell{true, n, strconv.Itoa(n)} }

// A tuple is a row of a relation, by column name. It lacks the columns that a join padded.
type tuple map[string]cell

// A relation is a query and its rows. Each of its tables, such as "a", gives it the columns a_id, a_k, ...
type relation struct {
	sql    string
	tables []string
	rows   []tuple
}

// The columns of each table: a row number, two keys, two bounds, and a number and a string to carry.
var tableColumns = []string{"id", "k", "j", "lo", "hi", "v", "s"}

func (r relation) columns() (names []string) {
	for _, table := range r.tables {
		for _, column := range tableColumns {
			names = append(names, table+"_"+column)
		}
	}
	return names
}

func (r relation) lines(columns []string) []string {
	lines := make([]string, len(r.rows))
	for i, row := range r.rows {
		cells := make([]string, len(columns))
		for j, column := range columns {
			cells[j] = row[column].String()
		}
		lines[i] = strings.Join(cells, "\t")
	}
	return lines
}

// A generator makes the parts of one query.
type generator struct {
	*rand.Rand
	domains map[string]domain // by column
	// store turns a query into files, and returns a query that reads them.
	store  func(sql string) string
	tables int
}

func newGenerator(random *rand.Rand, store func(string) string) *generator {
	g := &generator{Rand: random, store: store}
	bounds := oneOf(g, domains...)
	g.domains = map[string]domain{
		"k": oneOf(g, domains...), "j": oneOf(g, domains...), "lo": bounds, "hi": bounds, "v": domains[0],
		"s": {[]string{"STRING"}, []string{"", "x", strings.Repeat("wide", 40)}},
	}
	return g
}

func oneOf[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

// column returns the type and the cells of a column: few or many of them NULL,
// and at times mostly one value, or all different.
func (g *generator) column(d domain, rows int) (string, []cell) {
	nullPercent, hotPercent, order := oneOf(g, 0, 0, 10, 10, 50), oneOf(g, 0, 0, 60), g.Perm(len(d.values))
	cells, distinct := make([]cell, rows), g.oneIn(3)
	for i := range cells {
		rank := g.IntN(len(d.values))
		if distinct {
			rank = order[i%len(order)]
		} else if g.IntN(100) < hotPercent {
			rank = 1
		}
		if g.IntN(100) >= nullPercent {
			cells[i] = cell{true, rank, oneOf(g, strings.Split(d.values[rank], "|")...)}
		}
	}
	return oneOf(g, d.types...), cells
}

// table returns a table of at most the given rows, in one of the forms in which rows can reach a join.
func (g *generator) table(maxRows int) relation {
	name := string(rune('a' + g.tables))
	g.tables++
	count := 1 + g.IntN(oneOf(g, 2, 8, maxRows, maxRows, maxRows))
	r, literals := relation{tables: []string{name}}, make([]string, count)
	for i := range count {
		r.rows, literals[i] = append(r.rows, tuple{name + "_id": number(i)}), fmt.Sprint("(", i)
	}
	for _, column := range tableColumns[1:] {
		typ, cells := g.column(g.domains[column], count)
		for i, c := range cells {
			literal := "NULL"
			r.rows[i][name+"_"+column] = c
			if c.valid {
				literal = "'" + c.text + "'"
			}
			literals[i] += fmt.Sprintf(", CAST(%s AS %s)", literal, typ)
		}
	}
	var partitions []string
	for chunk := range slices.Chunk(literals, 1+count/oneOf(g, 1, 2, 5)) {
		partitions = append(partitions,
			fmt.Sprintf("SELECT * FROM VALUES %s) AS t(%s)", strings.Join(chunk, "), "), strings.Join(r.columns(), ", ")))
	}
	r.sql = strings.Join(partitions, " UNION ALL ")
	switch g.IntN(12) {
	case 0:
		r.sql, r.rows = fmt.Sprintf("SELECT * FROM (%s) WHERE %s_id < 0", r.sql, name), nil
	case 1, 2:
		r.sql = g.store(r.sql)
	case 3:
		r.sql = fmt.Sprintf("SELECT /*+ REPARTITION(%s%s_k) */ * FROM (%s)", oneOf(g, "", "3, "), name, r.sql)
	}
	return r
}

// A predicate is a condition as SQL and as a function of two rows. None is negated, so NULL can count as false.
type predicate struct {
	sql   string
	holds func(left, right tuple) bool
}

func (g *generator) compare(left, op, right string) predicate {
	sql := fmt.Sprint(left, " ", op, " ", right)
	if g.oneIn(2) {
		mirrored := map[string]string{"=": "=", "<=>": "<=>", "<>": "<>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
		sql = fmt.Sprint(right, " ", mirrored[op], " ", left)
	}
	return predicate{sql, func(l, r tuple) bool {
		x, y := l[left], r[right]
		switch {
		case !x.valid || !y.valid:
			return op == "<=>" && x.valid == y.valid
		case x.rank == y.rank:
			return strings.Contains(op, "=")
		case x.rank < y.rank:
			return op != "<=>" && strings.Contains(op, "<")
		}
		return op != "<=>" && strings.Contains(op, ">")
	}}
}

func both(p, q predicate) predicate {
	return predicate{p.sql + " AND " + q.sql, func(l, r tuple) bool { return p.holds(l, r) && q.holds(l, r) }}
}

func either(p, q predicate) predicate {
	return predicate{"(" + p.sql + " OR " + q.sql + ")", func(l, r tuple) bool { return p.holds(l, r) || q.holds(l, r) }}
}

// A shape makes a kind of condition between two tables.
type shape func(g *generator, l, r string) predicate

func (g *generator) equal(l, r, column string) predicate {
	return g.compare(l+"_"+column, oneOf(g, "=", "=", "<=>"), r+"_"+column)
}

func keys(g *generator, l, r string) predicate {
	switch g.IntN(8) {
	case 0, 1:
		return both(g.equal(l, r, "k"), g.equal(l, r, "j"))
	case 2:
		return both(g.equal(l, r, "j"), g.equal(l, r, "k"))
	case 3:
		return predicate{fmt.Sprintf("%s_id %% 2 = %s_id %% 2", l, r), func(x, y tuple) bool {
			return x[l+"_id"].valid && y[r+"_id"].valid && x[l+"_id"].rank%2 == y[r+"_id"].rank%2
		}}
	case 4:
		return predicate{fmt.Sprintf("%s_v + 1 = %s_id", l, r), func(x, y tuple) bool {
			return x[l+"_v"].valid && y[r+"_id"].valid && x[l+"_v"].rank+1 == y[r+"_id"].rank
		}}
	}
	return g.equal(l, r, "k")
}

func oneBound(g *generator, l, r string) predicate {
	return g.compare(l+oneOf(g, "_lo", "_hi"), oneOf(g, "<", "<=", ">", ">="), r+oneOf(g, "_lo", "_hi"))
}

func twoBounds(g *generator, l, r string) predicate {
	if g.oneIn(4) {
		return both(both(oneBound(g, l, r), oneBound(g, l, r)), oneBound(g, l, r))
	}
	return both(oneBound(g, l, r), oneBound(g, l, r))
}

func keysAnd(rest shape) shape {
	return func(g *generator, l, r string) predicate { return both(keys(g, l, r), rest(g, l, r)) }
}

func alternatives(g *generator, l, r string) predicate {
	p := either(oneOf(g, g.equal(l, r, "k"), both(g.equal(l, r, "k"), unequal(g, l, r))), g.equal(l, r, "j"))
	if g.oneIn(3) {
		return either(p, both(g.equal(l, r, "lo"), g.equal(l, r, "v")))
	}
	return p
}

// unequal is a condition that no index can serve.
func unequal(g *generator, l, r string) predicate {
	if g.oneIn(2) {
		return either(oneBound(g, l, r), g.compare(l+"_k", "<>", r+"_k"))
	}
	return g.compare(l+"_v", "<>", r+"_v")
}

func anyShape(g *generator, l, r string) predicate {
	return oneOf(g, keys, keys, keys, keysAnd(oneBound), twoBounds, alternatives, unequal)(g, l, r)
}

// condition returns a condition of the shape, at times with a residual on both sides or on one.
func (g *generator) condition(of shape, left, right relation) predicate {
	l, r := oneOf(g, left.tables...), oneOf(g, right.tables...)
	p := of(g, l, r)
	switch g.IntN(8) {
	case 0, 1:
		return both(p, unequal(g, l, r))
	case 2:
		return both(p, predicate{l + "_v > 3", func(x, _ tuple) bool { return x[l+"_v"].rank > 3 }})
	case 3:
		return both(p, predicate{r + "_v > 3", func(_, y tuple) bool { return y[r+"_v"].rank > 3 }})
	}
	return p
}

// A joinType says which rows a join returns.
type joinType struct {
	sql               string
	pairs             bool
	matchedLeft       bool
	unmatchedLeft     bool
	unmatchedRight    bool
	conditionOptional bool
}

var joinTypes = []joinType{
	{sql: "INNER", pairs: true},
	{sql: "CROSS", pairs: true, conditionOptional: true},
	{sql: "LEFT", pairs: true, unmatchedLeft: true},
	{sql: "RIGHT", pairs: true, unmatchedRight: true},
	{sql: "FULL", pairs: true, unmatchedLeft: true, unmatchedRight: true},
	{sql: "SEMI", matchedLeft: true},
	{sql: "ANTI", unmatchedLeft: true},
}

// nestedLoop joins the relations, which a hint can name as l and r.
func nestedLoop(left, right relation, t joinType, on predicate, hint string) relation {
	joined := relation{tables: left.tables}
	if t.pairs {
		joined.tables = slices.Concat(left.tables, right.tables)
	}
	if hint != "" {
		hint = "/*+ " + hint + " */ "
	}
	joined.sql = fmt.Sprintf("SELECT %s* FROM\n(%s) l\n%s JOIN\n(%s) r", hint, left.sql, t.sql, right.sql)
	if on.sql != "" {
		joined.sql += "\nON " + on.sql
	}
	rightMatched := make([]bool, len(right.rows))
	for _, l := range left.rows {
		matched := false
		for i, r := range right.rows {
			if !on.holds(l, r) {
				continue
			}
			matched = true
			rightMatched[i] = true
			if t.pairs {
				pair := maps.Clone(l)
				maps.Copy(pair, r)
				joined.rows = append(joined.rows, pair)
			}
		}
		if matched && t.matchedLeft || !matched && t.unmatchedLeft {
			joined.rows = append(joined.rows, l)
		}
	}
	for i, r := range right.rows {
		if !rightMatched[i] && t.unmatchedRight {
			joined.rows = append(joined.rows, r)
		}
	}
	return joined
}

// chain returns any join of the given number of tables, at times twice over.
func (g *generator) chain(tables, maxRows int) relation {
	if tables == 1 {
		return g.table(maxRows)
	}
	onLeft := 1 + g.IntN(tables-1)
	left, right := g.chain(onLeft, maxRows), g.chain(tables-onLeft, maxRows)
	hint := oneOf(g, "", "", "BROADCAST(l)", "BROADCAST(r)", "SHUFFLE_HASH(l)", "SHUFFLE_HASH(r)", "MERGE(l)",
		"SHUFFLE_REPLICATE_NL(l)")
	joined := nestedLoop(left, right, oneOf(g, joinTypes...), g.condition(anyShape, left, right), hint)
	if g.oneIn(6) {
		joined.sql, joined.rows = joined.sql+" UNION ALL "+joined.sql, slices.Concat(joined.rows, joined.rows)
	}
	return joined
}

// A question is a query over a relation, and the answer.
type question struct {
	sql     string
	want    []string
	ordered bool
	limit   int // if not 0, any this many of the rows will do
}

// ask returns a question that reads the relation whole, in part, in groups or in order.
func (g *generator) ask(r relation) question {
	columns, table := r.columns(), oneOf(g, r.tables...)
	from := " FROM (" + r.sql + ")"
	switch g.IntN(10) {
	case 0:
		return question{sql: "SELECT count(*)" + from, want: []string{strconv.Itoa(len(r.rows))}}
	case 1:
		column := oneOf(g, columns...)
		return question{sql: "SELECT " + column + from, want: r.lines([]string{column})}
	case 2:
		limit := 1 + g.IntN(len(r.rows)+2)
		sql := fmt.Sprint("SELECT *", from, " LIMIT ", limit)
		return question{sql: oneOf(g, sql, "SELECT * FROM ("+sql+") WHERE "+table+"_id IS NULL OR "+table+"_id >= 0"),
			want: r.lines(columns), limit: limit}
	case 3, 4:
		return groupedBy(r, table+"_k", oneOf(g, r.tables...)+"_v")
	case 5:
		return orderedBy(r, table+"_k", oneOf(g, len(r.rows), 1+g.IntN(20)))
	}
	return question{sql: r.sql, want: r.lines(columns)}
}

// groupedBy leaves the key out of the result, since equal keys can print differently.
func groupedBy(r relation, key, value string) question {
	type group struct {
		rows int
		sum  cell
	}
	groups := map[cell]group{}
	for _, row := range r.rows {
		id := cell{valid: row[key].valid, rank: row[key].rank}
		g := groups[id]
		g.rows++
		if row[value].valid {
			g.sum = number(g.sum.rank + row[value].rank)
		}
		groups[id] = g
	}
	q := question{sql: fmt.Sprintf("SELECT count(*), sum(%s) FROM (%s) GROUP BY %s", value, r.sql, key)}
	for _, g := range groups {
		q.want = append(q.want, fmt.Sprint(g.rows, "\t", g.sum))
	}
	return q
}

// orderedBy breaks ties by row number. It has a LIMIT only if that leaves rows out.
func orderedBy(r relation, key string, limit int) question {
	order := []string{key}
	for _, table := range r.tables {
		order = append(order, table+"_id")
	}
	places := func(row tuple) (places []int) {
		for _, column := range order {
			places = append(places, -1)
			if row[column].valid {
				places[len(places)-1] = row[column].rank
			}
		}
		return places
	}
	r.rows = slices.SortedFunc(slices.Values(r.rows), func(x, y tuple) int { return slices.Compare(places(x), places(y)) })
	sql := fmt.Sprintf("SELECT * FROM (%s) ORDER BY %s", r.sql, strings.Join(order, ", "))
	if limit < len(r.rows) {
		sql, r.rows = fmt.Sprint(sql, " LIMIT ", limit), r.rows[:limit]
	}
	return question{sql: sql, want: r.lines(r.columns()), ordered: true}
}

// mistake says what is wrong with an answer, or is empty.
func (q question) mistake(got []string) string {
	want := q.want
	if !q.ordered {
		got, want = sorted(got), sorted(want)
	}
	if q.limit == 0 || q.limit >= len(want) {
		if slices.Equal(got, want) {
			return ""
		}
		return difference(got, want)
	}
	for _, row := range got {
		i, found := slices.BinarySearch(want, row)
		if !found {
			return fmt.Sprintf("got the row %q, or too many of it", row)
		}
		want = want[i+1:]
	}
	if len(got) != q.limit {
		return fmt.Sprintf("got %d rows and want %d", len(got), q.limit)
	}
	return ""
}
