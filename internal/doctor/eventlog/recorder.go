package eventlog

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/run/profile"
)

const (
	// maxRunningBytes bounds the queries that have not ended. Spark drops events under load, so some never do.
	maxRunningBytes = 64 << 20
	maxDamageNotes  = 3
	maxNameLength   = 200
)

// A recorder builds one application from its events.
type recorder struct {
	app    *profile.Application
	keeper *keeper

	running      map[int]*execution
	jobs, stages map[int]*execution // of running queries
	runningBytes int
	cores        map[string]int // by executor
	coresNow     int

	events  int
	last    location
	latest  int64 // the last time seen, in milliseconds
	ended   bool
	damage  []string
	unnoted int // damage beyond the notes
	cut     bool
	task    taskEnd // reused, since most lines are tasks
}

func newRecorder(source string, keeper *keeper) *recorder {
	return &recorder{
		app:     &profile.Application{Engine: profile.Spark, Source: source},
		keeper:  keeper,
		running: map[int]*execution{},
		jobs:    map[int]*execution{},
		stages:  map[int]*execution{},
		cores:   map[string]int{},
	}
}

// record reports whether the line is a whole event.
func (r *recorder) record(line []byte, at location) bool {
	name := eventName(line)
	if name == nil || line[len(line)-1] != '}' {
		return false
	}
	if !r.dispatch(bytes.TrimPrefix(name, []byte("SparkListener")), line) {
		return false
	}
	r.events++
	r.last = at
	if r.runningBytes > maxRunningBytes {
		r.relieve()
	}
	return true
}

func (r *recorder) dispatch(name, line []byte) bool {
	switch string(name) {
	case "TaskEnd":
		return r.endTask(line)
	case "StageSubmitted", "StageCompleted":
		return len(r.stages) == 0 || handle(line, r.updateStage)
	case "JobStart":
		return len(r.running) == 0 || handle(line, r.startJob)
	case "JobEnd":
		return handle(line, r.endJob)
	case "SQLExecutionStart":
		return handle(withoutPlanText(line), r.startExecution)
	case "SQLAdaptiveExecutionUpdate", "DriverAccumUpdates":
		return handle(withoutPlanText(line), r.updateExecution)
	case "SQLExecutionEnd":
		return handle(line, r.endExecution)
	case "LogStart", "DBCEventLoggingListenerMetadata", "ApplicationStart", "EnvironmentUpdate",
		"ExecutorAdded", "ExecutorRemoved":
		return handle(line, r.describe)
	case "ApplicationEnd":
		r.ended = true
		return handle(line, r.describe)
	}
	return true
}

func handle[Event any](line []byte, with func(*Event)) bool {
	var event Event
	if !decode(line, &event) {
		return false
	}
	with(&event)
	return true
}

// describe takes whichever facts of the application an event has.
func (r *recorder) describe(e *applicationEvent) {
	r.latest = max(r.latest, e.Timestamp)
	switch {
	case e.Version != "":
		r.app.Version = shown(e.Version, maxNameLength)
	case e.Name != "" || e.ID != "":
		r.app.ID = shown(e.ID, maxNameLength)
		r.app.Name = shown(e.Name, maxNameLength)
		r.app.Start = timeOf(e.Timestamp)
	case e.Properties != nil:
		r.app.Settings = profile.Allowed(e.Properties)
	case e.Executor != "":
		r.coresNow += e.Resources.Cores - r.cores[e.Executor]
		r.app.Cores = max(r.app.Cores, r.coresNow)
		delete(r.cores, e.Executor)
		if e.Resources.Cores > 0 && len(e.Executor) < maxNameLength {
			r.cores[strings.Clone(e.Executor)] = e.Resources.Cores
		}
	}
}

func (r *recorder) startExecution(e *executionStart) {
	if earlier := r.running[e.ID]; earlier != nil {
		r.close(earlier)
	}
	x := newExecution(e)
	x.addSettings(e.Settings, r.app.Settings)
	r.running[e.ID] = x
	r.latest = max(r.latest, e.Time)
	r.app.Queries = append(r.app.Queries, x.profile)
	r.charge(x, x.planBytes*2)
}

func (r *recorder) charge(x *execution, bytes int) {
	x.bytes += bytes
	r.runningBytes += bytes
}

func (r *recorder) updateExecution(e *executionEvent) {
	x := r.running[e.ID]
	if x == nil {
		return
	}
	if e.Plan != nil {
		before := x.planBytes
		x.setPlan(e.Plan)
		r.charge(x, x.planBytes-before)
	}
	before := len(x.driver)
	for _, update := range e.Updates {
		x.driver[update[0]] = max(update[1], 0)
	}
	r.charge(x, (len(x.driver)-before)*mapEntryBytes)
}

func (r *recorder) endExecution(e *executionEvent) {
	r.latest = max(r.latest, e.Time)
	if x := r.running[e.ID]; x != nil {
		x.end(e)
		r.close(x)
	}
}

func (r *recorder) startJob(e *jobEvent) {
	id, err := strconv.Atoi(e.Properties["spark.sql.execution.id"])
	x := r.running[id]
	if err != nil || x == nil {
		return
	}
	x.addSettings(e.Properties, r.app.Settings) // Before Spark 3.3 only jobs have them.
	r.jobs[e.ID] = x
	x.jobIDs = append(x.jobIDs, e.ID)
	for _, stage := range e.Stages {
		if owner := r.stages[stage]; owner == nil || owner.stages[stage] == nil {
			r.stages[stage] = x
			x.stageIDs = append(x.stageIDs, stage)
		}
	}
	r.charge(x, (1+len(e.Stages))*mapEntryBytes)
}

func (r *recorder) endJob(e *jobEvent) {
	x := r.jobs[e.ID]
	if x == nil || x.jobFailure != "" {
		return
	}
	// Adaptive execution cancels the jobs that it no longer needs.
	message := e.Result.Exception.Message
	if !strings.HasPrefix(message, fmt.Sprintf("Job %d cancelled", e.ID)) {
		x.jobFailure = shown(message, maxFailureLength)
	}
}

func (r *recorder) updateStage(e *stageEvent) {
	if x := r.stages[e.Info.ID]; x != nil {
		s := x.stage(e.Info.ID)
		before := s.bytes
		s.update(e)
		r.charge(x, s.bytes-before)
	}
}

func (r *recorder) endTask(line []byte) bool {
	if len(r.stages) == 0 {
		return true
	}
	e := &r.task
	accumulables := r.task.Info.Accumulables
	clear(accumulables)
	*e = taskEnd{}
	e.Info.Partition = -1
	e.Info.Accumulables = accumulables[:0]
	if !decode(line, e) {
		return false
	}
	r.latest = max(r.latest, e.Info.Finished)
	if x := r.stages[e.Stage]; x != nil {
		s := x.stage(e.Stage)
		before := s.bytes
		s.addTask(e)
		r.charge(x, s.bytes-before)
	}
	return true
}

// relieve samples the tasks of finished stages and, if that frees too little, stops following the oldest queries.
func (r *recorder) relieve() {
	for _, x := range r.running {
		for _, s := range x.stages {
			before := s.bytes
			s.thin(coarseSample)
			r.charge(x, s.bytes-before)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(r.running)) {
		if r.runningBytes > maxRunningBytes*3/4 {
			r.noteDamage(fmt.Sprintf("query %d was not followed beyond %s, to bound memory", id, r.last))
			r.close(r.running[id])
		}
	}
}

// close completes the profile of a query, and ignores its further events.
func (r *recorder) close(x *execution) {
	delete(r.running, x.profile.ID)
	for _, id := range x.jobIDs {
		delete(r.jobs, id)
	}
	for _, id := range x.stageIDs {
		if r.stages[id] == x {
			delete(r.stages, id)
		}
	}
	r.runningBytes -= x.bytes
	x.complete(r.latest)
	r.keeper.keep(x.profile)
}

func (r *recorder) noteDamage(note string) {
	if len(r.damage) < maxDamageNotes {
		r.damage = append(r.damage, note)
	} else {
		r.unnoted++
	}
}

// noteCut says where a file ends early. That is always shown.
func (r *recorder) noteCut(note string) {
	r.damage = append(r.damage, note)
	r.cut = true
}

func (r *recorder) finish() *profile.Application {
	for _, id := range slices.Sorted(maps.Keys(r.running)) {
		r.close(r.running[id])
	}
	if r.unnoted > 0 {
		r.damage = append(r.damage, fmt.Sprintf("%d more faults are not listed", r.unnoted))
	}
	if !r.ended && !r.cut && r.events > 0 {
		r.noteCut(fmt.Sprintf("the log ends after %s, before the application does", r.last))
	}
	if !r.app.Start.IsZero() {
		r.app.Elapsed = between(r.app.Start.UnixMilli(), r.latest)
	}
	r.app.Damage = strings.Join(r.damage, "; ")
	return r.app
}

// timeOf returns the zero time for one that is absent, or too late to be printed.
func timeOf(milliseconds int64) time.Time {
	if t := time.UnixMilli(milliseconds).UTC(); milliseconds > 0 && t.Year() <= 9999 {
		return t
	}
	return time.Time{}
}

func between(from, to int64) time.Duration {
	return max(time.Duration(to-from)*time.Millisecond, 0)
}
