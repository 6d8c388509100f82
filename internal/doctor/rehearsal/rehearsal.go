// Package rehearsal runs a script without changing a table or a path, so that the doctor can watch its queries.
//
// The statements run as they would, and see each other's writes. But their session has a sandbox: an overlay in
// place of the stores, and a shadow in place of the warehouse. Both write to a folder in the engine's scratch
// folder, which goes when the session is closed.
//
// That folder may be small, so rows that no later statement can read are computed and encoded, but not kept.
// In a dry run they are not even computed.
package rehearsal

import (
	"context"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/storage/overlay"
)

// A Rehearsal is one run of a script. It is for one goroutine.
type Rehearsal struct {
	// Session is the caller's to configure, and to close.
	Session *engine.Session
	// DryRun has each query planned and not run, unless a statement writes its rows and a later one may read them.
	DryRun bool

	readers *readers
}

// New starts a rehearsal on an engine.
func New(e *engine.Engine) (*Rehearsal, error) {
	files, err := overlay.New(e.FileSystem(), e.ScratchDir())
	if err != nil {
		return nil, err
	}
	r := &Rehearsal{readers: &readers{}}
	r.Session, err = e.NewSandboxedSession(&sandbox{overlay: files, readers: r.readers})
	if err != nil {
		return nil, err
	}
	return r, nil
}

// Prepare is Session.Prepare for the next statement of the script. Rest is the text of all that follow it.
// Until the next call, a write keeps its rows only if those may read them.
func (r *Rehearsal) Prepare(ctx context.Context, statement sqlerr.Span, rest string) (*engine.Query, error) {
	r.readers.setRest(rest)
	parsed, err := r.Session.Parse(statement.Text[statement.Start:statement.End], nil)
	if err != nil {
		return r.Session.Prepare(ctx, statement, engine.Params{}) // Its error has the place in the script.
	}
	r.noteTemporaryView(parsed)
	if r.DryRun && r.canSkipQuery(ctx, parsed) {
		return r.Session.Plan(ctx, statement)
	}
	return r.Session.Prepare(ctx, statement, engine.Params{})
}

// noteTemporaryView remembers the text of a statement that defines one, with its variables put in.
func (r *Rehearsal) noteTemporaryView(parsed syntax.Statement) {
	switch s := parsed.(type) {
	case *syntax.CreateView:
		if !s.Stored {
			r.readers.addView(s.Where().Text)
		}
	case *syntax.Cache:
		if s.Query != nil {
			r.readers.addView(s.Where().Text)
		}
	}
}

// canSkipQuery reports whether a statement has a query whose rows no later statement needs.
func (r *Rehearsal) canSkipQuery(ctx context.Context, parsed syntax.Statement) bool {
	if syntax.QueryOf(parsed) == nil {
		return false
	}
	switch parsed.(type) {
	case *syntax.Query, *syntax.Explain:
		return true
	}
	return !r.readers.mayRead(r.Session.TargetOf(ctx, parsed))
}
