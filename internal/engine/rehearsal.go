package engine

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/dovetail/dovetail/internal/run/schedule"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/storage/overlay"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/table/output"
)

// A rehearsal is what a session has in place of the right to write. The session's lock guards it.
type rehearsal struct {
	overlay *overlay.Overlay
	views   string  // the statements that have defined temporary views
	later   *string // the statements to come, if those are known
}

// NewRehearsal returns a session that never changes a table or a path. Its statements run as they would, and
// see each other's writes, but those go to the scratch folder until the session is closed.
func (e *Engine) NewRehearsal() (*Session, error) {
	o, err := overlay.New(e.options.Store, e.scratch)
	if err != nil {
		return nil, err
	}
	s := e.NewSession()
	if s.catalog, err = e.catalog.Shadow(o.NewPlace(), o); err != nil {
		return nil, errors.Join(err, o.Close())
	}
	s.rehearsal = &rehearsal{overlay: o}
	return s, nil
}

// Foresee tells a rehearsal all the statements that will follow the next one. Rows that none of those
// could read are then computed and encoded, but not kept. Without it, all are kept.
func (s *Session) Foresee(later string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.rehearsal != nil {
		s.rehearsal.later = &later
	}
}

// noteView remembers the definition of a temporary view, through which a table may be read later.
func (s *statement) noteView() {
	s.session.mu.Lock()
	defer s.session.mu.Unlock()
	if r := s.session.rehearsal; r != nil {
		r.views += "\n" + s.text
	}
}

// isUnread reports whether it is sure that no later statement reads what this one writes: a managed
// table or, if that is nil, a path, which has too many spellings to look for.
func (s *statement) isUnread(managed *catalog.Name) bool {
	r := s.rehearsal
	if r.later == nil || *r.later == "" || managed == nil {
		return r.later != nil && *r.later == ""
	}
	warehouse := filepath.Base(s.catalog().Folder(catalog.DefaultDatabase))
	mention := regexp.MustCompile(`(?i)\b(` + managed.Table + `|identifier)\b|\$\{|` + regexp.QuoteMeta(strings.ToValidUTF8(warehouse, "")))
	stored, err := s.storedViews()
	return err == nil && !mention.MatchString(*r.later+r.views+stored)
}

// storedViews returns the text of all the catalog's views.
func (s *statement) storedViews() (string, error) {
	var text strings.Builder
	databases, err := s.catalog().Databases()
	for _, database := range databases {
		tables, failure := s.catalog().Tables(database)
		err = errors.Join(err, failure)
		for _, table := range tables {
			version, failure := s.catalog().Load(catalog.Name{Database: database, Table: table})
			if err = errors.Join(err, failure); version != nil && version.Query != nil {
				text.WriteString("\n" + version.Query.SQL)
			}
			version.Release()
		}
	}
	return text.String(), err
}

// beginFolder is output.Begin. A rehearsal writes to a cover, so only output.Check refuses it what the real
// write would be.
func (s *statement) beginFolder(ctx context.Context, dir string, options output.Options) (_ output.Folder, err error) {
	store := s.store(ctx)
	if o := s.rehearsal.overlay; o != nil {
		if dir, err = o.Cover(dir); err != nil {
			return nil, err
		}
	}
	return output.Begin(ctx, store, dir, options)
}

// A discardingFolder gets no files.
type discardingFolder struct{ schedule.Folder }

func (discardingFolder) Create(output.Part) (storage.Writer, error) { return discardingFile{}, nil }

type discardingFile struct{}

func (discardingFile) Write(p []byte) (int, error) { return len(p), nil }

func (discardingFile) Close() error { return nil }

func (discardingFile) CopyFrom(src storage.Reader, offset, n int64) error {
	return storage.Copy(io.Discard, src, offset, n)
}
