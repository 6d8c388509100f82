// Package eventlog reads Spark's event logs into profiles.
//
// A log is streamed once. A query's plan, tasks and metrics are gathered while it runs and become a
// profile when it ends, so memory follows from what is kept (see keeper) and not from the log's size.
package eventlog

import (
	"context"
	"errors"
	"fmt"

	"github.com/dovetail/dovetail/internal/run/profile"
	"github.com/dovetail/dovetail/internal/storage"
)

// The kinds of refusal.
var (
	ErrNoLog = errors.New("not a Spark event log")
	ErrLimit = errors.New("past a limit")

	errUnreadable = errors.New("is compressed, and not even its start can be unpacked")
)

// Read returns the applications at the paths. A path is a log's file or folder, a zip, or a folder of those.
// A cut or damaged log is no error: its application says so in Damage.
func Read(ctx context.Context, store storage.Store, paths ...string) ([]*profile.Application, error) {
	r := reader{keeper: keeper{limit: maxKeptBytes}}
	for _, path := range paths {
		root, err := stored(store, path)
		if err != nil {
			return nil, err
		}
		before := len(r.applications)
		if err := r.visit(ctx, root, 0); err != nil {
			return nil, err
		}
		if len(r.applications) == before {
			return nil, fmt.Errorf("%s is %w, and holds none", path, ErrNoLog)
		}
	}
	return r.applications, nil
}

// A reader is one call of Read.
type reader struct {
	applications []*profile.Application
	keeper       keeper
	lines        lines
	visited      int
}

// readLog reads one application from its parts. Among others, a log that is past a limit gives what
// came before, and a file that is no log is passed over.
func (r *reader) readLog(ctx context.Context, source string, parts []entry, amongOthers bool) error {
	rec := newRecorder(source, &r.keeper)
	if gap := missingPart(parts); gap != "" {
		rec.noteDamage(gap)
	}
	for _, part := range parts {
		err := r.readPart(ctx, part, rec)
		switch {
		case err == nil:
		case len(parts) > 1 && (errors.Is(err, ErrNoLog) || errors.Is(err, errUnreadable)),
			amongOthers && (errors.Is(err, ErrLimit) || errors.Is(err, errUnreadable)):
			rec.noteDamage(err.Error())
		case errors.Is(err, ErrNoLog) && amongOthers:
			return nil
		default:
			return err
		}
	}
	app := rec.finish()
	if rec.events > 0 || app.Damage != "" && len(parts) == 1 {
		r.applications = append(r.applications, app)
	}
	return nil
}
