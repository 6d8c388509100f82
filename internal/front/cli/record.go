package cli

import (
	"cmp"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/doctor/runstore"
	"github.com/dovetail/dovetail/internal/run/profile"
)

const keepRunsVariable = "DOVETAIL_KEEP_RUNS"

// A runRecorder stores a run for the doctor. The zero value stores nothing.
type runRecorder struct{ recorder *runstore.Recorder }

func newRecorder(run profile.Application) runRecorder {
	store, err := runstore.Default()
	isOff := slices.Contains([]string{"0", "false", "no", "off"}, strings.ToLower(os.Getenv(keepRunsVariable)))
	if err != nil || isOff {
		return runRecorder{}
	}
	return runRecorder{store.Record(run)}
}

func (r runRecorder) observe(p *profile.Profile) {
	if r.recorder != nil {
		r.recorder.Observe(p)
	}
}

// save says nothing of a failure: a job in a container with no home should not hear of it on every run.
func (r runRecorder) save() {
	if r.recorder != nil {
		_ = r.recorder.Save()
	}
}

// newRun describes a run with these flags that starts now.
func (f *sqlFlags) newRun(command string) profile.Application {
	release, _, _ := strings.Cut(version(), " ")
	name := strings.Join(append([]string{"dovetail", command}, f.files...), " ")
	return runstore.NewRun(name, release, cmp.Or(f.options.Threads, runtime.GOMAXPROCS(0)))
}
