package doctor

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/doctor/plantext"
	"github.com/dovetail/dovetail/internal/run/profile"
	"github.com/dovetail/dovetail/internal/table/sparksource"
	"github.com/dovetail/dovetail/internal/value/types"
)

var aliases = [2]string{"l", "r"}

// A sketch is a join by itself, as code that fixes are written around. Text from a plan reaches it only
// as a quoted name or a checked expression.
type sketch struct {
	relations, frames [2]string // each side in SQL and in PySpark
	keys              [2][]string
	nullSafe          []bool
	condition         string // "" if there is none
	kind              string // the join type
	notes             []string
	columns           map[string]column // by attribute ID
}

// A column is an attribute of one side.
type column struct {
	side       int
	name, kind string
	scan       *profile.Node // that reads it, or nil if it is computed
}

func (j *subject) sketch() *sketch {
	s := &sketch{kind: j.plan.Type, columns: j.columns()}
	for side := range aliases {
		s.addSide(j, side)
	}
	keys := j.plan.Keys
	for i := 0; i < min(len(keys[0]), len(keys[1])); i++ {
		pair := [2]string{keys[0][i], keys[1][i]}
		// Spark prints a <=> b as two keys: coalesce(a, 0) and isnull(a).
		nullSafe := strings.HasPrefix(plantext.Unnormalized(pair[0]), "coalesce(") &&
			i+1 < min(len(keys[0]), len(keys[1])) && strings.HasPrefix(keys[0][i+1], "isnull(")
		if nullSafe {
			i++
			pair = [2]string{plantext.ArgumentOf(keys[0][i], "isnull"), plantext.ArgumentOf(keys[1][i], "isnull")}
		}
		for side, key := range pair {
			standIn := fmt.Sprintf("%s_key%d", sideNames[side], len(s.nullSafe)+1)
			s.keys[side] = append(s.keys[side], s.expression(plantext.Unnormalized(key), standIn))
		}
		s.nullSafe = append(s.nullSafe, nullSafe)
	}
	if j.plan.Condition != "" {
		s.condition = s.expression(j.plan.Condition, "join_condition")
	}
	return s
}

// columns returns the attributes that each side mentions.
func (j *subject) columns() map[string]column {
	columns := map[string]column{}
	for side := range aliases {
		nodes := j.q.below(j.Node.Inputs[side])
		for _, n := range nodes {
			for i, text := range n.Columns {
				name, id := plantext.CutAttribute(text)
				if known, seen := columns[id]; !seen || known.side == side && n.Role == profile.Scanning {
					columns[id] = column{side: side, name: name}.readBy(n, i)
				}
			}
		}
		for _, n := range nodes {
			for _, a := range plantext.Attributes(n.Arguments) {
				if _, seen := columns[a.ID]; !seen {
					columns[a.ID] = column{side: side, name: a.Name}
				}
			}
		}
	}
	return columns
}

func (c column) readBy(n *profile.Node, i int) column {
	if n.Role == profile.Scanning {
		c.scan = n
		if i < len(n.Types) {
			c.kind = strings.ToLower(n.Types[i])
		}
	}
	return c
}

func (s *sketch) addSide(j *subject, side int) {
	scan := j.q.plainScan(j.Node.Inputs[side])
	s.relations[side], s.frames[side] = tableCode(scan)
	if s.relations[side] == "" {
		name := sideNames[side] + "_side"
		s.relations[side] = name
		s.frames[side] = fmt.Sprintf("spark.table(%q)", name)
		s.notes = append(s.notes, fmt.Sprintf("%s stands for the join's %s input.", name, sideNames[side]))
	} else if j.isFiltered(side) {
		s.notes = append(s.notes, fmt.Sprintf("Keep the query's own filters on %s.", aliases[side]))
	}
}

// isFiltered reports whether a side has a filter other than the optimizer's tests for NULL.
func (j *subject) isFiltered(side int) bool {
	isUserTerm := func(term string) bool { return plantext.ArgumentOf(term, "isnotnull") == "" }
	return slices.ContainsFunc(j.q.below(j.Node.Inputs[side]), func(n *profile.Node) bool {
		return strings.HasSuffix(n.Name, "Filter") && n.Name != "RuntimeFilter" &&
			slices.ContainsFunc(plantext.Operands(n.Arguments, " AND "), isUserTerm)
	})
}

// tableCode returns how SQL and PySpark name the table of a scan, or nothing if that is not sure.
func tableCode(scan *profile.Node) (sql, python string) {
	if scan == nil || scan.Table == "" {
		return "", ""
	}
	if strings.HasSuffix(scan.Table, "...") || strings.ContainsFunc(scan.Table, isUnsafe) {
		return "", ""
	}
	if !isPath(scan.Table) {
		parts := nameParts(strings.TrimPrefix(scan.Table, "spark_catalog."))
		for i, part := range parts {
			parts[i] = types.Quote(part)
		}
		sql = strings.Join(parts, ".")
		return sql, fmt.Sprintf("spark.table(%q)", sql)
	}
	format, isKnown := sparksource.OfScan(scan.Arguments)
	manyPaths := strings.Contains(scan.Arguments, " paths)[") && !strings.Contains(scan.Arguments, "(1 paths)[")
	if manyPaths || !isKnown {
		return "", ""
	}
	return format + "." + types.Quote(scan.Table), fmt.Sprintf("spark.read.format(%q).load(%q)", format, scan.Table)
}

// expression returns a plan's expression as SQL, or else a name that stands for it.
func (s *sketch) expression(text, standIn string) string {
	if sql, ok := toSQL(text, s.columns); ok {
		return sql
	}
	s.notes = append(s.notes, standIn+" stands for an expression that the plan does not print as SQL.")
	return standIn
}

// on returns the join's whole condition, and any more terms.
func (s *sketch) on(more ...string) string {
	terms := s.equalities(s.keys)
	if s.condition != "" {
		terms = append(terms, s.condition)
	}
	terms = append(terms, more...)
	if len(terms) == 0 {
		return "true"
	}
	return strings.Join(terms, " AND ")
}

func (s *sketch) equalities(keys [2][]string) (terms []string) {
	for i, nullSafe := range s.nullSafe {
		operator := " = "
		if nullSafe {
			operator = " <=> "
		}
		terms = append(terms, keys[0][i]+operator+keys[1][i])
	}
	return terms
}

// joinWords returns a join type in SQL and in PySpark.
func joinWords(kind string) (sql, python string) {
	switch kind {
	case "LeftOuter", "LeftSingle":
		return "LEFT JOIN", "left"
	case "RightOuter":
		return "RIGHT JOIN", "right"
	case "FullOuter":
		return "FULL JOIN", "full"
	case "LeftSemi", "ExistenceJoin":
		return "LEFT SEMI JOIN", "left_semi"
	case "LeftAnti":
		return "LEFT ANTI JOIN", "left_anti"
	}
	return "JOIN", "inner"
}

// A variant is the join with some of its parts replaced. What is left empty stays as it is.
type variant struct {
	relations, frames [2]string // a frame may use the variables l and r
	kind, on          string
	hint              string
	hinted            int
}

// write returns a variant as a query, and as a PySpark expression.
func (s *sketch) write(v variant) (sql, python string) {
	for side, alias := range aliases {
		if v.relations[side] == "" {
			v.relations[side] = s.relations[side]
			v.frames[side] = alias
		} else {
			v.frames[side] += fmt.Sprintf(".alias(%q)", alias)
		}
	}
	if v.kind == "" {
		v.kind = s.kind
	}
	if v.on == "" {
		v.on = s.on()
	}
	hint := ""
	if v.hint != "" {
		hint = fmt.Sprintf("/*+ %s(%s) */ ", v.hint, aliases[v.hinted])
		v.frames[v.hinted] += fmt.Sprintf(".hint(%q)", strings.ToLower(v.hint))
	}
	words, how := joinWords(v.kind)
	return fmt.Sprintf("SELECT %s*\nFROM %s l\n%s %s r ON %s", hint, v.relations[0], words, v.relations[1], v.on),
		fmt.Sprintf("%s.join(%s, %s, %q)", v.frames[0], v.frames[1], pyExpr(v.on), how)
}

// fix returns the fix of writing the join as the union of the variants.
func (s *sketch) fix(title string, variants ...variant) *Fix {
	var queries, frames []string
	for _, v := range variants {
		sql, python := s.write(v)
		queries = append(queries, sql)
		frames = append(frames, python)
	}
	python := "joined = " + frames[0]
	for _, frame := range frames[1:] {
		python += "\njoined = joined.union(" + frame + ")"
	}
	return s.wrap(title, strings.Join(queries, "\nUNION ALL\n")+";", python)
}

// wrap puts before a fix's code the notes on its names and, for PySpark, the variables F, l and r.
func (s *sketch) wrap(title, sql, python string) *Fix {
	var sqlHead, pythonHead string
	for _, note := range s.notes {
		sqlHead += "-- " + note + "\n"
		pythonHead += "# " + note + "\n"
	}
	return &Fix{Title: title, SQL: sqlHead + sql, PySpark: pythonHead + lines(
		"from pyspark.sql import functions as F",
		fmt.Sprintf(`l = %s.alias("l")`, s.frames[0]), fmt.Sprintf(`r = %s.alias("r")`, s.frames[1]), python)}
}

// hintFix returns the fix of hinting one side.
func (s *sketch) hintFix(title, hint string, side int) *Fix {
	fix := s.fix(title, variant{hint: hint, hinted: side})
	fix.Action = Action{Hint: hint, Side: side}
	return fix
}

// distinctKeys returns the distinct keys of a side, and the condition of a join to them.
func (s *sketch) distinctKeys(side int) (relation, frame, on string) {
	keys := s.keys
	selected := []string{}
	keys[side] = nil
	for i, key := range s.keys[side] {
		keys[side] = append(keys[side], fmt.Sprintf("%s.key%d", aliases[side], i+1))
		selected = append(selected, fmt.Sprintf("%s AS key%d", key, i+1))
	}
	return fmt.Sprintf("(SELECT DISTINCT %s FROM %s %s)", strings.Join(selected, ", "), s.relations[side], aliases[side]),
		fmt.Sprintf("%s.selectExpr(%s).distinct()", aliases[side], pyList(selected, strconv.Quote)),
		strings.Join(s.equalities(keys), " AND ")
}

// where returns a variant's side with only the rows that pass a test.
func (s *sketch) where(side int, test string) (relation, frame string) {
	relation = fmt.Sprintf("(SELECT * FROM %s %s WHERE %s)", s.relations[side], aliases[side], test)
	frame = fmt.Sprintf("%s.where(%q)", aliases[side], test)
	return relation, frame
}

func pyExpr(sql string) string { return fmt.Sprintf("F.expr(%q)", sql) }

func pyList(items []string, write func(string) string) string {
	written := make([]string, len(items))
	for i, item := range items {
		written[i] = write(item)
	}
	return strings.Join(written, ", ")
}

func lines(texts ...string) string { return strings.Join(texts, "\n") }
