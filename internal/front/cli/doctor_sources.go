package cli

import (
	"context"
	"os"
	"runtime/debug"
	"strings"

	"github.com/dovetail/dovetail/internal/doctor"
	"github.com/dovetail/dovetail/internal/doctor/eventlog"
	"github.com/dovetail/dovetail/internal/doctor/printer"
	"github.com/dovetail/dovetail/internal/doctor/runstore"
	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/run/profile"
)

// logReadingBytes is the memory that the collector aims to stay under while logs are read.
const logReadingBytes = 208 << 20

// diagnoseSources returns a report for each application in the sources, which are event logs,
// files of stored runs, and stored runs named @N or @ID.
func diagnoseSources(
	ctx context.Context, session *engine.Session, sources ...string,
) (reports []*doctor.Report, err error) {
	var applications []*profile.Application
	var logs []string
	for _, source := range sources {
		run, err := storedRun(source)
		switch {
		case err != nil:
			return nil, err
		case run != nil:
			applications = append(applications, run)
		default:
			logs = append(logs, source)
		}
	}
	if logs != nil {
		// Very long lines leave much garbage, which would otherwise wait until the heap had doubled.
		previous := debug.SetMemoryLimit(-1) // A negative limit only reads it.
		debug.SetMemoryLimit(min(previous, logReadingBytes))
		read, err := eventlog.Read(ctx, session.Store(ctx), logs...)
		debug.SetMemoryLimit(previous)
		if err != nil {
			return nil, err
		}
		applications = append(applications, read...)
	}
	for _, application := range applications {
		reports = append(reports, doctor.Diagnose(application))
	}
	return reports, nil
}

// storedRun returns nil for a source that is not one of our runs.
func storedRun(source string) (*profile.Application, error) {
	if name, ok := strings.CutPrefix(source, "@"); ok {
		store, err := runstore.Default()
		if err != nil {
			return nil, err
		}
		return store.Find(name)
	}
	if runstore.IsRun(source) {
		return runstore.Read(source)
	}
	return nil, nil
}

func listRuns() error {
	store, err := runstore.Default()
	if err != nil {
		return err
	}
	entries, err := store.List()
	if err != nil {
		return err
	}
	runs := make([]*profile.Application, len(entries))
	for i, entry := range entries {
		if runs[i], err = runstore.Read(entry.Path); err != nil {
			runs[i] = &profile.Application{ID: entry.ID, Elapsed: -1, Damage: err.Error()}
		}
	}
	return printer.Runs(os.Stdout, runs)
}
