package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table/sparksource"
)

// refresh is REFRESH TABLE. For a view it reaches all that the view reads.
func (s *statement) refresh(ctx context.Context, c *syntax.TableCommand) error {
	if _, err := s.bindTable(ctx, c.Origin, c.Name); err != nil {
		return err
	}
	s.session.refresher().Refresh(ctx, s.dependencies)
	return nil
}

// refreshAfter refreshes what a command that has succeeded has changed. One that only writes
// what is not there yet changes nothing that was read.
func (s *statement) refreshAfter(ctx context.Context, command syntax.Statement) {
	switch c := command.(type) {
	case *syntax.Save:
		if c.Mode == syntax.SkipIfExists {
			return
		}
		if c.Table != nil {
			s.refreshWritten(ctx, c.Table)
		} else if path := c.Options["path"]; path != "" && c.Format != sparksource.Noop {
			_ = s.session.RefreshPath(path) // The write has checked the path.
		}
	case *syntax.InsertDirectory:
		_ = s.session.RefreshPath(c.Options["path"])
	case *syntax.Insert:
		s.refreshWritten(ctx, c.Name)
	case *syntax.CreateTable:
		if !c.IfNotExists && (c.Query != nil || c.Replace) {
			s.refreshWritten(ctx, c.Name)
		}
	case *syntax.CreateView:
		if c.Stored && c.Replace {
			s.uncacheStored(append(slices.Clip(c.Database), c.Name))
		}
	case *syntax.Analyze:
		if name, err := s.nameOf(c.Name); err == nil {
			s.session.refresher().TableAnalyzed(ctx, name)
		}
	case *syntax.DropDatabase:
		if database, err := databaseName(c.Name); err == nil {
			s.session.refresher().DatabaseDropped(database)
		}
	case *syntax.TableCommand:
		switch c.Verb {
		case syntax.Truncate, syntax.DropPartition, syntax.AddPartition, syntax.AddColumns:
			s.refreshWritten(ctx, c.Name)
		case syntax.DropTable, syntax.DropView, syntax.Rename:
			if len(c.Name) > 1 || s.views[strings.ToLower(c.Name[0])] == nil {
				s.uncacheStored(c.Name)
			}
		}
	}
}

func (s *statement) refreshWritten(ctx context.Context, parts []string) {
	if name, err := s.nameOf(parts); err == nil {
		s.session.refresher().TableWritten(ctx, name)
	}
}

func (s *statement) uncacheStored(parts []string) {
	if name, err := s.nameOf(parts); err == nil {
		s.session.refresher().TableDropped(name)
	}
}
