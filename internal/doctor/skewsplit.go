package doctor

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/run/profile"
)

// canSplit reports whether a side's partition may be cut into pieces that each meet all of the other side's.
func (j *subject) canSplit(side int) bool { return j.canCopy(1-side) && !j.is("ExistenceJoin") }

// whyNotSplit says what kept adaptive execution from splitting the hot partition.
// The settings would let it, or are nil if none would.
func (j *subject) whyNotSplit(b *imbalance) (reasons []string, values map[string]string) {
	q := j.q
	values = map[string]string{}
	because := func(format string, args ...any) {
		reasons = append(reasons, "Adaptive execution did not split it: "+fmt.Sprintf(format, args...)+".")
	}
	if obstacle := j.splitObstacle(b.side); obstacle != "" {
		because("%s", obstacle)
		return reasons, nil
	}
	if !q.query.Adaptive {
		because("it is off")
		values[adaptiveKey] = "true"
	}
	if q.text(skewJoinKey) == "false" {
		because("%s is false", skewJoinKey)
		values[skewJoinKey] = "true"
	}
	bytes := j.hotBytes(b)
	threshold := q.bytes(skewThresholdKey, defaultSkewBytes)
	if bytes > 0 && bytes <= threshold && (!q.isAuto() || q.text(skewThresholdKey) != "") {
		because("its %s are under the threshold of %s", size(bytes), size(threshold))
		values[skewThresholdKey] = roundSize(bytes / 8)
	}
	if bytes > 0 && q.bytes(advisoryKey, defaultAdvisoryBytes) > bytes/4 && (!q.isAuto() || q.text(advisoryKey) != "") {
		values[advisoryKey] = roundSize(bytes / 16) // The pieces aim at this size.
	}
	factor, err := strconv.ParseFloat(q.text(skewFactorKey), 64)
	if err == nil && factor >= ratio(b.hot.Rows, b.typical.Rows) {
		because("it is less than %g times the median, which %s asks for", factor, skewFactorKey)
		values[skewFactorKey] = strconv.Itoa(defaultSkewFactor)
	}
	if j.partitioningIsUsed() && q.text(forceSkewKey) != "true" {
		because("an operator above needs the rows grouped by key, so a split would take another shuffle")
		values[forceSkewKey] = "true"
		if q.isBefore("3.3") {
			return reasons, nil
		}
	}
	if len(reasons) == 0 {
		because("a partition is cut only between the outputs of map tasks, and by compressed size, " +
			"so the rows may come from one task or be very alike")
		return reasons, nil
	}
	return reasons, values
}

// splitObstacle returns what no setting can change.
func (j *subject) splitObstacle(side int) string {
	q := j.q
	switch {
	case q.isBefore("3.0"), q.isBefore("3.2") && j.plan.Strategy == "ShuffledHashJoin":
		return fmt.Sprintf("Spark %s cannot split this kind of join", q.app.Version)
	case j.shuffle(0) == nil || j.shuffle(1) == nil:
		return "both sides must come straight from a shuffle, and one is bucketed or already partitioned"
	case isRequested(j.shuffle(0)) || isRequested(j.shuffle(1)):
		return "the query repartitions a side itself, and such a shuffle is left as it is"
	case q.isAuto() && j.is("LeftOuter", "RightOuter", "FullOuter"):
	case !j.canSplit(0) && !j.canSplit(1):
		return fmt.Sprintf("neither side of a %s join can be split", j.plan.Type)
	case side >= 0 && !j.canSplit(side):
		return fmt.Sprintf("only the %s side of a %s join can be split, and the hot key is on the %s",
			sideNames[1-side], j.plan.Type, sideNames[side])
	}
	if j.plan.SkewSplit {
		return "it split other partitions, but cuts only between the outputs of map tasks, " +
			"and one of those has most of these rows"
	}
	return ""
}

// hotBytes returns the stored size of the hot side's partition, which is what Spark's threshold is compared with.
func (j *subject) hotBytes(b *imbalance) int64 {
	if b.inferred {
		return int64(ratio(j.stage.Sum().Bytes, j.stage.Sum().Rows) * float64(b.hot.Rows))
	}
	return int64(float64(b.hot.Bytes) * min(ratio(cmp.Or(b.sideRows, b.hot.Rows), b.hot.Rows), 1))
}

// partitioningIsUsed reports whether an operator above, in the same stage, relies on the join's partitions.
func (j *subject) partitioningIsUsed() bool {
	aggregates := 0
	for n := j.q.parents[j.Node]; n != nil && !isExchange(n); n = j.q.parents[n] {
		if n.Role == profile.Aggregating { // The first is the partial one, which needs nothing.
			aggregates++
		}
		isFinal := n.Role == profile.Aggregating &&
			(aggregates > 1 || j.q.isDovetail() && !strings.Contains(n.Arguments, "partial_"))
		isPartitionedJoin := n.Join != nil && !strings.HasPrefix(n.Join.Strategy, "Broadcast")
		if isFinal || isPartitionedJoin || strings.HasSuffix(n.Name, "Window") {
			return true
		}
	}
	return false
}
