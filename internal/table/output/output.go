// Package output puts the files of a result in a folder, whole or not at all, and durably.
//
// The files are first written where no reader sees them: in a hidden staging folder or, in an object store, as
// unfinished uploads. A commit then makes them appear:
//
//   - A new local folder is the staging folder, renamed.
//   - A local folder that is replaced whole is swapped with it, if that changes nothing about who may use it.
//   - Any other write is made in place by package commit, and touches only the files that come and go.
//
// The first two are one step for other programs as well. The next write removes a killed one's staging folder.
package output

import (
	"context"
	"errors"
	"time"

	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/commit"
)

var errEnded = errors.New("the output was already committed or aborted")

// A Mode is what a write does about the files that its folder has.
type Mode uint8

// The modes.
const (
	Create            Mode = iota // the folder must not exist
	Fill                          // it must be empty, or not exist
	Append                        // they all stay
	ReplacePartitions             // those go that Change.Replaces picks
	Replace                       // they all go
)

// Removes reports whether files may go.
func (m Mode) Removes() bool { return m == ReplacePartitions || m == Replace }

// Options say how a result is written.
type Options struct {
	Mode   Mode
	Inputs []string      // the files that the query reads, and so must not replace
	Lease  time.Duration // see commit.Acquire
	// NoSuccessMarker leaves out _SUCCESS. One that is there stays, unless the folder is replaced.
	NoSuccessMarker bool
}

// A Change is what a commit does besides adding the result's files.
type Change struct {
	// Replaces picks the files that go under ReplacePartitions, by their key=value folders, each with a slash after it.
	Replaces func(folder string) bool
	// Verify, if not nil, fails if what the query read of the folder has changed. It is called after Replaces,
	// and no commit comes after it but this one.
	Verify func() error
}

// An Outcome tells of a write that has happened.
type Outcome struct {
	Removed int // data files
	// Leftover, if not nil, is why some of what was replaced is still there. dovetail's readers do not see it.
	Leftover error
}

// A Folder is a result in the making. Create is safe for concurrent use.
type Folder interface {
	// Create makes the file for a part.
	Create(part Part) (storage.Writer, error)
	// Commit closes any open files and makes them appear. If it fails, the folder reads as it did, unless
	// the error says otherwise.
	Commit(ctx context.Context, change Change) (Outcome, error)
	// Abort removes all that Begin and Create made. After Commit it does nothing, so it can be deferred.
	Abort()
}

// Check returns the error with which a commit to dir would be refused now, which spares the work of the query.
// It waits for a commit that is under way there.
func Check(ctx context.Context, store storage.Store, dir string, options Options) error {
	if objects, ok := storage.ObjectsAt(store, dir); ok {
		return checkObjects(ctx, store, objects, dir, options)
	}
	return checkLocal(ctx, store, dir, options)
}

// Begin starts a result that is to appear at dir. The caller must Commit or Abort it.
// The guards on what the folder holds are left to Check and Commit, since they take a listing.
func Begin(ctx context.Context, store storage.Store, dir string, options Options) (Folder, error) {
	objects, ok := storage.ObjectsAt(store, dir)
	if !ok {
		return beginLocal(ctx, store, dir, options)
	}
	t, err := inspectObjects(ctx, store, objects, dir, options)
	if err != nil {
		return nil, err
	}
	return &objectFolder{objectTarget: t, id: commit.NewID(options.Mode == Append)}, nil
}
