package engine

import (
	"encoding/json"

	"github.com/dovetail/dovetail/internal/catalog"
)

// columnMetadata is the part of a column's metadata that the catalog keeps. As in Spark, a comment travels
// through a query as metadata.
type columnMetadata struct {
	Comment string `json:"comment"`
}

// StoredMetadata implements bind.Catalog.
func (s *statement) StoredMetadata(database, table string) map[string]string {
	r := s.readings[catalog.Name{Database: database, Table: table}]
	if r == nil {
		return nil
	}
	all := map[string]string{}
	for _, column := range r.version.Columns {
		if column.Comment != "" {
			encoded, _ := json.Marshal(columnMetadata{Comment: column.Comment}) // A string always has an encoding.
			all[column.Name] = string(encoded)
		}
	}
	return all
}

// columns returns the columns of the result, with their comments.
func (q *Query) columns() []catalog.Column {
	columns := columnsOf(q.Fields())
	for i, encoded := range q.metadata {
		var metadata columnMetadata
		if json.Unmarshal([]byte(encoded), &metadata) == nil {
			columns[i].Comment = metadata.Comment
		}
	}
	return columns
}
