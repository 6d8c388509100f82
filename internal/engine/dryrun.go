package engine

import (
	"context"
	"time"

	"github.com/dovetail/dovetail/internal/run/profile"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table/catalog"
)

// KeepQueries has the session keep each query that gets a profile from now on, and no earlier one, for Kept. With dryRun, a query is only
// planned and gives no rows, unless a statement writes its rows and a later one may read them.
func (s *Session) KeepQueries(dryRun bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kept, s.dryRun = map[int]*Query{}, dryRun
}

// Kept returns the query whose profile has the ID, or nil.
func (s *Session) Kept(id int) *Query {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.kept[id]
}

func (s *Session) isDryRun() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.dryRun
}

// planOnly gives the query of a statement a profile without running it, if no later statement needs its rows.
func (s *statement) planOnly(ctx context.Context, parsed syntax.Statement, query *syntax.Query) error {
	if s.isNeededLater(ctx, parsed) {
		return s.carryOut(ctx, parsed)
	}
	q, err := s.bind(ctx, query)
	if err != nil {
		return err
	}
	planned, err := q.prepareRun(ctx, collected)
	if err != nil {
		return err
	}
	p := planned.planner.Profile(nil)
	p.State = profile.Planned
	q.startRecord(time.Now(), planned.planner).publish(p)
	return nil
}

func (s *statement) isNeededLater(ctx context.Context, parsed syntax.Statement) bool {
	var managed *catalog.Name
	switch c := parsed.(type) {
	case *syntax.Query, *syntax.Explain:
		return false
	case *syntax.CreateTable:
		if name, err := s.nameOf(c.Name); err == nil && c.Options["path"] == "" {
			managed = &name
		}
	case *syntax.Insert:
		if r, err := s.readTable(ctx, c.Name, "INSERT"); err == nil && r.version.Kind == catalog.Managed {
			managed = &r.version.Name
		}
	}
	return !s.isUnread(managed)
}
