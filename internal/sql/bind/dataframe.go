package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
)

// An extension is a projection that changes a few columns and passes on the rest. A run of withColumn
// calls shares one for as long as none reads another's result, so that its plan is not quadratic.
type extension struct {
	selection // with that one layer
	defined   map[expr.ColumnID]*expr.Expr
}

// passedPerPart is how many columns that an extension only passes on count as one part of the plan.
const passedPerPart = 16

// extend returns a relation of the visible columns, which are the input's and those defined over it.
func (b *binder) extend(input *relation, visible []column, defined []expr.Named) (*relation, error) {
	e := input.extensible
	if e != nil {
		if rewritten, ok := b.overInputOf(e, defined, len(visible) > wideExtension); ok {
			defined = rewritten
		} else {
			e = nil
		}
	}
	// The layer passes on all that the input has, so only the first relation over it needs to ask it for more.
	source := &selection{input: input}
	if e == nil {
		e = &extension{selection: selection{input: input}, defined: map[expr.ColumnID]*expr.Expr{}}
		e.addLayer(input.node, input.passedOn())
		source = &e.selection
		if err := b.grow(len(input.visible) / passedPerPart); err != nil {
			return nil, err
		}
	}
	layer := e.layers[0]
	layer.Columns = append(layer.Columns, defined...)
	for _, c := range defined {
		e.defined[c.ID] = c.Expr
		if e.output != nil {
			e.output[c.ID] = true
		}
	}
	return &relation{node: layer, visible: visible, hidden: input.hidden, source: source, extensible: e}, nil
}

// Past wideExtension columns, another layer costs more than repeating up to maxRepeated nodes of arithmetic.
const (
	wideExtension = 256
	maxRepeated   = 32
)

// overInputOf returns definitions that read only the extension's input, if they do or may be made to.
func (b *binder) overInputOf(e *extension, defined []expr.Named, mayRepeat bool) ([]expr.Named, bool) {
	defined = slices.Clone(defined)
	for i, c := range defined {
		for id := range (expr.ColumnSet{}).AddReads(c.Expr) {
			under := e.defined[id]
			if under == nil {
				continue
			}
			if !mayRepeat || !isArithmetic(under) {
				return nil, false
			}
			defined[i].Expr = c.Expr.Substitute(e.defined)
			if b.sizeOf(defined[i].Expr) > maxRepeated {
				return nil, false
			}
		}
	}
	return defined, true
}

func isArithmetic(e *expr.Expr) bool {
	isPlain := e.Op != expr.OpCall || isInfix(e.Name) || e.Name == expr.Case || e.Name == expr.Coalesce
	return isPlain && !slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return !isArithmetic(arg) })
}

// passedOn is keepAll of r's columns. Over an extension it shares the references that that has made.
func (r *relation) passedOn() []expr.Named {
	if r.extensible == nil || len(r.extensible.layers[0].Columns) > len(r.visible)+len(r.hidden) {
		return keepAll(r.visible, r.hidden)
	}
	under := r.extensible.layers[0].Columns
	passed := append(make([]expr.Named, 0, len(under)+1), under...)
	for i := range passed {
		if c := &passed[i]; c.Expr.Op != expr.OpColumn || c.Expr.Column != c.ID {
			*c = expr.Keep(c.Column())
		}
	}
	return passed
}

func (b *binder) withColumns(n *syntax.WithColumns, f frame) (*relation, error) {
	input, err := b.relation(n.Input, f)
	if err != nil {
		return nil, err
	}
	sel := newSelection(input)
	seen := map[string]bool{}
	for _, alias := range n.Columns {
		name := alias.Names[0]
		if seen[strings.ToLower(name)] {
			return nil, sqlerr.ColumnAlreadyExists.New("withColumns names `%s` twice", name)
		}
		seen[strings.ToLower(name)] = true
		if len(alias.Names) > 1 {
			return nil, sqlerr.MultiAliasWithoutGenerator.New("withColumn takes one name")
		}
		if err := b.addItem(sel, alias); err != nil {
			return nil, err
		}
	}
	// Only adding to the columns leaves their slice fit to share: whatever has it sees the same start.
	visible := input.visible
	isShared := true
	var defined []expr.Named
	for _, it := range sel.items {
		defined = append(defined, it.Named)
		replaces := false
		for i := range input.visible {
			if !strings.EqualFold(input.visible[i].Name, it.Name) {
				continue
			}
			if isShared {
				visible = slices.Clone(visible)
				isShared = false
			}
			visible[i] = it.column()
			replaces = true
		}
		if !replaces && isShared && input.extensible == nil {
			visible = slices.Clip(visible)
		}
		if !replaces {
			visible = append(visible, it.column())
		}
	}
	if len(visible) > MaxColumns {
		return nil, tooComplex("selects more than %d columns", MaxColumns)
	}
	needsSelect := func(it *item) bool { return it.aggregates || it.windowed || it.generated || it.shared }
	if sel.timeWindow == nil && !slices.ContainsFunc(sel.items, needsSelect) {
		r, err := b.extend(input, visible, defined)
		if !isShared {
			err = cmp.Or(err, b.grow(len(visible)/4))
		}
		return r, err
	}
	sel.items = nil
	for _, c := range visible {
		it := sel.defined[c.ID]
		if it == nil {
			it = &item{Named: expr.Keep(c.Column), qualifier: c.qualifier, metadata: c.metadata}
		}
		sel.items = append(sel.items, it)
	}
	if err := b.grow(len(visible)); err != nil {
		return nil, err
	}
	return b.finishSelection(sel, &syntax.Select{})
}

// renamed gives each column for which the function has a name that one, and a new id.
func (b *binder) renamed(input *relation, nameOf func(position int, old string) (string, bool)) (*relation, error) {
	visible := slices.Clone(input.visible)
	var defined []expr.Named
	for i, c := range visible {
		if name, ok := nameOf(i, c.Name); ok {
			named := b.define(name, expr.Ref(c.Column))
			defined = append(defined, named)
			visible[i] = column{Column: named.Column(), metadata: c.metadata}
		}
	}
	r, err := b.extend(input, visible, defined)
	return r, cmp.Or(err, b.grow(len(defined)+len(visible)/4))
}

func (b *binder) renaming(n *syntax.Renaming, f frame) (*relation, error) {
	input, err := b.relation(n.Input, f)
	if err != nil {
		return nil, err
	}
	return b.renamed(input, func(_ int, name string) (_ string, changed bool) {
		for _, pair := range n.Pairs {
			if strings.EqualFold(name, pair[0]) {
				name = pair[1]
				changed = true
			}
		}
		return name, changed
	})
}

func (b *binder) toNames(n *syntax.ToNames, f frame) (*relation, error) {
	input, err := b.relation(n.Input, f)
	if err != nil {
		return nil, err
	}
	if len(n.Names) != len(input.visible) {
		return nil, sqlerr.AssignmentArityMismatch.New("toDF has %d names for %d columns", len(n.Names), len(input.visible))
	}
	return b.renamed(input, func(position int, _ string) (string, bool) { return n.Names[position], true })
}

func (b *binder) drop(n *syntax.Drop, f frame) (*relation, error) {
	input, err := b.relation(n.Input, f)
	if err != nil {
		return nil, err
	}
	dropped := expr.ColumnSet{}
	for _, ref := range n.Columns {
		switch c, err := input.find(ref); {
		case err != nil:
			return nil, err
		case c != nil && len(c.path) == 0:
			dropped[c.ID] = struct{}{}
		case ref.PlanID != nil && !input.derivesFrom(*ref.PlanID):
			return nil, foreignColumn(quoted(ref.Name))
		}
	}
	visible := slices.DeleteFunc(slices.Clone(input.visible), func(c column) bool {
		namesIt := func(name string) bool { return strings.EqualFold(name, c.Name) }
		return dropped.Has(c.ID) || slices.ContainsFunc(n.Names, namesIt)
	})
	r, err := b.extend(input, visible, nil)
	return r, cmp.Or(err, b.grow(len(visible)/4))
}

func (b *binder) deduplicate(n *syntax.Deduplicate, f frame) (*relation, error) {
	input, err := b.relation(n.Input, f)
	if err != nil {
		return nil, err
	}
	var keys []column
	for _, name := range n.Names {
		found := matches(input.candidates(name), "", name)
		if found == nil {
			return nil, sqlerr.LegacyError1201.New("no column `%s`%s", name, suggestColumn([]string{name}, input.visible))
		}
		keys = append(keys, found...)
	}
	keys = unique(keys)
	if n.All || len(keys) == len(unique(input.visible)) {
		return distinct(input)
	}
	var partition []*expr.Expr
	for _, c := range keys {
		if _, err := distinct(&relation{visible: []column{c}}); err != nil {
			return nil, err
		}
		partition = append(partition, expr.Ref(c.Column))
	}
	numbered, number := plan.Numbered(input.node, partition, nil, b.IDs)
	isFirst, err := b.apply(n.Span, expr.Equal, expr.Ref(number), expr.Literal(number.Type, types.Value{Int: 1}))
	return input.over(&plan.Filter{Input: numbered, Condition: isFirst}), err
}
