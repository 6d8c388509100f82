package doctor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/doctor/plantext"
	"github.com/dovetail/dovetail/internal/run/profile"
	"github.com/dovetail/dovetail/internal/value/types"
)

const (
	leastPairs = 1_000_000
	// fewRows is the size of a side at which testing all of it costs about as much as a lookup.
	fewRows = 20
	// manyRows is the size of one side that is suspect by itself, when the join never got far enough to count the other.
	manyRows = 1000
)

// noEquiKey finds a join that tests every pair of rows, of which there are many.
func noEquiKey(j *subject) *Finding {
	if j.plan.Strategy != "BroadcastNestedLoopJoin" && j.plan.Strategy != "CartesianProduct" {
		return nil
	}
	if j.plan.Condition == "" && j.is("LeftSemi", "LeftAnti", "ExistenceJoin") { // The first pair decides.
		return nil
	}
	left := j.Sides[0].Rows
	right := j.Sides[1].Rows
	isStuck := j.stage != nil && j.stage.Missing > 0
	mayBeLarge := max(left, right) >= manyRows || max(left, right) < 0 && !j.isBroadcast()
	f := &Finding{Cause: NoEquiKey, Cost: wall(j.stage)}
	switch pairs := float64(left) * float64(right); {
	case min(left, right) > fewRows && pairs >= leastPairs:
		f.Summary = fmt.Sprintf("The condition has no equality between the sides, so up to %s pairs of rows are tested.",
			count(int64(min(pairs, 9e18))))
	case min(left, right) < 0 && isStuck && mayBeLarge:
		f.Summary = "The condition has no equality between the sides, so every pair of rows is tested, " +
			"and no task got through them."
	default:
		return nil
	}
	f.Evidence = []string{sentence("%s has %s, and %s %s.", j.title(0), j.amount(0), j.title(1), j.amount(1))}
	if j.Rows >= 0 {
		f.addEvidence("The join gave %s rows.", count(j.Rows))
	}
	s := j.sketch()
	if j.plan.Condition == "" {
		const noEquality = "The condition has no equality between the sides"
		f.Summary = strings.Replace(f.Summary, noEquality, "The join has no condition", 1)
	}
	for _, rewrite := range []func(*sketch) *Fix{j.notExists, j.unionOfKeys, j.binnedRange, j.addedKey} {
		if fix := rewrite(s); fix != nil {
			f.Fixes = append(f.Fixes, fix)
			break
		}
	}
	if j.q.isDovetail() && !j.q.isAuto() && j.plan.Condition != "" {
		const title = "In dovetail, use the auto planner, which indexes ranges and alternatives"
		f.Fixes = append(f.Fixes, settingsFix(title, map[string]string{"dovetail.planner": "auto"}))
	}
	f.Evidence = append(f.Evidence, j.slowestTask()...)
	return f
}

// isEquality reports whether a term could be a join's key.
func (s *sketch) isEquality(term string) bool {
	a, b, found := plantext.CutOperator(term, " = ")
	left := sideOf(a, s.columns)
	right := sideOf(b, s.columns)
	return found && min(left, right) == 0 && max(left, right) == 1
}

// notExists rewrites a NOT IN, each of whose terms Spark prints as (a = b) OR isnull(a = b).
func (j *subject) notExists(s *sketch) *Fix {
	var terms []string
	for _, term := range plantext.Operands(j.plan.Condition, " AND ") {
		a, b, found := plantext.CutOperator(term, " OR ")
		if found && plantext.ArgumentOf(b, "isnull") == a && s.isEquality(a) {
			term = a
		}
		sql, ok := toSQL(term, s.columns)
		if !ok {
			return nil
		}
		terms = append(terms, sql)
	}
	if !j.is("LeftAnti") || !strings.Contains(j.plan.Condition, " OR isnull(") {
		return nil
	}
	fix := s.fix("Write NOT EXISTS or an anti join for NOT IN; the rows differ if a key is NULL",
		variant{on: strings.Join(terms, " AND ")})
	fix.ChangesRows = true
	return fix
}

// unionOfKeys makes a keyed join of each alternative, without the pairs that an earlier one gave.
func (j *subject) unionOfKeys(s *sketch) *Fix {
	const mostAlternatives = 8
	conjuncts := plantext.Operands(j.plan.Condition, " AND ")
	// Look for a conjunct whose every alternative has an equality.
	at := slices.IndexFunc(conjuncts, func(conjunct string) bool {
		return !slices.ContainsFunc(plantext.Operands(conjunct, " OR "), func(alternative string) bool {
			return !slices.ContainsFunc(plantext.Operands(alternative, " AND "), s.isEquality)
		})
	})
	if _, ok := toSQL(j.plan.Condition, s.columns); !ok || at < 0 || !j.isInner() {
		return nil
	}
	sql := func(term string) string {
		text, _ := toSQL(term, s.columns)
		return text
	}
	var rest []string
	for _, conjunct := range slices.Delete(slices.Clone(conjuncts), at, at+1) {
		rest = append(rest, sql(conjunct))
	}
	var variants []variant
	for _, alternative := range plantext.Operands(conjuncts[at], " OR ") {
		variants = append(variants, variant{on: strings.Join(append([]string{sql(alternative)}, rest...), " AND ")})
		rest = append(rest, fmt.Sprintf("NOT coalesce(%s, false)", sql(alternative)))
	}
	if len(variants) > mostAlternatives {
		return nil
	}
	return s.fix("Join on each equality by itself, and put the results together", variants...)
}

// interval finds in the condition a column of one side that lies between two columns of the other.
func (j *subject) interval(s *sketch) (point, low, high column, found bool) {
	var ordered [][2]column // the lesser first
	for _, term := range plantext.Operands(j.plan.Condition, " AND ") {
		for _, operator := range []string{" < ", " <= ", " > ", " >= "} {
			a, b, _ := plantext.CutOperator(term, operator)
			lesser, isColumn := columnOf(uncast(a), s.columns)
			greater, isColumnToo := columnOf(uncast(b), s.columns)
			if operator[1] == '>' {
				lesser, greater = greater, lesser
			}
			if isColumn && isColumnToo && lesser.side != greater.side {
				ordered = append(ordered, [2]column{lesser, greater})
			}
		}
	}
	for _, below := range ordered {
		for _, above := range ordered {
			if below[1] == above[0] {
				return below[1], below[0], above[1], true
			}
		}
	}
	return point, low, high, false
}

// binnedRange gives a point the number of its bin, and repeats an interval for each bin that it touches.
// A pair can meet only in the point's bin, so the rows stay the same.
func (j *subject) binnedRange(s *sketch) *Fix {
	point, low, high, found := j.interval(s)
	if _, ok := toSQL(j.plan.Condition, s.columns); !ok || !found || !j.canCopy(low.side) || point.kind == "string" {
		return nil
	}
	number := func(c column) string {
		name := aliases[c.side] + "." + types.Quote(c.name)
		if c.kind == "date" || strings.HasPrefix(c.kind, "timestamp") {
			return fmt.Sprintf("cast(cast(%s AS timestamp) AS double)", name)
		}
		return fmt.Sprintf("cast(%s AS double)", name)
	}
	// The mean length keeps the copies to about three for each interval.
	side := low.side
	alias := aliases[low.side]
	width := fmt.Sprintf("coalesce(nullif(avg(abs(%s - %s)), 0), 1)", number(high), number(low))
	bins := fmt.Sprintf("explode(sequence(floor(%s / bin_width), floor(%s / bin_width))) AS bin",
		number(low), number(high))
	bin := fmt.Sprintf("floor(%s / bin_width) AS bin", number(point))
	v := variant{on: s.on("l.bin = r.bin")}
	for at, extra := range map[int]string{side: bins, 1 - side: bin} {
		v.relations[at] = fmt.Sprintf("(SELECT %[1]s.*, %[2]s FROM %[3]s %[1]s CROSS JOIN bins)",
			aliases[at], extra, s.relations[at])
		v.frames[at] = fmt.Sprintf(`%[1]s.crossJoin(bins).selectExpr("%[1]s.*", %[2]q)`, aliases[at], extra)
	}
	sql, python := s.write(v)
	return s.wrap("Add an equality on bins as wide as the mean range; this adds columns named bin",
		fmt.Sprintf("WITH bins AS (SELECT %s AS bin_width FROM %s %s)\n%s;", width, s.relations[side], alias, sql),
		lines(fmt.Sprintf("bins = %s.selectExpr(%q)", alias, width+" AS bin_width"), "joined = "+python))
}

// addedKey suggests an equality: on a column that both sides have, if there is one.
func (j *subject) addedKey(s *sketch) *Fix {
	title := "Add an equality between the sides; key stands for the column that relates them"
	equality := "l.key = r.key"
	var names [2][]string
	for side := range names {
		if scan := j.q.plainScan(j.Node.Inputs[side]); scan != nil {
			names[side] = scanNames(scan)
		}
	}
	isShared := func(name string) bool {
		return slices.Contains(names[1], name) && !strings.ContainsFunc(name, isUnsafe)
	}
	if at := slices.IndexFunc(names[0], isShared); at >= 0 {
		name := types.Quote(names[0][at])
		title = "Add an equality between the sides, such as on this column that both have"
		equality = fmt.Sprintf("l.%s = r.%s", name, name)
	}
	fix := s.fix(title, variant{on: s.on(equality)})
	fix.ChangesRows = true
	return fix
}

func scanNames(scan *profile.Node) (names []string) {
	for _, text := range scan.Columns {
		name, _ := plantext.CutAttribute(text)
		names = append(names, name)
	}
	return names
}
