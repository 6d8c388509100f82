package doctor

import (
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/run/profile"
)

const (
	// hugeBroadcastBytes strains a driver and every executor, whatever it saves. Spark refuses eight times as much.
	hugeBroadcastBytes = 1 << 30
	// A few rows are sized by their number, since a hash table reports its whole first page, of up to 64 MiB.
	usualRowBytes    = 128
	largestPageBytes = 64 << 20
)

// oversizedBroadcast finds a broadcast that failed the query, or that is large and saves little.
func oversizedBroadcast(j *subject) *Finding {
	side := j.built()
	q := j.q
	if !j.isBroadcast() || side < 0 {
		return nil
	}
	f := &Finding{Cause: OversizedBroadcast, Evidence: []string{sentence("%s has %s.", j.title(side), j.amount(side))}}
	bytes := j.Sides[side].Bytes
	rows := j.Sides[side].Rows
	other := j.Sides[1-side].Rows
	if rows >= 0 && rows < leastHotRows && !q.isDovetail() {
		bytes = max(bytes-largestPageBytes, min(bytes, rows*usualRowBytes))
	}
	isChosen := q.isAuto() && j.plan.Hints[side] != "BROADCAST" && q.text(broadcastKey) == ""
	switch {
	case j == q.failedBroadcast():
		f.Summary = sentence("the query failed while it broadcast %s.", j.title(side))
		f.Cost = q.Profile.Elapsed
		failure, _, _ := strings.Cut(q.Profile.Failure, "\n")
		f.Evidence = append(f.Evidence, "The failure: "+failure)
	case isChosen || bytes <= q.safeBroadcastBytes():
		return nil
	case bytes > hugeBroadcastBytes && !q.isDovetail():
		f.Summary = sentence("%s is %s, and the driver and every executor must hold all of it.", j.title(side), size(bytes))
	case len(j.plan.Keys[0]) > 0 && other >= 0 && rows >= other/2 && q.Profile.State == profile.Succeeded:
		f.Summary = sentence("%s is broadcast though it is %s, and not much smaller than the other side.",
			j.title(side), size(bytes))
		f.Evidence = append(f.Evidence, sentence("%s has %s.", j.title(1-side), j.amount(1-side)))
	default:
		return nil
	}
	if exchange := j.moved[side]; f.Cost == 0 && exchange != nil && exchange.Metrics != nil {
		f.Cost = exchange.Metrics.Time + wall(q.writer(exchange))/2
	}
	if limit := q.bytes(broadcastKey, defaultBroadcastBytes); limit >= 0 {
		f.addEvidence("The broadcast threshold is %s. A side beyond it is broadcast because of a hint or a low estimate.",
			size(limit))
	}
	f.Evidence = append(f.Evidence, j.slowestTask()...)
	f.Fixes = j.broadcastFixes(side)
	return f
}

// failedBroadcast returns the join whose broadcast failed the query, or nil.
// Of those not built, that is the one with most rows.
func (q *queryCase) failedBroadcast() (failed *subject) {
	has := func(sign string) bool { return strings.Contains(q.Profile.Failure, sign) }
	signs := []string{
		"Cannot broadcast the table", "Not enough memory to build and broadcast", "Could not execute broadcast in",
	}
	// The driver collects for other reasons too, so these count only while a broadcast's own stage runs.
	isVague := has("spark.driver.maxResultSize") || has("OutOfMemoryError")
	if q.Profile.State != profile.Failed || !slices.ContainsFunc(signs, has) && !isVague {
		return nil
	}
	for _, j := range q.joins {
		side := j.built()
		if !j.isBroadcast() || side < 0 || j.moved[side] == nil || j.stage != nil {
			continue
		}
		exchange := q.original(j.moved[side])
		isBuilt := exchange.Metrics != nil && exchange.Metrics.Time > 0
		if isBuilt || !slices.ContainsFunc(signs, has) && q.writer(exchange) == nil {
			continue
		}
		if failed == nil || j.Sides[side].Rows > failed.Sides[failed.built()].Rows {
			failed = j
		}
	}
	return failed
}

func (j *subject) broadcastFixes(side int) (fixes []*Fix) {
	q := j.q
	s := j.sketch()
	if len(j.plan.Keys[0]) == 0 {
		return []*Fix{j.addedKey(s)}
	}
	isNullAware := strings.HasSuffix(j.Node.Arguments, "BuildRight, true") ||
		strings.Contains(j.Node.Arguments, "isNullAwareAntiJoin=true")
	if j.is("LeftAnti") && isNullAware {
		const title = "NOT IN always broadcasts its subquery: " +
			"write NOT EXISTS or an anti join; the rows differ if a key is NULL"
		fix := s.fix(title, variant{})
		fix.ChangesRows = true
		return []*Fix{fix}
	}
	other := 1 - side
	if bytes := j.bytesOf(other); j.canBroadcast(other) && bytes >= 0 && bytes <= q.smallBytes() {
		fixes = append(fixes, s.hintFix("Move the hint to "+j.title(other), "BROADCAST", other))
	}
	fixes = append(fixes, s.hintFix("Remove any BROADCAST hint, and ask for a merge join", "MERGE", side))
	if limit := q.bytes(broadcastKey, defaultBroadcastBytes); limit >= 0 && j.plan.Hints[side] != "BROADCAST" {
		value := "-1"
		if limit > defaultBroadcastBytes {
			value = "10m"
		}
		const title = "If there is no hint, the estimate was too low or the threshold too high"
		fixes = append(fixes, settingsFix(title, map[string]string{broadcastKey: value}))
	}
	return fixes
}
