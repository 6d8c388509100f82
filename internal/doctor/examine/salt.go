package examine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

const (
	// sparkPartitions is how many partitions Spark gives a shuffle unless it is told otherwise.
	sparkPartitions = 200
	// maxSaltedBytes bounds a value that is written into a fix.
	maxSaltedBytes = 4096
	// maxHashedColumns is enough to tell rows apart, if any are.
	maxHashedColumns = 4
)

// A salting gives each row of a side's hot keys one of several numbers, and repeats the other side's rows of
// those keys once for every number. All other rows have the number 0. With the number as a further key,
// each pair of rows still meets exactly once.
type salting struct {
	side   int
	factor int
	hot    []group
	tally  *tally
	// hashed are columns whose hash spreads the hot rows. Without them the number is random, which keeps
	// filters from reaching the scan.
	hashed []expr.Column
}

// canSalt reports whether the other side's rows may be repeated, which is when it returns none by themselves.
func canSalt(t plan.JoinType, side int) bool {
	if side == int(plan.Left) {
		return !t.KeepsUnmatched(plan.Right) && t != plan.Existence && t != plan.LeftSingle
	}
	return t.ReturnsPairs() && !t.KeepsUnmatched(plan.Left)
}

// canSpell reports whether the values of the groups can be written as literals.
func (t *tally) canSpell(groups []group) bool {
	isLong := func(v types.Value) bool { return len(v.Str) > maxSaltedBytes }
	return !slices.ContainsFunc(t.types, types.Type.IsNested) &&
		!slices.ContainsFunc(groups, func(g group) bool { return slices.ContainsFunc(g.values, isLong) })
}

// newSalting returns how to salt a side's hot keys, or nil if that is not legal.
func (j *examined) newSalting(ctx context.Context, side int, hot []group) (*salting, error) {
	if !canSalt(j.plan.Type, side) || j.plan.NullAware || !j.tally.canSpell(hot) {
		return nil, nil
	}
	// A piece of the hottest key is to be as large as an ordinary partition.
	ordinary := max((j.tally.sides[side].rows-hot[0].rank)/sparkPartitions, 1)
	factor := int(min(hot[0].rank/ordinary+1, sparkPartitions))
	s := &salting{side: side, factor: max(factor, 2), hot: hot, tally: &j.tally}
	keys := expr.ColumnSet{}
	for _, key := range j.keys {
		keys.AddReads(key.Sides[side])
	}
	// A column that the query reads anyway adds nothing to the shuffle.
	for _, c := range j.carried[side] {
		if _, isKey := keys[c.ID]; !isKey && !c.Type.IsNested() && len(s.hashed) < maxHashedColumns {
			s.hashed = append(s.hashed, c)
		}
	}
	spreads, err := j.spreads(ctx, s)
	if !spreads {
		s.hashed = nil
	}
	return s, err
}

// spreads reports whether hashing gives no number more than twice its share of any hot key.
func (j *examined) spreads(ctx context.Context, s *salting) (spreads bool, err error) {
	if s.hashed == nil {
		return false, nil
	}
	var columns []expr.Named
	var names []string
	for i, c := range s.hashed {
		names = append(names, fmt.Sprint("c", i))
		columns = append(columns, expr.Named{ID: j.probe.NewID(), Name: names[i], Expr: expr.Ref(c)})
	}
	keys := keyNames(j.keys)
	sql := fmt.Sprintf(`SELECT bool_and(even) FROM (SELECT max(n) <= 2 * sum(n) / %[1]d + 10 AS even FROM (
			SELECT %[2]s, count(*) AS n FROM side WHERE %[3]s GROUP BY %[2]s, pmod(hash(%[4]s), %[1]d)) GROUP BY %[2]s)`,
		s.factor, strings.Join(keys, ", "), s.tally.test(keys, s.hot), strings.Join(names, ", "))
	q, err := j.probe.Over(ctx, sql, map[string]plan.Node{"side": j.withKeys(s.side, j.inputs[s.side], columns...)})
	if err != nil {
		return false, err
	}
	err = q.Run(ctx, func(b *vector.Batch) error {
		v, err := b.Columns[0].Load()
		spreads = err == nil && !v.IsNull(0) && v.Value(0).Int != 0
		return err
	})
	return spreads, err
}

// test returns the condition that keys, as they are spelt, have the value of one of the groups.
func (t *tally) test(keys []string, groups []group) string {
	var alternatives, listed []string
	for _, g := range groups {
		tests := t.literals(g)
		if len(keys) == 1 && !g.hasNull() {
			listed = append(listed, tests[0])
			continue
		}
		for i, key := range keys {
			tests[i] = key + " = " + tests[i]
			if g.values[i].Null {
				tests[i] = key + " IS NULL"
			}
		}
		alternatives = append(alternatives, strings.Join(tests, " AND "))
	}
	if listed != nil {
		alternatives = append(alternatives, keys[0]+" IN ("+strings.Join(listed, ", ")+")")
	}
	return strings.Join(alternatives, " OR ")
}

// number returns the salt of a row of the hot side. Without columns to hash it is random.
func (s *salting) number(keys, hashed []string) string {
	spread := fmt.Sprintf("CAST(rand() * %d AS INT)", s.factor)
	if len(hashed) > 0 {
		spread = fmt.Sprintf("pmod(hash(%s), %d)", strings.Join(hashed, ", "), s.factor)
	}
	return fmt.Sprintf("CASE WHEN %s THEN %s ELSE 0 END", s.tally.test(keys, s.hot), spread)
}

// numbers returns the array of the salts of a row of the other side.
func (s *salting) numbers(keys []string) string {
	matchable := slices.DeleteFunc(slices.Clone(s.hot), func(g group) bool { return !g.matchable })
	if len(matchable) == 0 {
		return "array(0)"
	}
	return fmt.Sprintf("CASE WHEN %s THEN sequence(0, %d) ELSE array(0) END", s.tally.test(keys, matchable), s.factor-1)
}

// A plainJoin is a join spelt over the unqualified columns of its sides, for a fix that is not an edit of the
// user's text.
type plainJoin struct {
	keys  [2][]string
	names [2]string // of the salt columns
	salts [2]string // the expressions that make them
}

// plainKeys spells the keys of a side, or returns nil.
func (j *examined) plainKeys(side int) (keys []string) {
	for _, key := range j.keys {
		text, ok := spell(key.Sides[side])
		if !ok {
			return nil
		}
		keys = append(keys, text)
	}
	return keys
}

func (j *examined) plain(s *salting) (p plainJoin, ok bool) {
	p.keys = [2][]string{j.plainKeys(0), j.plainKeys(1)}
	if p.keys[0] == nil || p.keys[1] == nil {
		return p, false
	}
	var taken strings.Builder
	for _, c := range slices.Concat(j.inputs[0].Output(), j.inputs[1].Output()) {
		taken.WriteString(c.Name + " ")
	}
	name := unusedName(taken.String())
	p.names[s.side] = name
	p.names[1-s.side] = name + "_copy"
	p.salts[s.side] = s.number(p.keys[s.side], mapEach(s.hashed, func(c expr.Column) string { return quoteName(c.Name) }))
	p.salts[1-s.side] = "explode(" + s.numbers(p.keys[1-s.side]) + ")"
	return p, true
}

// unusedName returns a name for the salt that no name in the text starts with.
func unusedName(text string) string {
	name := "_salt"
	for n := 2; strings.Contains(strings.ToLower(text), name); n++ {
		name = fmt.Sprint("_salt", n)
		if n > 9 {
			name = fmt.Sprintf("_%d_salt", n)
		}
	}
	return name
}

// pySpark returns the salted join of two DataFrames.
func (p plainJoin) pySpark(j *examined) string {
	var out strings.Builder
	out.WriteString("from pyspark.sql import functions as F\n\n# left and right are the DataFrames that the join reads.\n")
	for side := range 2 {
		fmt.Fprintf(&out, "%[1]s = %[1]s.withColumn(%s, F.expr(%s))\n",
			sideName(side), python(p.names[side]), python(p.salts[side]))
	}
	out.WriteString("# condition is the join's own, as a Column.\n")
	how := map[plan.JoinType]string{
		plan.Inner:      "inner",
		plan.Cross:      "inner",
		plan.LeftOuter:  "left",
		plan.RightOuter: "right",
		plan.LeftSemi:   "left_semi",
		plan.LeftAnti:   "left_anti",
	}[j.plan.Type]
	fmt.Fprintf(&out, "joined = left.join(right, condition & (left[%[1]s] == right[%[2]s]), %[3]s).drop(%[1]s, %[2]s)",
		python(p.names[0]), python(p.names[1]), python(how))
	return out.String()
}

// sql returns the steps of salting a join whose text is unknown.
func (p plainJoin) sql(j *examined) string {
	var out strings.Builder
	for side := range 2 {
		fmt.Fprintf(&out, "CREATE OR REPLACE TEMPORARY VIEW salted_%s AS\nSELECT *, %s AS %s FROM %s;\n",
			sideName(side), p.salts[side], p.names[side], j.tableOf(side))
	}
	fmt.Fprintf(&out,
		"-- Join salted_left to salted_right in place of the two sides, and add to the condition: AND %s = %s",
		p.names[0], p.names[1])
	return out.String()
}

// tableOf spells the table that a side reads, or a name for the user to replace if that is not sure.
func (j *examined) tableOf(side int) string {
	read := j.report.Sides[side]
	if len(read.Tables) == 1 {
		table := read.Tables[0]
		if !strings.ContainsRune(table, '/') {
			return quoteTable(table)
		}
		if read.Source != "" {
			return read.Source + "." + quoteName(table)
		}
	}
	return sideName(side) + "_side"
}
