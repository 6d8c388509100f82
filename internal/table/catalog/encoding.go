package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/value/types"
)

// A TypeParser reads a type as SQL spells it.
type TypeParser func(text string) (types.Type, error)

// Encode returns a definition as a warehouse stores it.
func (t *Table) Encode() ([]byte, error) {
	text, err := json.MarshalIndent(t, "", " ")
	if err != nil {
		return nil, err
	}
	return append(text, '\n'), nil
}

// Decode is the inverse of Encode. It refuses a definition whose parts do not agree.
func Decode(text []byte, parseType TypeParser) (Table, error) {
	var t Table
	if err := json.Unmarshal(text, &t); err != nil {
		return Table{}, err
	}
	for i, column := range t.Columns {
		parsed, err := parseType(column.Type.unparsed)
		if err != nil {
			return Table{}, err
		}
		t.Columns[i].Type = Type{Type: parsed}
	}
	if !slices.Contains([]Kind{Managed, External, View}, t.Kind) {
		return Table{}, fmt.Errorf("it is of the unknown kind %q", t.Kind)
	}
	if !t.hasColumn(t.Folders) || !t.queryAgrees() || !t.bucketsAgree() || !t.statisticsAgree() {
		return Table{}, errors.New("its parts do not agree")
	}
	return t, nil
}

func (t *Table) hasColumn(index int) bool { return index >= 0 && index < len(t.Columns) }

func (t *Table) queryAgrees() bool {
	if t.Kind != View {
		return t.Query == nil
	}
	return t.Query != nil && len(t.Query.Columns) == len(t.Columns)
}

func (t *Table) bucketsAgree() bool {
	b := t.Buckets
	if b == nil {
		return true
	}
	for _, index := range slices.Concat(b.Columns, b.SortedBy) {
		if !t.hasColumn(index) {
			return false
		}
	}
	return b.Count >= 1 && b.Count <= MaxBuckets && len(b.Columns) > 0
}

func (t *Table) statisticsAgree() bool {
	if t.Statistics == nil {
		return true
	}
	for _, counts := range t.Statistics.Columns {
		if !t.hasColumn(counts.Index) || !counts.isWhole() {
			return false
		}
	}
	return true
}

// A Type is stored as SQL spells it.
type Type struct {
	types.Type
	// unparsed is the text that Decode has yet to parse. The parser is in a room above this one.
	unparsed string
}

// MarshalText implements encoding.TextMarshaler.
func (t Type) MarshalText() ([]byte, error) { return []byte(spell(t.Type)), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Type) UnmarshalText(text []byte) error {
	t.unparsed = string(text)
	return nil
}

// spell is a type's String, but with the names of fields quoted so that any of them parses.
func spell(t types.Type) string {
	if !t.IsNested() {
		return t.String()
	}
	parts := make([]string, len(t.Fields))
	for i, field := range t.Fields {
		parts[i] = spell(field.Type)
		if t.Kind == types.Struct {
			parts[i] = types.Quote(field.Name) + ":" + parts[i]
		}
	}
	kind, _, _ := strings.Cut(t.String(), "<")
	return kind + "<" + strings.Join(parts, ",") + ">"
}
