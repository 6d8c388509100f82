package bind

import (
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A cte is a named query of WITH.
type cte struct {
	definition *syntax.Aliased
	position   int
	seed       int64 // of all the seeds within it
	used       bool
	binding    bool
	loop       *loop // while its step is being bound
}

// A cteScope is the first few CTEs of a WITH, and those of the WITHs around it.
type cteScope struct {
	byName    map[string]*cte
	visible   int
	recursive bool
	outer     *cteScope
	enclosure *enclosure // of the WITH
}

// seenBy returns the scope of a CTE's own query.
func (s cteScope) seenBy(c *cte) *cteScope {
	s.visible = c.position
	if s.recursive {
		s.visible++
	}
	return &s
}

func (b *binder) with(n *syntax.With, f frame) (*relation, error) {
	return b.underCTEs(n, f, b.relation)
}

// underCTEs binds the body of a WITH by the given function.
func (b *binder) underCTEs(
	n *syntax.With, f frame, bindBody func(syntax.Relation, frame) (*relation, error),
) (*relation, error) {
	if err := b.grow(len(n.CTEs)); err != nil {
		return nil, err
	}
	scope := &cteScope{
		byName:    map[string]*cte{},
		visible:   len(n.CTEs),
		recursive: n.Recursive,
		outer:     f.ctes,
		enclosure: f.outer,
	}
	for i, definition := range n.CTEs {
		name := strings.ToLower(definition.Name)
		if scope.byName[name] != nil {
			return nil, sqlerr.DuplicatedCTENames.New("WITH defines `%s` twice", definition.Name).At(definition.Span)
		}
		scope.byName[name] = &cte{definition: definition, position: i, seed: b.newSeed(definition)}
	}
	body, err := bindBody(n.Body, frame{ctes: scope, outer: f.outer})
	if err != nil {
		return nil, err
	}
	// A CTE that nothing reads must still be valid. Later ones go first, as they may read earlier ones.
	for _, definition := range slices.Backward(n.CTEs) {
		c := scope.byName[strings.ToLower(definition.Name)]
		if c.used {
			continue
		}
		if _, err := b.cte(c, scope); err != nil {
			return nil, err
		}
	}
	return body, nil
}

func (b *binder) cte(c *cte, scope *cteScope) (*relation, error) {
	if c.binding {
		return b.lastLevel(c)
	}
	c.used = true
	c.binding = true
	defer func() { c.binding = false }()
	defer b.drawSeedsFrom(c.seed)()
	f := frame{ctes: scope.seenBy(c), outer: scope.enclosure}
	if scope.recursive {
		return b.recursiveCTE(c, f)
	}
	return b.relation(c.definition, f)
}

func (b *binder) table(n *syntax.Table, f frame) (*relation, error) {
	if len(n.Name) > 1 && n.AsOf == nil && b.Sources != nil {
		if cached := b.Sources.CachedPath(n.Name); cached != nil {
			return b.relation(cached, f)
		}
	}
	if r, err := b.versionedOrForeign(n, f); r != nil || err != nil {
		return r, err
	}
	if b.isPath(n.Name) {
		return b.filesAt(strings.ToLower(n.Name[0]), n.Name[1])
	}
	r, err := b.named(n.Name, f.ctes)
	if err != nil {
		return nil, err
	}
	if len(n.Name) > 1 {
		r = b.hinted(r, strings.Join(n.Name, "."), f)
	}
	return b.hinted(r, n.Name[len(n.Name)-1], f), nil
}

func (b *binder) named(parts []string, ctes *cteScope) (*relation, error) {
	name := parts[len(parts)-1]
	if len(parts) == 1 {
		if r, err := b.local(strings.ToLower(name), ctes); err != nil {
			return nil, err
		} else if r != nil {
			return r.as(name), nil
		}
	}
	if r, err := b.stored(parts); r != nil || err != nil {
		return r, err
	}
	database, _, _ := SplitName(parts, b.Database)
	names := slices.Concat(b.Catalog.ViewNames(), b.Catalog.StoredNames(database))
	for scope := ctes; scope != nil; scope = scope.outer {
		for _, c := range scope.byName {
			if c.position < scope.visible {
				names = append(names, c.definition.Name)
			}
		}
	}
	slices.Sort(names)
	return nil, sqlerr.TableOrViewNotFound.New("no table or view %s%s", quoted(parts), sqlerr.DidYouMean(name, names)).
		With("relationName", types.Quote(parts...))
}

// local returns the CTE or the temporary view of a name in lower case, or nil.
func (b *binder) local(key string, ctes *cteScope) (*relation, error) {
	for scope := ctes; scope != nil; scope = scope.outer {
		if c := scope.byName[key]; c != nil && c.position < scope.visible {
			return b.cte(c, scope)
		}
	}
	switch view, ok := b.Catalog.View(key); {
	case !ok || b.inStoredView:
		return nil, nil
	case b.storing:
		return nil, sqlerr.InvalidTempObjReference.New(
			"a view that is not temporary cannot read the temporary view `%s`", view.Name)
	default:
		return b.view(view)
	}
}

func (b *binder) filesAt(format, path string) (*relation, error) {
	key := [2]string{format, path}
	if b.files[key] == nil {
		table, err := b.Catalog.OpenFiles(b.ctx, format, map[string]string{"path": path}, nil)
		if err != nil {
			return nil, err
		}
		b.files[key] = table
	}
	return b.scan(path, b.files[key])
}

func (b *binder) scan(name string, t table.Table) (*relation, error) {
	scan := &plan.Scan{Name: name, Table: t}
	for i, field := range t.Schema() {
		c := expr.Column{ID: b.IDs.Next(), Name: field.Name, Type: field.Type, Nullable: field.Nullable}
		scan.Columns = append(scan.Columns, c)
		scan.Fields = append(scan.Fields, i)
	}
	b.filesScanned += table.NumFiles(t)
	return leaf(scan), b.grow(len(scan.Fields))
}
