package doctor

import (
	"fmt"
	"strings"
)

const (
	// explosionFactor is how many times its larger input a join must give.
	// With unique keys on either side, it gives at most twice that.
	explosionFactor = 3
	leastExploded   = 100_000
)

// rowExplosion finds a keyed join whose keys repeat on both sides.
func rowExplosion(j *subject) *Finding {
	left := j.Sides[0].Rows
	right := j.Sides[1].Rows
	larger := max(left, right)
	if len(j.plan.Keys[0]) == 0 || min(left, right) <= 0 || j.Rows < leastExploded || j.Rows/explosionFactor < larger {
		return nil
	}
	f := &Finding{
		Cause: RowExplosion,
		Cost:  share(wall(j.stage), 1-ratio(larger, j.Rows)),
		Summary: fmt.Sprintf("The join gives %.1f times the rows of its larger side, so keys repeat on both sides.",
			ratio(j.Rows, larger)),
		Evidence: append([]string{
			sentence("%s has %s rows, %s %s, and the join gave %s.",
				j.title(0), count(left), j.title(1), count(right), count(j.Rows)),
			fmt.Sprintf("On average a left row is repeated %.1f times, and a right row %.1f times.",
				ratio(j.Rows, left), ratio(j.Rows, right)),
		}, j.slowestTask()...),
	}
	s := j.sketch()
	side := 1
	if len(s.nullSafe) == 0 {
		return f
	}
	if j.is("RightOuter") || j.isInner() && left < right {
		side = 0
	}
	alias := aliases[side]
	keys := strings.Join(s.keys[side], ", ")
	number := fmt.Sprintf("row_number() OVER (PARTITION BY %[1]s ORDER BY %[1]s) AS copy_number", keys)
	var v variant
	v.relations[side] = fmt.Sprintf("(SELECT * FROM (SELECT *, %s FROM %s %s) WHERE copy_number = 1)",
		number, s.relations[side], alias)
	v.frames[side] = fmt.Sprintf(`%s.selectExpr("*", %q).where("copy_number = 1").drop("copy_number")`, alias, number)
	title := fmt.Sprintf("Keep one row for each key of %s, ordered by what should win, or aggregate that side first",
		j.title(side))
	f.Fixes = []*Fix{s.fix(title, v), s.topKeys(side)}
	f.Fixes[0].ChangesRows = true
	f.Fixes[1].Title = "Find the keys that repeat, and add to the condition the column that tells their rows apart"
	return f
}
