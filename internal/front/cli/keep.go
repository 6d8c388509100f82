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

// A keeper stores a run for the doctor. The zero keeper stores nothing.
type keeper struct{ recorder *runstore.Recorder }

func newKeeper(run profile.Application) keeper {
	store, err := runstore.Default()
	if err != nil || slices.Contains([]string{"0", "false", "no", "off"}, strings.ToLower(os.Getenv(keepRunsVariable))) {
		return keeper{}
	}
	return keeper{store.Record(run)}
}

func (k keeper) observe(p *profile.Profile) {
	if k.recorder != nil {
		k.recorder.Observe(p)
	}
}

// save says nothing of a failure: a job in a container with no home should not hear of it on every run.
func (k keeper) save() {
	if k.recorder != nil {
		_ = k.recorder.Save()
	}
}

// newRun describes a run with these flags that starts now.
func (f *sqlFlags) newRun(command string) profile.Application {
	release, _, _ := strings.Cut(version(), " ")
	name := strings.Join(append([]string{"dovetail", command}, f.files...), " ")
	return runstore.NewRun(name, release, cmp.Or(f.options.Threads, runtime.GOMAXPROCS(0)))
}
