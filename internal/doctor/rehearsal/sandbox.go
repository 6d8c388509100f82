package rehearsal

import (
	"io"

	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/run/schedule"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/storage/overlay"
	"github.com/dovetail/dovetail/internal/table/output"
	"github.com/dovetail/dovetail/internal/table/warehouse"
)

// A sandbox implements engine.Sandbox.
type sandbox struct {
	overlay *overlay.Overlay
	readers *readers
}

func (s *sandbox) Store(objects storage.Objects) storage.Router {
	return storage.Router{Files: s.overlay, Objects: s.overlay.Objects(objects)}
}

func (s *sandbox) Warehouse(original *warehouse.Catalog) (*warehouse.Catalog, error) {
	return original.Shadow(s.overlay.NewPlace(), s.overlay)
}

func (s *sandbox) WritePath(dir string) (string, error) { return s.overlay.Cover(dir) }

func (s *sandbox) WriteFolder(folder schedule.Folder, target engine.WriteTarget) schedule.Folder {
	if s.readers.mayRead(target) {
		return folder
	}
	return discardingFolder{folder}
}

func (s *sandbox) Holds(objects storage.Objects, path string) bool {
	return s.overlay.Holds(objects, path)
}

// Close leaves what it cannot remove to the next rehearsal.
func (s *sandbox) Close() { _ = s.overlay.Close() }

// A discardingFolder gets no files.
type discardingFolder struct{ schedule.Folder }

func (discardingFolder) Create(output.Part) (storage.Writer, error) { return discardingFile{}, nil }

type discardingFile struct{}

func (discardingFile) Write(p []byte) (int, error) { return len(p), nil }

func (discardingFile) Close() error { return nil }

// CopyFrom still reads the source, as the real write would.
func (discardingFile) CopyFrom(src storage.Reader, offset, n int64) error {
	return storage.Copy(io.Discard, src, offset, n)
}
