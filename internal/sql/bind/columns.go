package bind

import (
	"iter"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A column is one that a name can refer to.
type column struct {
	expr.Column
	qualifier string   // the alias or name of its relation, if that has one
	database  string   // of that relation, if it is a table under its own name
	metadata  string   // JSON that a DataFrame has given it
	path      []string // the rest of the name that found it, which is of fields

	ofUnnamedSubquery bool // Spark gives that a name, which shows in the names of other columns
}

func (c column) String() string {
	if c.qualifier == "" {
		return c.Name
	}
	return c.qualifier + "." + c.Name
}

// A relation is a bound one. Its node returns all of its columns, and perhaps others.
type relation struct {
	node    plan.Node
	visible []column // what * stands for
	hidden  []column // the keys that USING merged, which only a qualified name reaches
	// source is the SELECT that made the columns, while clauses above it can still ask it for more.
	source *selection
	traces []*trace // of the tagged relations that it is, or is a join of
	// extensible is the node, if that is a projection which may take more columns that read only its input.
	extensible *extension

	lookups int
	index   map[string][]column // visible, by lower-case name
}

// over returns a relation with r's columns, for a node that passes on all that r's returns.
func (r *relation) over(node plan.Node) *relation {
	return &relation{node: node, visible: r.visible, hidden: r.hidden, source: r.source, traces: r.traces}
}

// leaf returns the relation of all of a node's columns.
func leaf(node plan.Node) *relation {
	output := node.Output()
	visible := make([]column, len(output))
	for i, c := range output {
		visible[i].Column = c
	}
	return &relation{node: node, visible: visible}
}

// as returns r under a name that hides all others within it.
func (r *relation) as(name string) *relation {
	visible := slices.Clone(r.visible)
	for i := range visible {
		visible[i].qualifier = name
		visible[i].database = ""
		visible[i].ofUnnamedSubquery = false
	}
	return &relation{node: r.node, visible: visible}
}

// withMetadata gives a new relation's columns the metadata of those that they were made from, by position.
func (r *relation) withMetadata(sources []column) *relation {
	for i, source := range sources {
		r.visible[i].metadata = source.metadata
	}
	return r
}

func (r *relation) visibleTypes() []types.Type {
	all := make([]types.Type, len(r.visible))
	for i, c := range r.visible {
		all[i] = c.Type
	}
	return all
}

// scansBeforeIndex is about how many scans of the columns cost as much as indexing them.
const scansBeforeIndex = 16

// candidates returns visible columns, in order, among which are all that have the name.
func (r *relation) candidates(name string) []column {
	r.lookups++
	if r.lookups <= scansBeforeIndex {
		return r.visible
	}
	if r.index == nil {
		r.index = make(map[string][]column, len(r.visible))
		for _, c := range r.visible {
			key := strings.ToLower(c.Name)
			r.index[key] = append(r.index[key], c)
		}
	}
	return r.index[strings.ToLower(name)]
}

// matches returns the different columns of a name. An empty qualifier matches any.
func matches(columns []column, qualifier, name string) []column {
	var found []column
	for _, c := range columns {
		if strings.EqualFold(c.Name, name) && (qualifier == "" || strings.EqualFold(c.qualifier, qualifier)) &&
			!slices.ContainsFunc(found, func(f column) bool { return f.ID == c.ID }) {
			found = append(found, c)
			if len(found) == maxListed {
				break
			}
		}
	}
	return found
}

// find returns the column that a name refers to, spelt as the name is, or nil if there is none.
func (r *relation) find(ref *syntax.Column) (*column, error) {
	if ref.PlanID != nil {
		return r.findTraced(ref)
	}
	if within, rest := r.withinDatabase(ref.Name); len(rest) > 1 {
		return within.find(&syntax.Column{Origin: ref.Origin, Name: rest})
	}
	var found []column
	used := 2 // how many parts of the name are the qualifier and the column
	if len(ref.Name) > 1 {
		found = matches(r.candidates(ref.Name[1]), ref.Name[0], ref.Name[1])
		if found == nil {
			found = matches(r.hidden, ref.Name[0], ref.Name[1])
		}
	}
	if found == nil {
		found = matches(r.candidates(ref.Name[0]), "", ref.Name[0])
		used = 1
	}
	switch {
	case found == nil:
		return nil, nil
	case len(found) > 1:
		return nil, sqlerr.AmbiguousReference.New("%s could be %s; use an alias to tell them apart",
			quoted(ref.Name), listed(found, " or ")).With("name", types.Quote(ref.Name...)).At(ref.Span)
	}
	found[0].Name = ref.Name[used-1]
	found[0].path = ref.Name[used:]
	return &found[0], nil
}

// unresolved returns the error for a name that is none of the columns.
func unresolved(ref *syntax.Column, columns []column) error {
	if len(columns) == 0 {
		return sqlerr.UnresolvedColumnWithoutSuggestion.New("no column %s", quoted(ref.Name)).
			With("objectName", types.Quote(ref.Name...)).At(ref.Span)
	}
	return sqlerr.UnresolvedColumnWithSuggestion.New("no column %s%s",
		quoted(ref.Name), suggestColumn(ref.Name, columns)).With("objectName", types.Quote(ref.Name...)).At(ref.Span)
}

// suggestColumn returns the ending of a message about a name that is none of the columns.
func suggestColumn(name []string, columns []column) string {
	bare := make([]string, len(columns))
	for i, c := range columns {
		bare[i] = c.Name
	}
	best, ok := sqlerr.Closest(name[len(name)-1], bare)
	if !ok || len(best) == 1 && !strings.EqualFold(best, name[len(name)-1]) {
		return "; the columns are " + listed(columns, ", ")
	}
	if len(name) > 1 {
		near := matches(columns, name[0], best)
		if near == nil {
			near = matches(columns, "", best)
		}
		best = near[0].String()
	}
	return "; did you mean `" + best + "`?"
}

// maxListed is how many columns a message names.
const maxListed = 12

func listed(columns []column, separator string) string {
	var names []string
	for _, c := range columns[:min(len(columns), maxListed)] {
		names = append(names, "`"+c.String()+"`")
	}
	if len(columns) > maxListed {
		names = append(names, "...")
	}
	return strings.Join(names, separator)
}

func quoted(name []string) string { return "`" + strings.Join(name, ".") + "`" }

// define returns a new column that holds e.
func (b *binder) define(name string, e *expr.Expr) expr.Named {
	return expr.Named{ID: b.IDs.Next(), Name: name, Expr: b.pinZone(e)}
}

// exactly returns a node whose output is r's visible columns, as the given types, each with an id of its own.
func (b *binder) exactly(r *relation, as []types.Type) plan.Node {
	project := &plan.Project{Input: r.node, Columns: make([]expr.Named, len(r.visible))}
	seen := make(map[expr.ColumnID]bool, len(r.visible))
	for i, c := range r.visible {
		project.Columns[i] = expr.Keep(c.Column)
		if seen[c.ID] || !c.Type.Equal(as[i]) {
			project.Columns[i] = b.define(c.Name, b.Dialect.Coerce(expr.Ref(c.Column), as[i]))
		}
		seen[c.ID] = true
	}
	same := func(c expr.Column, n expr.Named) bool { return c.ID == n.ID && c.Name == n.Name }
	if slices.EqualFunc(r.node.Output(), project.Columns, same) {
		return r.node
	}
	return project
}

// unique returns the first column of each id.
func unique(columns []column) []column {
	return slices.AppendSeq(make([]column, 0, len(columns)), eachUnique(columns))
}

// eachUnique yields the first column of each id in the lists. It copies none, since every step of a
// DataFrame goes over all its columns.
func eachUnique(lists ...[]column) iter.Seq[column] {
	return func(yield func(column) bool) {
		seen := make(map[expr.ColumnID]bool, len(lists[0]))
		for _, columns := range lists {
			for _, c := range columns {
				if !seen[c.ID] && !yield(c) {
					return
				}
				seen[c.ID] = true
			}
		}
	}
}

// keepAll returns the Named that pass the columns on, each once.
func keepAll(columns ...[]column) []expr.Named {
	kept := make([]expr.Named, 0, len(columns[0])+1) // A step often adds one.
	for c := range eachUnique(columns...) {
		kept = append(kept, expr.Keep(c.Column))
	}
	return kept
}
