package doctor

import (
	"fmt"
	"time"
)

const (
	// muchSmaller is the difference at which a broadcast, which every executor gets, clearly moves less than a shuffle.
	muchSmaller = 8
	// lopsided is the difference at which a side over the threshold is still worth broadcasting.
	lopsided = 100
	// leastShuffleBytes is the size under which a shuffle costs nothing worth a fix.
	leastShuffleBytes = 1 << 20
)

// missedBroadcast finds a large side that was shuffled to meet a small one that could have been sent to it.
func missedBroadcast(j *subject) *Finding {
	q := j.q
	// Left alone, the auto planner has weighed a broadcast with the measured sizes.
	hasThreshold := q.text(broadcastKey) != "" || q.text(adaptiveBroadcastKey) != ""
	isFree := q.isAuto() && q.query.Adaptive && !hasThreshold && j.plan.Hints == [2]string{}
	if !j.isShuffled() || j.Node.Metrics == nil && j.stage == nil || isFree {
		return nil
	}
	for _, side := range []int{1, 0} {
		small := j.bytesOf(side)
		large := j.Sides[1-side].Bytes
		exchange := j.shuffle(1 - side)
		isPartial := j.shuffle(side) == nil && (j.stage == nil || j.stage.Missing > 0)
		if !j.canBroadcast(side) || small < 0 || isPartial {
			continue
		}
		if exchange == nil || isRequested(exchange) || large < leastShuffleBytes {
			continue
		}
		isSmall := small <= q.smallBytes() && large/muchSmaller >= small
		isLopsided := large/lopsided >= small
		if small <= q.safeBroadcastBytes() && (isSmall || isLopsided) {
			return j.missedBroadcastOf(side, small)
		}
	}
	return nil
}

func (j *subject) missedBroadcastOf(side int, small int64) *Finding {
	q := j.q
	s := j.sketch()
	f := &Finding{
		Cause: MissedBroadcast,
		Summary: sentence("%s was shuffled to meet %s, which is only %s and could be broadcast.",
			j.title(1-side), j.title(side), size(small)),
		Cost: j.shuffleCost(1 - side),
		Evidence: []string{
			sentence("%s has %s; %s of the %s were shuffled.",
				j.title(side), j.amount(side), j.amount(1-side), sideNames[1-side]),
		},
		Fixes: []*Fix{s.hintFix("Broadcast "+j.title(side), "BROADCAST", side)},
	}
	limit := q.bytes(broadcastKey, defaultBroadcastBytes)
	key := broadcastKey
	values := map[string]string{}
	if q.query.Adaptive && q.text(adaptiveBroadcastKey) != "" {
		key = adaptiveBroadcastKey
		limit = q.bytes(adaptiveBroadcastKey, limit)
	}
	scan := q.plainScan(j.Node.Inputs[side])
	switch hint := j.plan.Hints[0] + j.plan.Hints[1]; {
	case hint != "" && hint != "BROADCAST":
		f.addEvidence("A hint asks for a shuffled join, and a BROADCAST hint comes before it.")
		return f
	case limit < 0:
		f.addEvidence("Automatic broadcasts are off: %s is -1.", key)
		values[key] = roundSize(max(q.smallBytes(), small))
	case small > limit:
		f.addEvidence("It is over the broadcast threshold of %s, but %.0f times smaller than the other side.",
			size(limit), ratio(j.Sides[1-side].Bytes, small))
		values[key] = roundSize(small + small/4)
	case q.query.Adaptive && j.shuffle(side) == nil:
		f.addEvidence("It is under the broadcast threshold of %s, but no exchange measured it before the join.", size(limit))
	case q.query.Adaptive:
		f.addEvidence("It is under the broadcast threshold of %s. "+
			"Adaptive execution keeps a shuffled join if a hint asks for one, "+
			"if most of the small side's partitions are empty, or if the change would need another shuffle.",
			size(limit))
	default:
		f.addEvidence(
			"It is under the broadcast threshold of %s, but was estimated to be larger, and adaptive execution is off.",
			size(limit))
	}
	if estimate := j.Node.Inputs[side].Estimate; estimate != nil && int64(estimate.Bytes) > 2*small {
		f.addEvidence("The planner expected %s.", size(int64(estimate.Bytes)))
	} else if scan != nil && scan.Metrics != nil && scan.Metrics.Bytes > max(limit, 2*small) && !q.isDovetail() {
		f.addEvidence("Without statistics the estimate is the size of its files, %s, whatever the filters leave.",
			size(scan.Metrics.Bytes))
	}
	title := "Set the broadcast threshold"
	if !q.query.Adaptive && !q.isBefore("3.0") && (len(values) == 0 || scan == nil || j.isFiltered(side)) {
		title = "Let adaptive execution choose by the measured size"
		values[adaptiveKey] = "true"
	}
	if len(values) > 0 {
		f.Fixes = append(f.Fixes, settingsFix(title, values))
	}
	if table, _ := tableCode(scan); table != "" && !isPath(scan.Table) && small <= limit && !j.isFiltered(side) {
		sql := fmt.Sprintf("ANALYZE TABLE %s COMPUTE STATISTICS", table)
		f.Fixes = append(f.Fixes, &Fix{
			Title:   "Collect the table's statistics",
			SQL:     sql + ";",
			PySpark: fmt.Sprintf("spark.sql(%q)", sql),
			Action:  Action{Analyze: true, Side: side},
		})
	}
	return f
}

// shuffleCost is about what writing, reading and sorting a side's shuffle took: half of the stages at its two ends.
func (j *subject) shuffleCost(side int) time.Duration {
	part := ratio(j.Sides[side].Rows, j.Sides[0].Rows+j.Sides[1].Rows)
	return (wall(j.q.writer(j.shuffle(side))) + share(wall(j.stage), part)) / 2
}
