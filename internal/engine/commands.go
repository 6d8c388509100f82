package engine

import (
	"context"
	"errors"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/run/settings"
	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
)

func (s *statement) prepare(ctx context.Context, parsed syntax.Statement) (*Query, error) {
	switch c := parsed.(type) {
	case *syntax.Query:
		return s.bind(ctx, c)
	case *syntax.Explain:
		return s.explain(ctx, c)
	case *syntax.Describe:
		return s.describe(ctx, c.Query)
	case *syntax.DescribeTable:
		return s.describeTable(ctx, c)
	case *syntax.Show:
		return s.show(c)
	case *syntax.Set:
		return s.set(c.Key, c.Value)
	case *syntax.SetTimeZone:
		return s.setTimeZone(c.Zone)
	case *syntax.ShowSettings:
		return s.showSettings(c), nil
	case *syntax.TableCommand:
		switch c.Verb {
		case syntax.ShowColumns, syntax.ShowPartitions:
			return s.showParts(ctx, c)
		case syntax.ShowCreate:
			return s.showCreate(ctx, c)
		case syntax.DescribeDatabase:
			return s.describeDatabase(c)
		}
	}
	s.session.command.Store(s.state)
	defer s.session.command.CompareAndSwap(s.state, nil)
	s.params.Step = nil // A command is carried out now, whenever its text was first seen.
	err := s.carryOut(ctx, parsed)
	if err == nil {
		s.refreshAfter(ctx, parsed)
	}
	if errors.Is(err, errNothingToDo) {
		err = nil
	}
	return s.newQuery(&plan.Values{}), err
}

// carryOut runs a command that gives no rows.
func (s *statement) carryOut(ctx context.Context, command syntax.Statement) error {
	switch c := command.(type) {
	case *syntax.CreateView:
		if c.Stored {
			return s.createView(ctx, c)
		}
		return s.defineView(ctx, c)
	case *syntax.CreateTable:
		return s.createTable(ctx, c)
	case *syntax.Insert:
		return s.insert(ctx, c)
	case *syntax.InsertDirectory:
		return s.insertDirectory(ctx, c)
	case *syntax.Save:
		return s.save(ctx, c)
	case *syntax.Analyze:
		return s.analyze(ctx, c)
	case *syntax.Cache:
		return s.cache(ctx, c)
	case *syntax.TableCommand:
		return s.actOnTable(ctx, c)
	case *syntax.CreateDatabase, *syntax.DropDatabase, *syntax.Use:
		return s.changeDatabases(c)
	case *syntax.Reset:
		return s.session.reset(c.Key)
	default:
		return sqlerr.Unsupported("the statement %T", c)
	}
}

// set changes a setting, and returns the row of its key and value.
func (s *statement) set(key, value string) (*Query, error) {
	if err := s.session.Set(key, value); err != nil {
		return nil, err
	}
	return s.listSettings(settings.Entry{Key: key, Value: s.session.Settings().Redact(key, value)}), nil
}

// setTimeZone is set for SET TIME ZONE. The empty zone is LOCAL.
func (s *statement) setTimeZone(zone string) (*Query, error) {
	if zone != "" {
		return s.set(settings.ZoneKey, zone)
	}
	if err := s.session.Unset(settings.ZoneKey); err != nil {
		return nil, err
	}
	return s.listSettings(s.session.Settings().Show(settings.ZoneKey)), nil
}

func (s *statement) actOnTable(ctx context.Context, c *syntax.TableCommand) error {
	switch c.Verb {
	case syntax.DropTable, syntax.DropView:
		return s.drop(c)
	case syntax.Truncate, syntax.DropPartition:
		return s.removeRows(ctx, c)
	case syntax.Rename:
		return s.rename(c)
	case syntax.AddColumns:
		return s.addColumns(ctx, c)
	case syntax.AddPartition: // A partition exists when it has files.
		r, err := s.readTable(ctx, c.Name, string(c.Verb))
		if err == nil {
			_, err = s.partitionTests(ctx, &r.version.Table, c.Partitions)
		}
		return err
	case syntax.Refresh:
		return s.refresh(ctx, c)
	case syntax.ClearCache:
		s.session.caches.Clear()
		return nil
	}
	return s.uncache(ctx, c)
}

func (s *statement) bind(ctx context.Context, query *syntax.Query) (*Query, error) {
	pinned := *query
	if s.params.Step != nil {
		pinned.Relation = &syntax.Pinned{Input: query.Relation, Step: s.params.Step, IsSource: s.text != ""}
	}
	bound, err := bind.Query(ctx, &pinned, s.bindOptions())
	if err != nil {
		return nil, err
	}
	q := s.newQuery(bound.Plan)
	q.source, q.written, q.metadata = query, bound.Joins, bound.Metadata
	q.outline = bound.Outline
	q.state.warn(bound.Warnings)
	return q, nil
}
