package doctor

import "github.com/dovetail/dovetail/internal/run/profile"

// skewHandled tells of a hot key that adaptive execution has dealt with. It costs nothing, and needs no fix.
func skewHandled(j *subject) *Finding {
	if !j.plan.SkewSplit || j.has(Skew) {
		return nil
	}
	f := &Finding{
		Cause: SkewHandled, Summary: "Adaptive execution split the join's skewed partitions among several tasks.",
	}
	for side, exchange := range j.moved {
		read := j.q.parents[exchange]
		if read != nil && read.Metrics != nil && read.Metrics.Events[profile.SkewedPartitions] > 0 {
			events := read.Metrics.Events
			f.addEvidence("Skewed partitions of %s: %d, split into %d pieces.",
				j.title(side), events[profile.SkewedPartitions], events[profile.SkewPieces])
		}
	}
	if j.stage != nil && j.stage.Missing == 0 {
		if tasks := j.loads(); len(tasks) > 0 {
			f.addEvidence("The largest of %s tasks then read %s rows, and the median task %s.",
				count(int64(j.stage.Count())), count(tasks[len(tasks)-1].Rows), count(tasks[len(tasks)/2].Rows))
		}
	}
	f.Evidence = append(f.Evidence, j.slowestTask()...)
	return f
}
