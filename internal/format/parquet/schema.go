package parquet

import (
	"errors"
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/types"
)

// MaxSchemaDepth is how deeply the groups of a schema may nest.
const MaxSchemaDepth = 200

// A storedColumn is a column of a file, or a part of one at any depth.
type storedColumn struct {
	field   types.Field
	id      int32          // 0 if it has none
	parts   []storedColumn // one for each of field.Type.Fields
	levels                 // at which it is not NULL
	inner   levels         // of an array or a map: at which it has an element, and one more
	refusal error          // why it cannot be read; field.Type is then only the nearest type

	element    *format.SchemaElement // these three are of a leaf
	annotation format.LogicalTypeValue
	leaf       int // its chunk in each row group
}

// levels count the nodes from the root to a place in the schema that are not required, and that are repeated.
type levels struct{ definition, repetition uint32 }

// below returns the levels of a node whose parent has these.
func (l levels) below(n node) levels {
	if n.RepetitionType.V != format.Required {
		l.definition++
	}
	if n.repeated() {
		l.repetition++
	}
	return l
}

// leaves appends the leaves of c, in the order of their chunks.
func (c *storedColumn) leaves(into []*storedColumn) []*storedColumn {
	if c.element != nil {
		return append(into, c)
	}
	for i := range c.parts {
		into = c.parts[i].leaves(into)
	}
	return into
}

// A node is an element of the schema, which the footer lists depth first.
type node struct {
	*format.SchemaElement
	children []node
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
	n := node{SchemaElement: &elements[0]}
	rest := elements[1:]
	for range n.NumChildren.V {
		child, after, err := parseNode(rest, depth+1)
		if err != nil {
			return node{}, nil, err
		}
		n.children = append(n.children, child)
		rest = after
	}
	if depth > 0 && !n.isGroup() {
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

// mapSchema sets the file's columns, and returns their leaves.
func (f *File) mapSchema() (leaves []*storedColumn, err error) {
	root, rest, err := parseNode(f.meta.Schema, 0)
	if err != nil {
		return nil, err
	}
	if len(rest) > 0 {
		return nil, errors.New("the schema has more elements than it says")
	}
	whole := structOf(root, levels{})
	f.columns = whole.parts
	leaves = whole.leaves(nil)
	for i, leaf := range leaves {
		leaf.leaf = i
	}
	f.byName = indexNames(f.columns)
	f.hasIDs = slices.ContainsFunc(f.columns, func(c storedColumn) bool { return c.id != 0 })
	f.applySparkSchema()
	return leaves, nil
}

// fieldOf maps a node as a field of its parent. One that is repeated is an array, which is never NULL.
func fieldOf(n node, parent levels) storedColumn {
	c := occurrenceOf(n, parent.below(n))
	if n.repeated() {
		c = arrayOf(c, parent, parent.below(n))
	}
	c.field.Name = n.Name
	c.field.Nullable = true
	c.id = n.FieldID
	return c
}

// occurrenceOf maps one occurrence of a node. A part that has no type is
// refused only when it is read, so that the rest of the file can be.
func occurrenceOf(n node, at levels) storedColumn {
	annotation := annotationOf(n.SchemaElement)
	if !n.isGroup() {
		t, ok := scalarType(n.SchemaElement, annotation)
		c := storedColumn{field: types.Field{Type: t}, levels: at, element: n.SchemaElement, annotation: annotation}
		if !ok {
			c.refusal = illegalType(n, fmt.Sprintf("%s (%s)", n.Type.V, annotation))
		}
		return c
	}
	wrapsRepeated := len(n.children) == 1 && n.children[0].repeated()
	var fault string
	switch annotation.(type) {
	case nil:
		return structOf(n, at)
	case *format.ListType:
		if wrapsRepeated {
			inner := at.below(n.children[0])
			return arrayOf(elementOf(n, inner), at, inner)
		}
		fault = " without a single repeated field"
	case *format.MapType:
		if wrapsRepeated && len(n.children[0].children) == 2 {
			return mapOf(n.children[0], at)
		}
		fault = " without a repeated key and value"
	}
	c := structOf(n, at)
	c.refusal = illegalType(n, fmt.Sprintf("group (%s)%s", annotation, fault))
	return c
}

func illegalType(n node, description string) error {
	return sqlerr.ParquetTypeIllegal.New(
		"column `%s` has the Parquet type %s, which neither Spark nor dovetail reads", n.Name, description)
}

func structOf(n node, at levels) storedColumn {
	parts := make([]storedColumn, len(n.children))
	fields := make([]types.Field, len(n.children))
	for i, child := range n.children {
		parts[i] = fieldOf(child, at)
		fields[i] = parts[i].field
	}
	return storedColumn{field: types.Field{Type: types.StructOf(fields...)}, parts: parts, levels: at}
}

func arrayOf(element storedColumn, at, inner levels) storedColumn {
	t := types.ArrayOf(element.field.Type, true)
	return storedColumn{field: types.Field{Type: t}, parts: []storedColumn{element}, levels: at, inner: inner}
}

// mapOf maps the repeated group of a map, whose two fields may have any names.
func mapOf(entry node, at levels) storedColumn {
	parts := structOf(entry, at.below(entry)).parts
	t := types.MapOf(parts[0].field.Type, parts[1].field.Type, true)
	return storedColumn{field: types.Field{Type: t}, parts: parts, levels: at, inner: at.below(entry)}
}

// elementOf maps the element of a list. In the standard form the repeated
// node wraps the element; in the legacy forms it is the element.
func elementOf(list node, inner levels) storedColumn {
	repeated := list.children[0]
	wrapsOne := len(repeated.children) == 1 && !repeated.children[0].repeated()
	hasLegacyName := repeated.Name == "array" || repeated.Name == list.Name+"_tuple"
	if !wrapsOne || hasLegacyName {
		return occurrenceOf(repeated, inner)
	}
	return fieldOf(repeated.children[0], inner)
}
