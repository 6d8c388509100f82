package bind

import (
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/sql/syntax"
)

// A trace is a tagged relation and those that it was made from. Through it, df["a"] finds the column
// that df called a, whatever else has that name by now.
type trace struct {
	id      int64
	columns *relation
	inputs  []*trace
}

func (b *binder) tagged(n *syntax.Tagged, f frame) (*relation, error) {
	beside := b.traces
	b.traces = nil
	r, err := b.relation(n.Input, f)
	if err != nil {
		return nil, err
	}
	t := &trace{id: n.ID, columns: r.withoutIndex(), inputs: b.traces}
	b.traces = append(beside, t)
	tagged := r.over(r.node)
	tagged.traces = []*trace{t}
	tagged.extensible = r.extensible
	return tagged, nil
}

// origin follows a chain of relations with one input each, to the one with the id or to where it forks or ends.
func (t *trace) origin(id int64) *trace {
	for t.id != id && len(t.inputs) == 1 {
		t = t.inputs[0]
	}
	return t
}

// derivesFrom reports whether the relation with the id is r or is under it.
func (r *relation) derivesFrom(id int64) bool { return anyHas(r.traces, id) }

func anyHas(traces []*trace, id int64) bool {
	return slices.ContainsFunc(traces, func(t *trace) bool {
		t = t.origin(id)
		return t.id == id || anyHas(t.inputs, id)
	})
}

// search returns the columns that pick finds in the relation with the id, if they reach the top of one
// of the traces. Where they reach several, only a side of the join being bound that is itself that relation wins.
func search(
	traces []*trace, id int64, isTop bool, what string, pick func(*relation) ([]column, error),
) (found []column, err error) {
	direct := isTop && slices.ContainsFunc(traces, func(t *trace) bool { return t.id == id })
	for _, t := range traces {
		if direct && t.id != id {
			continue
		}
		var columns []column
		if origin := t.origin(id); origin.id == id {
			columns, err = pick(origin.columns)
		} else {
			columns, err = search(origin.inputs, id, false, what, pick)
		}
		if err != nil {
			return nil, err
		}
		columns = t.columns.asItHas(columns)
		if columns != nil && found != nil {
			return nil, sqlerr.AmbiguousColumnReference.New(
				`%s is of a DataFrame that is on both sides of a join; give each side an alias, and write col("alias.name")`, what)
		}
		if columns != nil {
			found = columns
		}
	}
	return found, nil
}

// asItHas returns the columns with the nullability and qualifiers that r gives them, or nil if r lacks one.
func (r *relation) asItHas(columns []column) (present []column) {
	for _, c := range columns {
		isSame := func(other column) bool { return other.ID == c.ID }
		among := r.visible
		at := slices.IndexFunc(among, isSame)
		if at < 0 {
			among = r.hidden
			at = slices.IndexFunc(among, isSame)
		}
		if at < 0 {
			return nil
		}
		c.Nullable = among[at].Nullable
		c.qualifier = among[at].qualifier
		present = append(present, c)
	}
	return present
}

// findTraced is find for a name that was taken from a DataFrame.
func (r *relation) findTraced(ref *syntax.Column) (*column, error) {
	found, err := search(r.traces, *ref.PlanID, true, quoted(ref.Name), func(origin *relation) ([]column, error) {
		// Several queries may share the traces of an outline.
		c, err := origin.withoutIndex().find(&syntax.Column{Name: ref.Name})
		if c == nil {
			return nil, err
		}
		return []column{*c}, nil
	})
	found = r.asItHas(found)
	if found == nil {
		return nil, err
	}
	return &found[0], nil
}

// tracedColumns returns what df["*"] stands for.
func (r *relation) tracedColumns(id int64) ([]column, error) {
	allVisible := func(origin *relation) ([]column, error) { return origin.visible, nil }
	found, err := search(r.traces, id, true, "`*`", allVisible)
	found = r.asItHas(found)
	if found == nil && err == nil {
		err = foreignColumn("`*`")
	}
	return found, err
}

func foreignColumn(name string) error {
	return sqlerr.CannotResolveDataframeColumn.New(
		`%s was taken from a DataFrame whose columns are not here, as in df1.select(df2["a"]); write col("a")`, name)
}
