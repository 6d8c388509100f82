package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/value/types"
)

// Temporary is the kind of a temporary view, beside those of the catalog.
const Temporary catalog.Kind = "TEMPORARY"

// A TableInfo describes a table or a view. A session's temporary view has no database.
type TableInfo struct {
	Database, Name, Comment string
	Kind                    catalog.Kind
	view                    *bind.View // nil unless it is temporary
}

// A ColumnInfo describes a column of one.
type ColumnInfo struct {
	types.Field
	Comment               string
	MaxLength             int // of a VARCHAR
	IsPartition, IsBucket bool
}

// Matching returns the names that a pattern of SHOW matches.
func Matching(names []string, pattern string) []string { return matching(names, pattern) }

// Database returns the one that bare names are in.
func (s *Session) Database() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.database
}

// Databases returns the names of all of them.
func (s *Session) Databases() ([]string, error) { return s.catalog.Databases() }

// FindDatabase returns the name and the URL of a database.
func (s *Session) FindDatabase(parts []string) (name, location string, err error) {
	if name, err = databaseName(parts); err != nil {
		return "", "", err
	}
	return name, locationURL(s.catalog.Folder(name)), catalog.RequireDatabase(s.catalog, name)
}

// Tables returns those of a database that match a pattern, and then the temporary views that do.
func (s *Session) Tables(database []string, pattern string) (tables []TableInfo, err error) {
	now := s.newStatement(Params{})
	in, err := now.nameOf(append(slices.Clip(database), ""))
	if err != nil {
		return nil, err
	}
	stored, err := now.storedNames(in.Database, false)
	if err != nil {
		return nil, err
	}
	var names [][]string
	for _, name := range matching(stored, pattern) {
		names = append(names, []string{in.Database, name})
	}
	for _, name := range matching(now.ViewNames(), pattern) {
		names = append(names, []string{name})
	}
	for _, name := range names {
		if table, err := s.FindTable(name); err == nil {
			tables = append(tables, table)
		} else if !sqlerr.Is(err, sqlerr.TableOrViewNotFound) { // It may have been dropped meanwhile.
			return nil, err
		}
	}
	return tables, nil
}

// FindTable describes a table or a view without reading its files.
func (s *Session) FindTable(parts []string) (TableInfo, error) {
	now := s.newStatement(Params{})
	name, err := now.nameOf(parts)
	if err != nil {
		return TableInfo{}, err
	}
	if view := now.views[name.Table]; view != nil && len(parts) == 1 {
		return TableInfo{Name: name.Table, Kind: Temporary, view: view.View}, nil
	}
	if view := s.engine.global.find(name.Table); view != nil && name.Database == bind.GlobalViews {
		return TableInfo{Database: name.Database, Name: name.Table, Kind: Temporary, view: view.View}, nil
	}
	version, err := s.catalog.Load(name)
	if version == nil {
		return TableInfo{}, cmp.Or(err, now.notFound(name))
	}
	defer version.Release()
	return TableInfo{Database: name.Database, Name: name.Table, Comment: version.Comment, Kind: version.Kind}, nil
}

func (t TableInfo) parts() []string {
	if t.Database == "" {
		return []string{t.Name}
	}
	return []string{t.Database, t.Name}
}

func (t TableInfo) key() catalog.Name { return catalog.Name{Database: t.Database, Table: t.Name} }

// Columns describes the columns of a table or a view.
func (s *Session) Columns(ctx context.Context, table TableInfo) (columns []ColumnInfo, err error) {
	q, err := s.PrepareTree(ctx, &syntax.Query{Relation: &syntax.Table{Name: table.parts()}}, "", Params{})
	if err != nil {
		return nil, err
	}
	t := &catalog.Table{Columns: q.columns()}
	if r := q.statement.readings[catalog.Name{Database: table.Database, Table: table.Name}]; r != nil && types.SameColumns(r.version.Fields(), q.Fields()) {
		t = &r.version.Table
	}
	for place, field := range q.Fields() {
		columns = append(columns, ColumnInfo{
			Field: field, Comment: t.Columns[place].Comment, MaxLength: t.Columns[place].MaxLength,
			IsPartition: place >= len(t.Columns)-t.Folders, IsBucket: t.Buckets != nil && slices.Contains(t.Buckets.Columns, place),
		})
	}
	return columns, nil
}
