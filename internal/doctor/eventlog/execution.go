package eventlog

import (
	"maps"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/secret"
	"github.com/dovetail/dovetail/internal/run/profile"
)

// The most text that is kept of each kind.
const (
	maxDescriptionLength = 200
	maxSQLLength         = 64 << 10
	maxFailureLength     = 2 << 10
)

// An execution is a query that has not ended.
type execution struct {
	profile          *profile.Profile
	initial, plan    *operator
	hinted           []hintedJoin
	driver           map[int64]int64 // the metrics that the driver sets, by accumulator
	stages           map[int]*stage
	jobIDs, stageIDs []int
	jobFailure       string
	bytes, planBytes int
}

func newExecution(e *executionStart) *execution {
	p := &profile.Profile{ID: e.ID, Start: timeOf(e.Time), State: profile.Unfinished}
	text := shown(e.Description, maxSQLLength)
	p.Description = clip(strings.Join(strings.Fields(text), " "), maxDescriptionLength)
	if isSQL(text) && len(e.Description) <= maxSQLLength {
		p.SQL = text
	}
	p.Hints = slices.Concat(hintsInSQL(text), hintsInRequest(e.Details))
	x := &execution{profile: p, hinted: hintedJoins(e.PlanText), driver: map[int64]int64{}, stages: map[int]*stage{}}
	if e.Plan == nil {
		e.Plan = &planInfo{Name: "UnknownPlan"}
	}
	x.setPlan(e.Plan)
	x.initial = x.plan
	return x
}

func (x *execution) setPlan(info *planInfo) {
	x.planBytes = 0
	x.plan = compact(info, 0, &x.planBytes)
}

func (x *execution) addSettings(settings, ofApplication map[string]string) {
	for key, value := range profile.Allowed(settings) {
		if value == ofApplication[key] {
			continue
		}
		if x.profile.Settings == nil {
			x.profile.Settings = map[string]string{}
		}
		x.profile.Settings[key] = value
	}
}

func (x *execution) stage(id int) *stage {
	if x.stages[id] == nil {
		x.stages[id] = &stage{Stage: profile.Stage{ID: id}}
	}
	return x.stages[id]
}

func (x *execution) end(e *executionEvent) {
	p := x.profile
	p.State = profile.Succeeded
	p.Failure = x.jobFailure
	if e.Error != nil {
		p.Failure = shown(*e.Error, maxFailureLength)
	}
	if p.Failure != "" {
		p.State = profile.Failed
	}
	if !p.Start.IsZero() {
		p.Elapsed = between(p.Start.UnixMilli(), e.Time)
	}
}

// complete fills in the profile. Now is the time of the last event.
func (x *execution) complete(now int64) {
	p := x.profile
	if p.State == profile.Unfinished && !p.Start.IsZero() {
		p.Elapsed = between(p.Start.UnixMilli(), now)
		p.Failure = x.jobFailure
	}
	stages := make([]*stage, 0, len(x.stages))
	for _, id := range slices.Sorted(maps.Keys(x.stages)) {
		stages = append(stages, x.stages[id])
		p.Stages = append(p.Stages, x.stages[id].close(now))
	}
	final := describePlan(x.plan)
	final.measure(stages, x.driver)
	p.Plan = final.root
	p.Adaptive = final.adaptive
	p.Initial = describePlan(x.initial).root
	attachHints(p.Plan, x.hinted)
	p.Changes = changes(p.Initial, p.Plan)
}

// shown returns the start of a log's text, without secrets, in memory of its own.
func shown(text string, limit int) string {
	const margin = 1 << 10 // A secret across the limit is recognized by its end.
	return strings.Clone(clip(secret.MaskProse(clip(text, limit+margin)), limit))
}

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "..."
}

func isSQL(text string) bool {
	for word := range strings.FieldsSeq(strings.TrimLeft(text, "( \t\r\n")) {
		if strings.HasPrefix(text, word+" at ") { // Spark's own descriptions read "select at File.scala:12".
			return false
		}
		keywords := []string{"select", "with", "insert", "create", "merge", "from", "cache"}
		return slices.Contains(keywords, strings.ToLower(word))
	}
	return false
}
