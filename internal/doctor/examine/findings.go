package examine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/doctor"
	"github.com/dovetail/dovetail/internal/run/profile"
	"github.com/dovetail/dovetail/internal/sql/plan"
)

const (
	// minFindingRows is about the least that takes a task a noticeable time.
	minFindingRows = 100_000
	// explosionFactor is how many times its larger side a join must give to have exploded.
	explosionFactor = 10
	maxEvidenceKeys = 3

	skewThresholdKey = "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes"
)

// diagnose names the keys in the findings that the profile gave, and adds those that only the counts show.
func (j *examined) diagnose(ctx context.Context) error {
	if len(j.keys) == 0 {
		return nil
	}
	j.explainExplosion()
	return j.explainSkew(ctx)
}

func (j *examined) finding(causes ...doctor.Cause) *doctor.Finding {
	at := slices.IndexFunc(j.query.Findings, func(f *doctor.Finding) bool {
		return f.Join == j.report && slices.Contains(causes, f.Cause)
	})
	if at < 0 {
		return nil
	}
	return j.query.Findings[at]
}

func (j *examined) addFinding(cause doctor.Cause, cost time.Duration, summary string) *doctor.Finding {
	f := &doctor.Finding{Cause: cause, Join: j.report, Summary: summary, Cost: cost}
	j.query.Findings = append(j.query.Findings, f)
	slices.SortStableFunc(j.query.Findings, func(a, b *doctor.Finding) int { return cmp.Compare(b.Cost, a.Cost) })
	return f
}

// skewed returns the side whose hot key sends most rows to one task, and those of its hot keys that reach the join.
func (j *examined) skewed() (side int, hot []group) {
	for s := range j.tally.sides {
		reaching := slices.DeleteFunc(j.tally.sides[s].hot(), func(g group) bool {
			return !g.matchable && !j.plan.Type.KeepsUnmatched(plan.Side(s))
		})
		if len(reaching) > 0 && (hot == nil || reaching[0].rank > hot[0].rank) {
			side = s
			hot = reaching
		}
	}
	return side, hot
}

func (j *examined) explainSkew(ctx context.Context) (err error) {
	side, hot := j.skewed()
	if hot == nil {
		return nil
	}
	join := j.report.Node.Join
	f := j.finding(doctor.Skew, doctor.SkewHandled)
	if f == nil {
		shuffles := join.Strategy == "SortMergeJoin" || join.Strategy == "ShuffledHashJoin"
		if !shuffles || join.SkewSplit || hot[0].rank < minFindingRows || j.isRecord {
			return nil
		}
		f = j.newSkew(side, hot[0])
	} else {
		f.Summary += fmt.Sprintf(" The hot key is %s.", j.equation(side, hot[0]))
	}
	var evidence []string
	for _, g := range hot[:min(len(hot), maxEvidenceKeys)] {
		percent := 100 * float64(g.rows[side]) / float64(j.tally.sides[side].rows)
		sentence := fmt.Sprintf("%s has %s in %s, %.1f%% of them, and %s in %s.", j.equation(side, g),
			countRows(g.rows[side]), j.sideLabel(side), percent, countRows(g.rows[1-side]), j.sideLabel(1-side))
		if j.tally.isPlaceholder(g) {
			sentence += " It looks like a placeholder for no value."
		}
		evidence = append(evidence, sentence)
	}
	f.Evidence = append(evidence, f.Evidence...)
	if f.Cause == doctor.SkewHandled {
		return nil
	}
	j.salting, err = j.newSalting(ctx, side, hot)
	if err != nil {
		return err
	}
	// The guesses that a profile alone allows give way to the keys themselves.
	f.Fixes = slices.DeleteFunc(f.Fixes, func(fix *doctor.Fix) bool {
		return fix.ChangesRows || fix.ForNullKey && !slices.ContainsFunc(hot, group.hasNull)
	})
	j.offerSalting(f)
	isRealValue := func(g group) bool { return !g.hasNull() && !j.tally.isPlaceholder(g) }
	if standIns := slices.DeleteFunc(slices.Clone(hot), isRealValue); len(standIns) > 0 {
		j.offerDropping(f, side, standIns)
	}
	return nil
}

// newSkew is the finding for a hot key that the tasks' sizes did not give away, or that has not yet run.
func (j *examined) newSkew(side int, hottest group) *doctor.Finding {
	var cost time.Duration
	for _, stage := range j.query.Profile.Stages { // At most, the key's task could be as quick as the median one.
		if slices.Contains(stage.Nodes, j.report.Node.ID) && len(stage.Tasks) > 0 {
			times := slices.Sorted(slices.Values(mapEach(stage.Tasks, func(t profile.Task) time.Duration { return t.Time })))
			cost = times[len(times)-1] - times[len(times)/2]
		}
	}
	summary := fmt.Sprintf("One task gets all %s of %s with %s.",
		countRows(hottest.rank), j.sideLabel(side), j.equation(side, hottest))
	f := j.addFinding(doctor.Skew, cost, summary)
	const rule = "it splits only a partition that is over both " + skewThresholdKey +
		" and a multiple of the median, and only if that needs no further shuffle"
	switch p := j.query.Profile; {
	case !p.Adaptive:
		f.Evidence = []string{"Adaptive execution is off, so nothing splits the key's partition."}
	case !canSalt(j.plan.Type, side):
		f.Evidence = []string{
			fmt.Sprintf("Spark's adaptive execution cannot split the %s side of a %s join.", sideName(side), j.plan.Type),
		}
	case p.State == profile.Planned:
		f.Evidence = []string{"Adaptive execution may spread the key, but " + rule + "."}
	default:
		f.Evidence = []string{"Adaptive execution did not spread the key: " + rule + "."}
		j.offerSplitting(f, side, hottest)
	}
	return f
}

// offerSplitting lowers Spark's thresholds to well under the size of the key's partition.
func (j *examined) offerSplitting(f *doctor.Finding, side int, hottest group) {
	moved := j.report.Sides[side]
	if moved.Bytes <= 0 || moved.Rows <= 0 {
		return
	}
	bytes := float64(moved.Bytes) * min(float64(hottest.rank)/float64(moved.Rows), 1)
	f.Evidence = append(f.Evidence, fmt.Sprintf("The key's rows are about %s of the shuffle.", profile.FormatBytes(bytes)))
	f.Fixes = append(f.Fixes, doctor.SplittingFix(int64(bytes)))
}

// offerSalting puts the salting of the keys that the data shows in place of any general one.
func (j *examined) offerSalting(f *doctor.Finding) {
	if j.salting == nil {
		return
	}
	s := j.salting
	fix := &doctor.Fix{
		Title:  fmt.Sprintf("Salt the hot keys of %s, spreading each over %d tasks", j.sideLabel(s.side), s.factor),
		Action: doctor.Action{Salt: s.factor, Side: s.side},
	}
	if plain, ok := j.plain(s); ok {
		fix.SQL = plain.sql(j)
		fix.PySpark = plain.pySpark(j)
	} else if j.source == nil {
		return
	}
	if at := slices.IndexFunc(f.Fixes, func(old *doctor.Fix) bool { return old.Action.Salt > 0 }); at >= 0 {
		f.Fixes[at] = fix
	} else {
		f.Fixes = append(f.Fixes, fix)
	}
}

func (j *examined) offerDropping(f *doctor.Finding, side int, groups []group) {
	keys := j.plainKeys(side)
	if keys == nil || !j.tally.canSpell(groups) {
		return
	}
	keep := "(" + j.tally.test(keys, groups) + ") IS NOT TRUE"
	f.Fixes = append(f.Fixes, &doctor.Fix{
		Title: fmt.Sprintf("If %s stands for no value, leave its rows out of %s",
			j.equation(side, groups[0]), j.sideLabel(side)),
		SQL: "-- Join this in place of the " + sideName(side) + " side.\nSELECT * FROM " + j.tableOf(side) +
			" WHERE " + keep,
		PySpark:     fmt.Sprintf("%[1]s = %[1]s.where(%s)", sideName(side), python(keep)),
		ChangesRows: true,
	})
}

func (j *examined) explainExplosion() {
	data := j.report.Data
	f := j.finding(doctor.RowExplosion)
	if len(data.Multipliers) == 0 {
		return
	}
	if f == nil {
		// A run has counted the rows itself.
		larger := max(data.Sides[0].Rows, data.Sides[1].Rows)
		if j.query.Profile.State == profile.Succeeded || data.Rows < minFindingRows || data.Rows/explosionFactor < larger {
			return
		}
		amount := countRows(data.Rows)
		if len(j.condition) > 0 {
			amount = "up to " + amount
		}
		summary := fmt.Sprintf("The join gives %s from sides of %s and %s, because keys repeat on both.",
			amount, profile.FormatCount(data.Sides[0].Rows), profile.FormatCount(data.Sides[1].Rows))
		f = j.addFinding(doctor.RowExplosion, 0, summary)
		j.offerDeduplicating(f)
	}
	for _, key := range data.Multipliers[:min(len(data.Multipliers), maxEvidenceKeys)] {
		pairs := profile.FormatCount(times(key.Rows[0], key.Rows[1]))
		f.Evidence = append(f.Evidence, fmt.Sprintf("%s = %s has %s in %s and %s in %s, which make %s pairs.",
			j.keyLabel(0), key.Value, countRows(key.Rows[0]), j.sideLabel(0),
			profile.FormatCount(key.Rows[1]), j.sideLabel(1), pairs))
	}
}

func (j *examined) offerDeduplicating(f *doctor.Finding) {
	side := 1
	if j.tally.sides[0].rows < j.tally.sides[1].rows {
		side = 0
	}
	keys := strings.Join(j.plainKeys(side), ", ")
	if keys == "" {
		return
	}
	number := fmt.Sprintf("row_number() OVER (PARTITION BY %[1]s ORDER BY %[1]s)", keys)
	f.Fixes = append(f.Fixes, &doctor.Fix{
		Title: fmt.Sprintf("Keep one row of %s for each key, or add the key column that is missing", j.sideLabel(side)),
		SQL: "-- Join this in place of the " + sideName(side) + " side. Its ORDER BY chooses the row that stays.\n" +
			"SELECT * EXCEPT (_row) FROM (SELECT *, " + number + " AS _row FROM " + j.tableOf(side) + ") WHERE _row = 1",
		PySpark: fmt.Sprintf(`%[1]s = %[1]s.selectExpr("*", %s).where("_row = 1").drop("_row")`,
			sideName(side), python(number+" AS _row")),
		ChangesRows: true,
	})
}

func (j *examined) sideLabel(side int) string {
	if tables := j.report.Sides[side].Tables; len(tables) == 1 && !slices.Equal(tables, j.report.Sides[1-side].Tables) {
		return tables[0]
	}
	return "the " + sideName(side) + " side"
}

func (j *examined) keyLabel(side int) string {
	if keys := j.plainKeys(side); keys != nil {
		return tuple(keys)
	}
	return "the key"
}

func (j *examined) equation(side int, g group) string {
	return j.keyLabel(side) + " = " + show(j.tally.types, g.values)
}

func countRows(n int64) string {
	if n == 1 {
		return "1 row"
	}
	return profile.FormatCount(n) + " rows"
}
