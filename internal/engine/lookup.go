package engine

import (
	"context"
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine/command"
	"github.com/dovetail/dovetail/internal/engine/tables"
	"github.com/dovetail/dovetail/internal/run/settings"
	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/table/providers"
	"github.com/dovetail/dovetail/internal/value/types"
)

// Temporary is the kind of a temporary view, beside those of the catalog.
const Temporary catalog.Kind = "TEMPORARY"

// A TableInfo describes a table or a view. A session's temporary view has no database.
type TableInfo struct {
	Database string
	Name     string
	Comment  string
	Kind     catalog.Kind
	view     *bind.View // nil unless it is temporary
}

// A ColumnInfo describes a column of one.
type ColumnInfo struct {
	types.Field
	Comment     string
	MaxLength   int // of a VARCHAR
	IsPartition bool
	IsBucket    bool
}

func (t TableInfo) parts() []string {
	if t.Database == "" {
		return []string{t.Name}
	}
	return []string{t.Database, t.Name}
}

func (t TableInfo) key() catalog.Name { return catalog.Name{Database: t.Database, Table: t.Name} }

// Providers returns what USING can name.
func (s *Session) Providers() *providers.Registry { return s.engine.options.Registry.Providers }

// Databases returns the names of all of them.
func (s *Session) Databases() ([]string, error) { return s.catalog.Databases() }

// FindDatabase returns the name and the URL of a database.
func (s *Session) FindDatabase(parts []string) (name, location string, err error) {
	if name, err = tables.DatabaseName(parts); err != nil {
		return "", "", err
	}
	return name, tables.LocationURL(s.catalog.Folder(name)), catalog.RequireDatabase(s.catalog, name)
}

// Tables returns those of a database that match a pattern of SHOW, and then the temporary views that do.
func (s *Session) Tables(databaseParts []string, pattern string) ([]TableInfo, error) {
	now := s.newStatement(Params{})
	database, err := now.tables().DatabaseOrCurrent(databaseParts)
	if err != nil {
		return nil, err
	}
	stored, err := s.namesIn(database)
	if err != nil {
		return nil, err
	}
	var names [][]string
	for _, name := range command.Matching(stored, pattern) {
		names = append(names, []string{database, name})
	}
	for _, name := range command.Matching(now.views.names(), pattern) {
		names = append(names, []string{name})
	}
	var found []TableInfo
	for _, name := range names {
		table, err := s.FindTable(name)
		if sqlerr.Is(err, sqlerr.TableOrViewNotFound) {
			continue // It has been dropped meanwhile.
		}
		if err != nil {
			return nil, err
		}
		found = append(found, table)
	}
	return found, nil
}

func (s *Session) namesIn(database string) ([]string, error) {
	if database == bind.GlobalViews {
		return s.engine.globalViews.names(), nil
	}
	return s.catalog.Tables(database)
}

// FindTable describes a table or a view without reading its files.
func (s *Session) FindTable(parts []string) (TableInfo, error) {
	now := s.newStatement(Params{})
	reader := now.tables()
	name, err := reader.Name(parts)
	if err != nil {
		return TableInfo{}, err
	}
	if reader.IsHidden(parts) {
		return TableInfo{Name: name.Table, Kind: Temporary, view: now.views[name.Table].View}, nil
	}
	if name.Database == bind.GlobalViews {
		if view := s.engine.globalViews.find(name.Table); view != nil {
			return TableInfo{Database: name.Database, Name: name.Table, Kind: Temporary, view: view.View}, nil
		}
	}
	version, err := s.catalog.Load(name)
	if err != nil {
		return TableInfo{}, err
	}
	if version == nil {
		return TableInfo{}, reader.NotFound(name)
	}
	defer version.Release()
	return TableInfo{Database: name.Database, Name: name.Table, Comment: version.Comment, Kind: version.Kind}, nil
}

// Columns describes the columns of a table or a view.
func (s *Session) Columns(ctx context.Context, table TableInfo) ([]ColumnInfo, error) {
	q, err := s.PrepareTree(ctx, &syntax.Query{Relation: &syntax.Table{Name: table.parts()}}, "", Params{})
	if err != nil {
		return nil, err
	}
	fields := q.Fields()
	t := &catalog.Table{Columns: tables.Columns(fields, q.metadata)}
	if stored := q.statement.loaded[table.key()]; stored != nil && types.SameColumns(stored.Version.Fields(), fields) {
		t = &stored.Version.Table
	}
	var columns []ColumnInfo
	for index, field := range fields {
		columns = append(columns, ColumnInfo{
			Field:       field,
			Comment:     t.Columns[index].Comment,
			MaxLength:   t.Columns[index].MaxLength,
			IsPartition: index >= len(t.Columns)-t.Folders,
			IsBucket:    t.Buckets != nil && slices.Contains(t.Buckets.Columns, index),
		})
	}
	return columns, nil
}

// Names returns the words that an editor might complete.
func (s *Session) Names() []string {
	now := s.newStatement(Params{})
	stored := now.tables().Suggestions(now.database)
	names := slices.Concat(syntax.Keywords(), now.functions.Names(), settings.Names(), stored)
	for _, view := range now.views {
		names = append(names, view.Name)
		for _, field := range view.Fields {
			names = append(names, field.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
