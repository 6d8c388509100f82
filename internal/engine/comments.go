package engine

import (
	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/table/catalog"
)

// StoredMetadata implements bind.Catalog.
func (s *statement) StoredMetadata(database, table string) map[string]string {
	r := s.readings[catalog.Name{Database: database, Table: table}]
	if r == nil {
		return nil
	}
	all := map[string]string{}
	for _, column := range r.version.Columns {
		all[column.Name] = bind.CommentMetadata(column.Comment)
	}
	return all
}

// columns returns the columns of the result, with their comments.
func (q *Query) columns() []catalog.Column {
	columns := columnsOf(q.Fields())
	for i, metadata := range q.metadata {
		columns[i].Comment = bind.CommentIn(metadata)
	}
	return columns
}
