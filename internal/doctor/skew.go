package doctor

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/run/profile"
)

// leastHotRows is the excess under which a task is too small to matter, unless its bytes pass the advisory size.
const leastHotRows = 100_000

// skew finds a shuffled join of which one task has far more than its share.
func skew(j *subject) *Finding {
	if !j.isShuffled() || j.stage == nil {
		return nil
	}
	b := j.imbalance()
	if b == nil || !j.isSkewed(b) || !j.findHotSide(b) {
		return j.hugeKeyGroup()
	}
	f := &Finding{Cause: Skew, Cost: wall(j.stage), Summary: j.skewSummary(b), Evidence: j.skewEvidence(b)}
	if !b.inferred { // Spread evenly, the task would leave the stage to end with the others.
		even := j.stage.Sum().Time / time.Duration(max(j.q.app.Cores, 2))
		f.Cost = max(b.hot.Time-max(even, b.typical.Time), (b.hot.Time-b.typical.Time)/2)
	}
	reasons, values := j.whyNotSplit(b)
	f.Evidence = slices.Concat(f.Evidence, j.slowestTask(), j.keyGroupEvidence(), reasons)
	f.Fixes = j.skewFixes(b, values)
	return f
}

func (j *subject) isSkewed(b *imbalance) bool {
	q := j.q
	threshold := q.bytes(skewThresholdKey, defaultSkewBytes)
	leastHotBytes := max(min(threshold, q.bytes(advisoryKey, defaultAdvisoryBytes)), leastShuffleBytes)
	matters := b.hot.Rows-b.typical.Rows >= leastHotRows || b.hot.Bytes-b.typical.Bytes >= leastHotBytes
	switch {
	case !matters || ratio(b.hot.Rows, b.typical.Rows) <= defaultSkewFactor:
		return false
	case b.heavy >= max(q.app.Cores, fewTasks): // No key stands out, and every core has such a task.
		return false
	case q.isAuto() && b.hot.Rows <= b.total/int64(max(q.app.Cores, 2)): // The other workers are busy for as long.
		return false
	case j.plan.SkewSplit: // The pieces are larger than other partitions, but alike.
		return b.hot.Rows > 2*b.runnerUp && b.hot.Bytes > threshold
	}
	return true
}

func (j *subject) skewSummary(b *imbalance) string {
	where := "a hot key"
	if b.side >= 0 {
		where += " on " + j.title(b.side)
	}
	return fmt.Sprintf("One task has %.0f%% of the join's rows, %.0f times the usual: %s.",
		100*min(ratio(b.hot.Rows, b.total), 1), ratio(b.hot.Rows, b.typical.Rows), where)
}

func (j *subject) skewEvidence(b *imbalance) []string {
	largest := fmt.Sprintf("The largest of %s tasks read %s rows (%s)",
		count(int64(b.tasks)), count(b.hot.Rows), size(b.hot.Bytes))
	if b.inferred {
		largest = fmt.Sprintf("Of %s tasks, %s did not finish, and one of those has at least %s rows",
			count(int64(b.tasks)), count(int64(j.stage.Missing)), count(b.hot.Rows))
	}
	evidence := []string{fmt.Sprintf("%s; %s %s.", largest, b.typicalIs, count(b.typical.Rows))}
	if b.sideRows > 0 && !b.inferred {
		evidence = append(evidence, fmt.Sprintf("The largest partition of %s has %s of its %s rows.",
			j.title(b.side), count(b.sideRows), count(j.Sides[b.side].Rows)))
	}
	if b.hot.Spilled > 0 {
		evidence = append(evidence, fmt.Sprintf("That task spilled %s.", size(b.hot.Spilled)))
	}
	for _, note := range j.Node.Notes {
		if strings.HasPrefix(note, "hot key: ") {
			evidence = append(evidence, sentence("%s.", strings.TrimPrefix(note, "hot key: ")))
		}
	}
	return evidence
}

// keyGroupEvidence explains a lack of memory without spill: a sort spills, but a merge join keeps a key's rows
// on the heap.
func (j *subject) keyGroupEvidence() []string {
	s := j.stage
	if j.q.isDovetail() || j.plan.Strategy != "SortMergeJoin" || s.Sum().Spilled+s.LargestFailure.Spilled > 0 {
		return nil
	}
	isStalled := func(t profile.Task) bool { return t.GC > t.Time/3 && t.GC.Seconds() >= 10 }
	if s.OutOfMemory == 0 && !slices.ContainsFunc(s.Tasks, isStalled) {
		return nil
	}
	return []string{
		"Memory ran short and nothing spilled. That points to one huge key group, which a merge join holds on the heap.",
	}
}

// hugeKeyGroup reports skew on the evidence of memory alone, where the task that would show it never finished.
func (j *subject) hugeKeyGroup() *Finding {
	s := j.stage
	if s.OutOfMemory == 0 || s.Missing == 0 || j.keyGroupEvidence() == nil {
		return nil
	}
	if j.sharesStageWithJoin(0) || j.sharesStageWithJoin(1) {
		return nil
	}
	b := &imbalance{side: 1, tasks: s.Count() + s.Missing} // The side that is buffered.
	if j.is("RightOuter") {
		b.side = 0
	}
	return &Finding{
		Cause:    Skew,
		Cost:     wall(s),
		Summary:  sentence("a task ran out of memory without spilling, which points to a hot key on %s.", j.title(b.side)),
		Evidence: append(j.slowestTask(), j.keyGroupEvidence()...),
		Fixes:    j.skewFixes(b, nil),
	}
}
