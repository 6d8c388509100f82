package optimize

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/value/types"
)

// pruneFields narrows the structs that scans read, at any depth, to the fields that the plan uses. It is
// safe because a narrowed value is NULL, and has elements and keys, just where the whole one does, and
// only expressions that see no more than that and the fields that are kept are ever given one.
func pruneFields(root plan.Node) plan.Node {
	if !scansNested(root) {
		return root
	}
	p := fieldPruner{uses: map[expr.ColumnID]*use{}, narrowed: map[expr.ColumnID]types.Type{}}
	p.useWhole(root)
	plan.Walk(root, p.noteUses)
	return plan.Transform(root, p.narrowNode)
}

func scansNested(root plan.Node) (found bool) {
	plan.Walk(root, func(n plan.Node) {
		if scan, ok := n.(*plan.Scan); ok && !found {
			found = slices.ContainsFunc(scan.Columns, func(c expr.Column) bool { return c.Type.IsNested() })
		}
	})
	return found
}

// A use is how much of a value is looked at. The zero use, like a nil one, is only its outline: whether
// it is NULL, and its length.
type use struct {
	whole bool
	parts map[int]*use // by index in the type's Fields
}

func wholeUse() *use { return &use{whole: true} }

func useOfPart(index int, u *use) *use { return &use{parts: map[int]*use{index: u}} }

func (u *use) part(index int) (of *use, used bool) {
	if u == nil || u.whole {
		return u, u != nil
	}
	of, used = u.parts[index]
	return of, used
}

// with returns the union of two uses, and changes neither.
func (u *use) with(other *use) *use {
	switch {
	case u == nil || other != nil && other.whole:
		return other
	case other == nil || u.whole:
		return u
	}
	both := &use{parts: map[int]*use{}}
	for _, parts := range []map[int]*use{u.parts, other.parts} {
		for index, part := range parts {
			both.parts[index] = both.parts[index].with(part)
		}
	}
	return both
}

// narrow returns the type without the fields that are not used. The keys of a map stay whole, to stay distinct.
func (u *use) narrow(t types.Type) types.Type {
	var fields []types.Field
	for i, field := range t.Fields {
		part, used := u.part(i)
		if t.Kind != types.Map || i > 0 {
			field.Type = part.narrow(field.Type)
		}
		if used || t.Kind != types.Struct {
			fields = append(fields, field)
		}
	}
	t.Fields = fields
	return t
}

// A fieldPruner finds the uses of columns from the root down, and then their types from the scans up.
type fieldPruner struct {
	uses     map[expr.ColumnID]*use
	narrowed map[expr.ColumnID]types.Type // of the columns whose type has changed
}

func (p *fieldPruner) useWhole(n plan.Node) {
	for _, c := range n.Output() {
		p.uses[c.ID] = wholeUse()
	}
}

func (p *fieldPruner) noteUses(n plan.Node) {
	switch n := n.(type) {
	case *plan.Project:
		for _, c := range n.Columns {
			p.noteUse(c.Expr, p.uses[c.ID])
		}
		return
	case *plan.Generate:
		p.noteUse(n.Collection, p.useOfCollection(n.Generator))
		return
	}
	if !n.Traits().ReadsByID { // Such as a union, which takes its inputs' columns by position.
		for _, input := range n.Inputs() {
			p.useWhole(input)
		}
	}
	for _, e := range plan.Exprs(n) {
		p.noteUse(e, wholeUse())
	}
}

// generated returns the columns that are parts of a generator's collection.
func generated(g plan.Generator) []expr.Column {
	if g.Positions {
		return g.Columns[1:]
	}
	return g.Columns
}

func (p *fieldPruner) useOfCollection(g plan.Generator) *use {
	u := &use{parts: map[int]*use{}}
	for i, c := range generated(g) {
		if of, used := p.uses[c.ID]; used {
			u.parts[i] = of
		}
	}
	if g.Inline {
		return useOfPart(0, u)
	}
	return u
}

// noteUse notes what it takes to have so much of an expression's value.
func (p *fieldPruner) noteUse(e *expr.Expr, u *use) {
	rest := e.Args
	switch {
	case e.Op == expr.OpColumn:
		p.uses[e.Column] = p.uses[e.Column].with(u)
	case e.IsCall(expr.GetField) && e.Args[0].Type.Kind == types.Array:
		element, _ := u.part(0)
		p.noteUse(e.Args[0], useOfPart(0, useOfPart(int(e.Args[1].Value.Int), element)))
		return
	case e.IsCall(expr.GetField):
		p.noteUse(e.Args[0], useOfPart(int(e.Args[1].Value.Int), u))
		return
	case takesElement(e):
		p.noteUse(e.Args[0], useOfPart(len(e.Args[0].Type.Fields)-1, u))
		rest = rest[1:]
	case e.Reads() == expr.ShapeOnly:
		p.noteUse(e.Args[0], nil)
		return
	}
	for _, arg := range rest {
		p.noteUse(arg, wholeUse())
	}
}

// takesElement reports whether e is an element of an array or a value of a map, which is the last part of either type.
func takesElement(e *expr.Expr) bool {
	return e.Reads() == expr.OneElement && e.Args[0].Type.IsNested()
}

func (p *fieldPruner) narrowNode(n plan.Node) plan.Node {
	if scan, ok := n.(*plan.Scan); ok {
		return p.narrowScan(scan)
	}
	narrowed := plan.MapExprs(n, p.narrowExpr)
	switch narrowed := narrowed.(type) {
	case *plan.Project:
		for i, c := range n.(*plan.Project).Columns {
			p.retype(c.Column(), narrowed.Columns[i].Expr.Type)
		}
	case *plan.Generate:
		if before := n.(*plan.Generate).Generator; narrowed.Collection != before.Collection {
			narrowed.Columns = p.narrowGenerated(before, narrowed.Collection.Type)
		}
	}
	return narrowed
}

func (p *fieldPruner) retype(c expr.Column, t types.Type) expr.Column {
	if !t.Equal(c.Type) {
		p.narrowed[c.ID] = t
		c.Type = t
	}
	return c
}

func (p *fieldPruner) narrowScan(n *plan.Scan) plan.Node {
	scan := *n
	scan.Columns = slices.Clone(n.Columns)
	for i, c := range n.Columns {
		narrower, ok := scan.Table.(table.Narrower)
		if !ok || !c.Type.IsNested() {
			continue
		}
		field := n.Fields[i]
		scan.Table = narrower.Narrow(field, p.uses[c.ID].narrow(c.Type))
		scan.Columns[i] = p.retype(c, scan.Table.Schema()[field].Type)
	}
	return &scan
}

func (p *fieldPruner) narrowGenerated(g plan.Generator, collection types.Type) []expr.Column {
	parts := generated(g)
	columns := slices.Clone(g.Columns[:len(g.Columns)-len(parts)])
	if !g.Inline {
		for i, c := range parts {
			columns = append(columns, p.retype(c, collection.Fields[i].Type))
		}
		return columns
	}
	before := g.Collection.Type.Fields[0].Type
	after := collection.Fields[0].Type
	for i, c := range parts {
		if place := placeOfField(before, after, i); place >= 0 {
			columns = append(columns, p.retype(c, after.Fields[place].Type))
		}
	}
	return columns
}

// placeOfField returns where a field is in a narrowed struct, or -1. The names in a table's struct are distinct.
func placeOfField(before, after types.Type, index int) int {
	if len(before.Fields) == len(after.Fields) {
		return index
	}
	return slices.IndexFunc(after.Fields, func(f types.Field) bool { return f.Name == before.Fields[index].Name })
}

// narrowExpr returns e over the narrowed columns. Its own type narrows only if it is a part of one.
func (p *fieldPruner) narrowExpr(e *expr.Expr) *expr.Expr {
	if t, ok := p.narrowed[e.Column]; ok && e.Op == expr.OpColumn {
		column := *e
		column.Type = t
		return &column
	}
	args := make([]*expr.Expr, len(e.Args))
	for i, arg := range e.Args {
		args[i] = p.narrowExpr(arg)
	}
	if slices.Equal(args, e.Args) {
		return e
	}
	if e.IsCall(expr.GetField) {
		before := e.Args[0].Type
		after := args[0].Type
		if before.Kind == types.Array {
			before = before.Fields[0].Type
			after = after.Fields[0].Type
		}
		return expr.FieldAt(args[0], placeOfField(before, after, int(e.Args[1].Value.Int)))
	}
	out := *e
	out.Args = args
	if takesElement(e) {
		parts := args[0].Type.Fields
		out.Type = parts[len(parts)-1].Type
	}
	return &out
}
