package parquet

import (
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/types"
)

// MaxSchemaDepth is how deeply the groups of a schema may nest.
const MaxSchemaDepth = 200

// A storedColumn is a top-level column of a file.
type storedColumn struct {
	field      types.Field
	element    *format.SchemaElement
	annotation format.LogicalTypeValue
	leaf       int   // its first chunk in each row group
	flat       bool  // it is neither a group nor repeated
	refusal    error // why it cannot be read; field.Type is then only the nearest type
}

// A node is an element of the schema, which the footer lists depth first.
type node struct {
	*format.SchemaElement
	children []node
	leaves   int
}

func (n node) isGroup() bool  { return len(n.children) > 0 || !n.Type.Valid }
func (n node) repeated() bool { return n.RepetitionType.V == format.Repeated }

// parseNode returns the tree that elements start with, and the elements after it.
func parseNode(elements []format.SchemaElement, depth int) (node, []format.SchemaElement, error) {
	if len(elements) == 0 {
		return node{}, nil, errors.New("the schema has fewer elements than it says")
	}
	if depth > MaxSchemaDepth {
		return node{}, nil, fmt.Errorf("the schema nests deeper than the limit of %d", MaxSchemaDepth)
	}
	n, rest := node{SchemaElement: &elements[0]}, elements[1:]
	for range n.NumChildren.V {
		child, after, err := parseNode(rest, depth+1)
		if err != nil {
			return node{}, nil, err
		}
		n.children, n.leaves, rest = append(n.children, child), n.leaves+child.leaves, after
	}
	if depth > 0 && !n.isGroup() {
		n.leaves = 1
		return n, rest, checkLeaf(n.SchemaElement)
	}
	return n, rest, nil
}

func checkLeaf(e *format.SchemaElement) error {
	if e.Type.V < format.Boolean || e.Type.V > format.FixedLenByteArray ||
		e.RepetitionType.V < format.Required || e.RepetitionType.V > format.Repeated ||
		e.Type.V == format.FixedLenByteArray && e.TypeLength.V <= 0 {
		return fmt.Errorf("the schema of column `%s` is corrupt", e.Name)
	}
	return nil
}

// mapSchema sets the file's columns, and returns how many chunks a row group has.
func (f *File) mapSchema() (leaves int, err error) {
	root, rest, err := parseNode(f.meta.Schema, 0)
	if err != nil {
		return 0, err
	}
	if len(rest) > 0 {
		return 0, errors.New("the schema has more elements than it says")
	}
	f.columns = make([]storedColumn, len(root.children))
	for i, n := range root.children {
		var m typeMapper
		column := storedColumn{
			field: m.field(n), element: n.SchemaElement, annotation: annotationOf(n.SchemaElement),
			leaf: leaves, flat: !n.isGroup() && !n.repeated(),
		}
		if m.refused != "" {
			column.refusal = sqlerr.New("PARQUET_TYPE_ILLEGAL",
				"column `%s` has the Parquet type %s, which neither Spark nor dovetail reads", n.Name, m.refused)
		}
		f.columns[i] = column
		leaves += n.leaves
	}
	f.indexNames()
	f.applySparkSchema()
	return leaves, nil
}

// A typeMapper maps one column to its type. A part that has no type is refused only
// when the column is read, so that the file's other columns can be.
type typeMapper struct {
	refused string
}

func (m *typeMapper) field(n node) types.Field {
	t := m.typeOf(n)
	if n.repeated() {
		t = types.ArrayOf(t, true)
	}
	return types.Field{Name: n.Name, Type: t, Nullable: true}
}

// typeOf returns the type of one occurrence of n.
func (m *typeMapper) typeOf(n node) types.Type {
	annotation := annotationOf(n.SchemaElement)
	if !n.isGroup() {
		t, ok := scalarType(n.SchemaElement, annotation)
		if !ok {
			m.refused = fmt.Sprintf("%s (%s)", n.Type.V, annotation)
		}
		return t
	}
	wrapsRepeated := len(n.children) == 1 && n.children[0].repeated()
	switch annotation.(type) {
	case nil:
		return m.structOf(n)
	case *format.ListType:
		if wrapsRepeated {
			return types.ArrayOf(m.elementOf(n), true)
		}
	case *format.MapType:
		if wrapsRepeated && len(n.children[0].children) == 2 {
			entry := n.children[0].children
			return types.MapOf(m.field(entry[0]).Type, m.field(entry[1]).Type, true)
		}
	}
	m.refused = fmt.Sprintf("group (%s)", annotation)
	return m.structOf(n)
}

func (m *typeMapper) structOf(n node) types.Type {
	fields := make([]types.Field, len(n.children))
	for i, child := range n.children {
		fields[i] = m.field(child)
	}
	return types.StructOf(fields...)
}

// elementOf returns the element type of a list. In the standard form the repeated
// node wraps the element; in the legacy forms it is the element.
func (m *typeMapper) elementOf(list node) types.Type {
	repeated := list.children[0]
	if len(repeated.children) != 1 || repeated.Name == "array" || repeated.Name == list.Name+"_tuple" {
		return m.typeOf(repeated)
	}
	return m.field(repeated.children[0]).Type
}
