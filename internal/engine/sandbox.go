package engine

import (
	"context"

	"github.com/dovetail/dovetail/internal/run/schedule"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/table/output"
	"github.com/dovetail/dovetail/internal/table/warehouse"
)

// A Sandbox gives a session a store and a catalog that stand in for the real ones. The session's statements read
// what is really there and what they have written, and nobody else sees those writes. It is safe for concurrent use.
type Sandbox interface {
	// Store returns a statement's way to paths, given its real object stores.
	Store(objects storage.Objects) storage.Router
	// Holds reports whether a file that is read through that store is not really at its path.
	Holds(objects storage.Objects, path string) bool
	// Warehouse returns a catalog that starts as another is, and whose changes leave that one alone.
	// The files of its old versions stay until Close.
	Warehouse(original *warehouse.Catalog) (*warehouse.Catalog, error)
	// WritePath returns where to write in place of a folder.
	WritePath(dir string) (string, error)
	// WriteFolder returns what takes the data files of a write, in place of the folder that it has begun.
	WriteFolder(folder schedule.Folder, target WriteTarget) schedule.Folder
	// Close removes all that was written.
	Close()
}

// A WriteTarget is what a statement writes.
type WriteTarget struct {
	Catalog catalog.Writable // the session's
	Managed *catalog.Name    // nil unless the rows go to a managed table
}

// NewSandboxedSession returns a session that changes only the sandbox. That is closed with it, or after an error.
func (e *Engine) NewSandboxedSession(sandbox Sandbox) (*Session, error) {
	shadow, err := sandbox.Warehouse(e.catalog)
	if err != nil {
		sandbox.Close()
		return nil, err
	}
	s := e.NewSession()
	s.sandbox = sandbox
	s.catalog = shadow
	return s, nil
}

// TargetOf returns what a statement would write, as far as that can be told. It carries nothing out.
func (s *Session) TargetOf(ctx context.Context, parsed syntax.Statement) WriteTarget {
	statement := s.newStatement(Params{})
	defer statement.release()
	switch c := parsed.(type) {
	case *syntax.CreateTable:
		name, err := statement.tables().Name(c.Name)
		if err == nil && c.Options["path"] == "" {
			return statement.writeTarget(&name)
		}
	case *syntax.Insert:
		stored, err := statement.tables().Table(ctx, c.Name, "INSERT")
		if err == nil && stored.Version.Kind == catalog.Managed {
			return statement.writeTarget(&stored.Version.Name)
		}
	}
	return statement.writeTarget(nil)
}

func (s *statement) writeTarget(managed *catalog.Name) WriteTarget {
	return WriteTarget{Catalog: s.session.catalog, Managed: managed}
}

// beginFolder is output.Begin. A sandbox has the write go elsewhere, so only output.Check refuses it what the real
// one would be refused.
func (s *statement) beginFolder(ctx context.Context, dir string, options output.Options) (output.Folder, error) {
	if sandbox := s.session.sandbox; sandbox != nil {
		var err error
		dir, err = sandbox.WritePath(dir)
		if err != nil {
			return nil, err
		}
	}
	return output.Begin(ctx, s.store(ctx), dir, options)
}

// wrapFolder lets a sandbox take the data files of a write.
func (s *statement) wrapFolder(folder schedule.Folder, managed *catalog.Name) schedule.Folder {
	if sandbox := s.session.sandbox; sandbox != nil {
		return sandbox.WriteFolder(folder, s.writeTarget(managed))
	}
	return folder
}
