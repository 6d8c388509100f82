package dataset

import (
	"slices"

	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/value/types"
)

// Narrow returns the table with a nested field read as a type whose structs lack some of their fields.
// A field with a default stays whole, because that value has them all.
func (t *Table) Narrow(field int, to types.Type) table.Table {
	if to.Equal(t.Fields[field].Type) || !t.column(field).Default.Null {
		return t
	}
	narrowed := *t
	narrowed.Fields = slices.Clone(t.Fields)
	narrowed.Fields[field].Type = to
	if t.Snapshot != nil {
		snapshot := *t.Snapshot
		snapshot.Columns = slices.Clone(snapshot.Columns)
		snapshot.Columns[field].At = narrowLocator(snapshot.Columns[field].At, t.Fields[field].Type, to)
		narrowed.Snapshot = &snapshot
	}
	return &narrowed
}

func narrowLocator(at format.Locator, from, to types.Type) format.Locator {
	if at.Parts == nil {
		return at
	}
	parts := make([]format.Locator, len(to.Fields))
	for i, field := range to.Fields {
		index := slices.IndexFunc(from.Fields, func(f types.Field) bool { return f.Name == field.Name })
		parts[i] = narrowLocator(at.Parts[index], from.Fields[index].Type, field.Type)
	}
	at.Parts = parts
	return at
}
