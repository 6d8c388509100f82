package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/spark/javaregexp"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A starItem is one of the things that a star stands for: a column, a field of one, or one without some of its fields.
type starItem struct {
	column
	value *expr.Expr
}

// expand returns what a star stands for, in a list that has some items already.
func (s *scope) expand(star *syntax.Star, listed int) ([]starItem, error) {
	s.around.block.noteStar(star)
	items, err := s.shown.starItems(star)
	if err != nil {
		return nil, err
	}
	if star.Pattern != "" {
		if items, err = matching(items, star.Pattern); err != nil {
			return nil, err
		}
	}
	if star.Except != nil {
		if items, err = except(items, star.Except); err != nil {
			return nil, err
		}
	}
	return items, s.checkRoom(listed + len(items))
}

func (r *relation) starItems(star *syntax.Star) ([]starItem, error) {
	if within, rest := r.withinDatabase(star.Qualifier); within != nil {
		return within.starItems(&syntax.Star{Origin: star.Origin, Qualifier: rest})
	}
	columns := r.visible
	if star.PlanID != nil {
		var err error
		if columns, err = r.tracedColumns(*star.PlanID); err != nil {
			return nil, err
		}
	} else if star.Qualifier != nil {
		columns = slices.DeleteFunc(slices.Concat(r.hidden, r.visible), func(c column) bool {
			return len(star.Qualifier) > 1 || !strings.EqualFold(c.qualifier, star.Qualifier[0])
		})
		if len(columns) == 0 {
			return r.structItems(star)
		}
	}
	items := make([]starItem, len(columns))
	for i, c := range columns {
		items[i] = starItem{c, expr.Ref(c.Column)}
	}
	return items, nil
}

func (r *relation) structItems(star *syntax.Star) ([]starItem, error) {
	e, err := refTo(r.find(&syntax.Column{Origin: star.Origin, Name: star.Qualifier}))
	switch {
	case err != nil:
		return nil, err
	case e != nil && e.Type.Kind == types.Struct:
		return fieldItems(e), nil
	case e != nil:
		return nil, sqlerr.CannotResolveStarExpand.New(
			"%s is %s, not a struct", quoted(star.Qualifier), e.Type.SQL()).At(star.Span)
	}
	var qualifiers []string
	for _, c := range r.visible {
		qualifiers = append(qualifiers, c.qualifier)
	}
	return nil, sqlerr.CannotResolveStarExpand.New("no relation %s%s", quoted(star.Qualifier),
		sqlerr.DidYouMean(star.Qualifier[0], slices.Compact(qualifiers))).At(star.Span)
}

// matching returns the items whose whole names match a regular expression, in any case. Columns are
// usually left out with (a|b)?+.+, so that one possessive group is matched on its own, first.
func matching(items []starItem, pattern string) (kept []starItem, err error) {
	start := ""
	group, after, ok := strings.Cut(pattern, ")?+")
	if ok && strings.LastIndex(group, "(") == 0 && !strings.Contains(after, "|") {
		start = group + ")?"
		pattern = after
	}
	first, firstErr := javaregexp.Compile("(?i)^" + start)
	rest, restErr := javaregexp.Compile("(?i)^(?:" + pattern + `)\z`)
	if err := cmp.Or(firstErr, restErr); err != nil {
		return nil, err
	}
	for _, it := range items {
		first.Reset(it.Name)
		if _, err := first.Find(); err != nil {
			return nil, err
		}
		_, end := first.Span()
		rest.Reset(it.Name[end:])
		found, err := rest.Find()
		if err != nil {
			return nil, err
		}
		if found {
			kept = append(kept, it)
		}
	}
	return kept, nil
}

// fieldItems returns the fields of a struct, as columns whose ids only tell them apart.
func fieldItems(e *expr.Expr) []starItem {
	items := make([]starItem, len(e.Type.Fields))
	for i, f := range e.Type.Fields {
		field := expr.Column{ID: expr.ColumnID(i), Name: f.Name, Type: f.Type}
		items[i] = starItem{column{Column: field}, expr.FieldAt(e, i)}
	}
	return items
}

// except returns the items without the columns and fields that the names refer to.
func except(items []starItem, refs []*syntax.Column) ([]starItem, error) {
	all := &relation{}
	paths := map[expr.ColumnID][]*syntax.Column{}
	for _, it := range items {
		all.visible = append(all.visible, it.column)
	}
	for _, ref := range refs {
		c, err := all.find(ref)
		if err == nil && c == nil {
			return nil, unresolved(ref, all.visible)
		}
		if _, err := refTo(c, err); err != nil {
			return nil, sqlerr.Locate(err, ref.Span)
		}
		if others := paths[c.ID]; others != nil && (len(c.path) == 0 || len(others[0].Name) == 0) {
			return nil, sqlerr.ExceptOverlappingColumns.New("EXCEPT names `%s`, or a field of it, twice", c.Name).At(ref.Span)
		}
		paths[c.ID] = append(paths[c.ID], &syntax.Column{Origin: ref.Origin, Name: c.path})
	}
	var kept []starItem
	for _, it := range items {
		var err error
		if fields := paths[it.ID]; fields != nil {
			if len(fields[0].Name) == 0 { // The whole column is left out.
				continue
			}
			if it.value, err = withoutFields(it.value, fields); err != nil {
				return nil, err
			}
		}
		kept = append(kept, it)
	}
	return kept, nil
}

// withoutFields makes a struct anew, so that, as in Spark, a NULL becomes a struct of NULLs.
func withoutFields(e *expr.Expr, refs []*syntax.Column) (*expr.Expr, error) {
	if e.Type.Kind != types.Struct {
		return nil, sqlerr.ExceptNestedColumnInvalidType.New(
			"EXCEPT can drop the fields of a struct, not of %s", e.Type.SQL()).At(refs[0].Span)
	}
	items, err := except(fieldItems(e), refs)
	names := make([]string, len(items))
	values := make([]*expr.Expr, len(items))
	for i, it := range items {
		names[i] = it.Name
		values[i] = it.value
	}
	return expr.Struct(names, values), err
}
