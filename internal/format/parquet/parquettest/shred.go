package parquettest

import (
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// A Node is an element of a schema with those below it.
type Node struct {
	Element  format.SchemaElement
	Children []Node
}

// Group returns an optional group. The annotation may be nil.
func Group(name string, annotation format.LogicalTypeValue, children ...Node) Node {
	return Node{Children: children, Element: format.SchemaElement{
		Name: name, RepetitionType: thrift.New(format.Optional), NumChildren: thrift.New(int32(len(children))),
		LogicalType: format.LogicalType{Value: annotation},
	}}
}

// As returns the node with another repetition.
func (n Node) As(repetition format.FieldRepetitionType) Node {
	n.Element.RepetitionType.Set(repetition)
	return n
}

type levels struct{ repetition, definition int32 }

// Shred returns the chunks of a column with the rows. They follow the schema, not its annotations: a
// repeated node's value is a []any of its occurrences, and a group's is a []any with one for each child.
func Shred(column Node, rows ...any) []Chunk {
	chunks := column.chunks([]string{}, levels{})
	for i := range chunks {
		chunks[i].later = i > 0
	}
	for _, row := range rows {
		column.shred(chunks, row, levels{}, 0)
	}
	return chunks
}

func (n Node) chunks(path []string, most levels) (chunks []Chunk) {
	most.repetition += bit(n.Element.RepetitionType.V == format.Repeated)
	most.definition += bit(n.Element.RepetitionType.V != format.Required)
	if n.Children == nil {
		return []Chunk{{Element: n.Element, path: path, most: most}}
	}
	for _, child := range n.Children {
		chunks = append(chunks, child.chunks(append(slices.Clone(path), n.Element.Name), most)...)
	}
	chunks[0].groups = slices.Insert(chunks[0].groups, 0, n.Element)
	return chunks
}

func (n Node) leaves() (count int) {
	for _, child := range n.Children {
		count += child.leaves()
	}
	return max(count, 1)
}

func (c *Chunk) add(value any, at levels) {
	c.Values = append(c.Values, value)
	c.levels = append(c.levels, at)
}

// shred adds a value to the node's chunks. depth is the number of repeated nodes above it.
func (n Node) shred(chunks []Chunk, value any, at levels, depth int32) {
	occurrences := []any{value}
	switch {
	case n.Element.RepetitionType.V == format.Repeated:
		occurrences = value.([]any)
		depth++
	case value == nil:
		occurrences = nil
	}
	if len(occurrences) == 0 {
		for i := range chunks {
			chunks[i].add(nil, at)
		}
	}
	at.definition += bit(n.Element.RepetitionType.V != format.Required)
	for _, occurrence := range occurrences {
		if n.Children == nil {
			chunks[0].add(occurrence, at)
		}
		rest := chunks
		for i, child := range n.Children {
			child.shred(rest[:child.leaves()], occurrence.([]any)[i], at, depth)
			rest = rest[child.leaves():]
		}
		at.repetition = depth
	}
}
