package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
)

// An item is one column of a select list.
type item struct {
	expr.Named
	qualifier  string
	metadata   string
	span       sqlerr.Span
	aggregates bool // it calls an aggregate function itself
	windowed   bool // it calls a window function, or reads an alias that does
	generated  bool // it is a column of a generator
	level      int  // the length of the longest chain of lateral aliases that it reads
	shared     bool // a later item or HAVING reads it
}

func (it *item) column() column {
	return column{Column: it.Column(), qualifier: it.qualifier, metadata: it.metadata}
}

// A selection is a SELECT being bound. Its nodes may gain columns until the whole query is bound.
type selection struct {
	input      *relation
	group      *grouping
	windows    windowing
	timeWindow *timeWindow
	generators []plan.Generator
	generated  relation // their columns
	items      []*item
	defined    map[expr.ColumnID]*item // the items that are more than a column
	aliases    map[string][]*item      // by lower-case name
	layers     []*plan.Project
	output     map[expr.ColumnID]bool // of the last layer; nil until it is needed
}

func newSelection(input *relation) *selection {
	input = new(*input) // A call of `window` changes its node.
	return &selection{
		input:   input,
		group:   newGrouping(input),
		defined: map[expr.ColumnID]*item{},
		aliases: map[string][]*item{},
	}
}

func (b *binder) selectList(n *syntax.Select, f frame) (*relation, error) {
	input := oneRow()
	if n.Input != nil {
		var err error
		if input, err = b.relation(n.Input, f); err != nil {
			return nil, err
		}
	}
	sel := newSelection(input)
	if err := b.groupByTimeWindow(sel, n.GroupBy); err != nil {
		return nil, err
	}
	for _, node := range n.Items {
		if err := b.addItem(sel, node); err != nil {
			return nil, sqlerr.Locate(err, node.Where())
		}
		if len(sel.items) > MaxColumns {
			return nil, tooComplex("selects more than %d columns", MaxColumns)
		}
	}
	return b.finishSelection(sel, n)
}

// finishSelection binds the rest of a SELECT whose items have been bound.
func (b *binder) finishSelection(sel *selection, n *syntax.Select) (*relation, error) {
	result := &relation{source: sel}
	for _, it := range sel.items {
		result.visible = append(result.visible, it.column())
	}
	var having *expr.Expr
	var err error
	if n.GroupBy == nil && n.Having == nil && sel.group.uses == 0 {
		sel.group = nil
	} else if having, err = b.group(sel, n, result); err != nil {
		return nil, err
	}
	if result.node, err = b.stack(sel, having); err != nil {
		return nil, err
	}
	if n.Distinct {
		return distinct(result)
	}
	if sel.input.traces != nil && sel.group == nil { // A DataFrame keeps the keys that USING merged.
		result.hidden = sel.input.hidden
		for _, c := range result.hidden {
			sel.carry(expr.Ref(c.Column))
		}
	}
	return result, nil
}

func (b *binder) addItem(sel *selection, node syntax.Expr) error {
	if star, ok := node.(*syntax.Star); ok {
		return b.addStar(sel, star)
	}
	if at, ok := node.(*syntax.ColumnAt); ok {
		return sel.addColumnAt(at.Index)
	}
	if isGenerator, err := b.addGenerator(sel, node); isGenerator {
		return err
	}
	it := &item{span: node.Where()}
	s := b.scope(sel.input, clause{})
	s.group = sel.group
	s.windows = &sel.windows
	s.selection = sel
	s.fallback = func(ref *syntax.Column) (*expr.Expr, error) { return sel.lateral(ref, it) }
	uses := sel.group.uses
	windowUses := sel.windows.uses
	if err := s.bindItem(it, node); err != nil {
		return err
	}
	it.aggregates = sel.group.uses > uses
	it.windowed = it.windowed || sel.windows.uses > windowUses
	sel.items = append(sel.items, it)
	if it.Expr.Column != it.ID {
		sel.defined[it.ID] = it
	}
	_, isAlias := node.(*syntax.Alias)
	_, isName := node.(*syntax.Column)
	if isAlias || isName && it.Expr.Op != expr.OpColumn { // A field is its own alias.
		key := strings.ToLower(it.Name)
		sel.aliases[key] = append(sel.aliases[key], it)
	}
	return nil
}

func (b *binder) addStar(sel *selection, star *syntax.Star) error {
	expanded, err := b.scope(sel.input, clause{}).expand(star, 0)
	for _, e := range expanded {
		it := &item{Named: expr.Keep(e.Column), qualifier: e.qualifier, metadata: e.metadata, span: star.Span}
		if e.value.Op != expr.OpColumn {
			it.Named = b.define(e.Name, e.value)
			sel.defined[it.ID] = it
		}
		sel.items = append(sel.items, it)
	}
	return cmp.Or(err, b.grow(len(expanded)))
}

func (s *scope) bindItem(it *item, node syntax.Expr) (err error) {
	alias, ok := node.(*syntax.Alias)
	if !ok {
		it.Named, err = s.bindNamed(node)
		if c := s.bareColumn(node); c != nil {
			it.qualifier = c.qualifier
			it.metadata = c.metadata
		}
		return err
	}
	e, err := s.bind(alias.Expr)
	if err != nil {
		return err
	}
	if len(alias.Names) > 1 {
		return sqlerr.MultiAliasWithoutGenerator.New("only a generator can have several names")
	}
	it.Named = s.define(alias.Names[0], e)
	it.metadata = alias.Metadata
	if c := s.bareColumn(alias.Expr); c != nil && it.metadata == "" {
		it.metadata = c.metadata
	}
	return nil
}

// bareColumn returns the input's column, or an earlier item's, if the node is no more than its name.
func (s *scope) bareColumn(node syntax.Expr) *column {
	ref, ok := node.(*syntax.Column)
	if !ok {
		return nil
	}
	c, _ := s.input.find(ref)
	if c != nil && len(c.path) == 0 {
		return c
	}
	if c != nil || s.selection == nil || len(ref.Name) > 1 {
		return nil
	}
	if found := s.selection.aliases[strings.ToLower(ref.Name[0])]; found != nil {
		return new(found[0].column())
	}
	return nil
}

// lateral resolves a name, for the reader, to an alias that stands before it in the select list.
func (sel *selection) lateral(ref *syntax.Column, reader *item) (*expr.Expr, error) {
	found := sel.aliases[strings.ToLower(ref.Name[0])]
	switch {
	case found == nil || ref.PlanID != nil:
		return nil, nil
	case len(found) > 1:
		return nil, sqlerr.AmbiguousLateralColumnAlias.New("the select list has %d items named `%s`", len(found), ref.Name[0])
	}
	found[0].shared = true
	reader.windowed = reader.windowed || found[0].windowed
	reader.level = max(reader.level, found[0].level+1)
	if reader.level > syntax.MaxDepth {
		return nil, tooComplex("has a chain of more than %d aliases", syntax.MaxDepth)
	}
	c := found[0].Column()
	c.Name = ref.Name[0]
	return members(expr.Ref(c), ref.Name[1:])
}

// stack builds the nodes above the input or the groups. Only shared items are computed before
// HAVING, since the others may fail for a group that it drops.
func (b *binder) stack(sel *selection, having *expr.Expr) (plan.Node, error) {
	node := sel.input.node
	if sel.group != nil {
		node = sel.group.node
	}
	node = sel.stackGenerators(node)
	var levels [][]expr.Named
	var last []expr.Named
	sel.output = make(map[expr.ColumnID]bool, len(sel.items))
	for _, it := range sel.items {
		named := it.Named
		if it.shared {
			levels = append(levels, make([][]expr.Named, max(0, it.level+1-len(levels)))...)
			levels[it.level] = append(levels[it.level], named)
			named = expr.Keep(it.Column())
		}
		if !sel.output[it.ID] {
			sel.output[it.ID] = true
			last = append(last, named)
		}
	}
	if having != nil && slices.ContainsFunc(sel.items, func(it *item) bool { return it.shared && it.windowed }) {
		return nil, sqlerr.UnsupportedFeatureLateralColumnAliasInAggregateWithWindowAndHaving.New(
			"in a query with HAVING, an item cannot read the alias of a window function; repeat its expression")
	}
	var err error
	if having == nil {
		if node, err = b.stackWindows(sel, node); err != nil {
			return nil, err
		}
	}
	for _, level := range levels {
		columns := append(keepAll(leaf(node).visible), level...)
		if err := b.grow(relationSize + len(columns)); err != nil {
			return nil, err
		}
		node = sel.addLayer(node, columns)
	}
	if having != nil {
		node, err = b.stackWindows(sel, &plan.Filter{Input: node, Condition: having})
	}
	return sel.addLayer(node, last), err
}

func (sel *selection) addLayer(input plan.Node, columns []expr.Named) plan.Node {
	layer := &plan.Project{Input: input, Columns: columns}
	sel.layers = append(sel.layers, layer)
	return layer
}

// carry makes the SELECT's node return every column that e reads, though no name will reach them.
func (sel *selection) carry(e *expr.Expr) {
	if len(sel.layers) == 0 {
		return
	}
	if sel.output == nil {
		sel.output = map[expr.ColumnID]bool{}
		for _, c := range sel.layers[len(sel.layers)-1].Columns {
			sel.output[c.ID] = true
		}
	}
	e.Walk(func(e *expr.Expr) bool {
		if e.Op != expr.OpColumn || sel.output[e.Column] {
			return true
		}
		sel.output[e.Column] = true
		isColumn := func(n expr.Named) bool { return n.ID == e.Column }
		for i, layer := range sel.layers {
			if i == len(sel.layers)-1 || !slices.ContainsFunc(layer.Columns, isColumn) {
				layer.Columns = append(layer.Columns, expr.Named{ID: e.Column, Name: e.Name, Expr: e})
			}
		}
		return true
	})
}
