package bind

import (
	"fmt"
	"maps"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/types"
)

// versionedOrForeign binds a table of another catalog, or any that is named with AS OF. It returns nil for the rest.
func (b *binder) versionedOrForeign(n *syntax.Table, f frame) (*relation, error) {
	if len(n.Name) < 3 && n.AsOf == nil {
		return nil, nil
	}
	asOf, err := b.asOfOptions(n.AsOf)
	if err != nil {
		return nil, err
	}
	var opened table.Table
	switch {
	case b.isPath(n.Name):
		opened, err = b.pastOfPath(n.Name, asOf)
	case len(n.Name) < 3:
		opened, err = b.pastOfStored(n.Name, f, asOf)
	default:
		opened, err = b.openOnce(n.Name, asOf, func() (table.Table, error) {
			return b.Catalog.OpenNamed(b.ctx, n.Name, asOf)
		})
	}
	if err != nil {
		return nil, err
	}
	if opened == nil && n.AsOf != nil {
		return nil, sqlerr.UnsupportedFeatureTimeTravel.New(
			"%s has no versions to choose from; only tables of Delta Lake and Iceberg have, and no views",
			quoted(n.Name))
	}
	if opened == nil {
		return nil, nil
	}
	last := n.Name[len(n.Name)-1]
	r, err := b.scan(last, opened)
	if err != nil || b.isPath(n.Name) {
		return r, err
	}
	r = r.as(last)
	if len(n.Name) > 1 {
		r = b.hinted(r, strings.Join(n.Name, "."), f)
	}
	return b.hinted(r, last, f), nil
}

// isPath reports whether a name is provider.`path`.
func (b *binder) isPath(name []string) bool {
	return len(name) == 2 && b.Catalog.ReadsPaths(strings.ToLower(name[0]))
}

// openOnce gives every use of a name with the same AS OF the table that the first one opened.
func (b *binder) openOnce(
	name []string, asOf map[string]string, open func() (table.Table, error),
) (table.Table, error) {
	key := [2]string{fmt.Sprintf("%q", asOf), fmt.Sprintf("%q", name)}
	if opened := b.files[key]; opened != nil {
		return opened, nil
	}
	opened, err := open()
	if err != nil {
		return nil, err
	}
	b.files[key] = opened
	return opened, nil
}

// pastOfPath returns a version of provider.`path`, or nil if the provider's tables have none.
func (b *binder) pastOfPath(name []string, asOf map[string]string) (table.Table, error) {
	provider := strings.ToLower(name[0])
	if !b.Catalog.Traits(provider).HasVersions() {
		return nil, nil
	}
	return b.openOnce(name, asOf, func() (table.Table, error) {
		options := maps.Clone(asOf)
		options["path"] = name[1]
		return b.Catalog.OpenFiles(b.ctx, provider, options, nil)
	})
}

// pastOfStored returns a version of a table of the session's catalog, or nil if the name is anything else.
// What a short name means depends on where it stands, so it does not go through openOnce.
func (b *binder) pastOfStored(name []string, f frame, asOf map[string]string) (table.Table, error) {
	if len(name) == 1 {
		if r, err := b.local(strings.ToLower(name[0]), f.ctes); r != nil || err != nil {
			return nil, err
		}
	}
	database, last, err := SplitName(name, b.Database)
	if err != nil {
		return nil, err
	}
	return b.Catalog.OpenNamed(b.ctx, []string{sessionCatalog, database, last}, asOf)
}

// asOfOptions returns the options that mean the same as a clause, which may be nil.
func (b *binder) asOfOptions(asOf *syntax.AsOf) (map[string]string, error) {
	switch {
	case asOf == nil:
		return nil, nil
	case asOf.Time == nil:
		return map[string]string{table.VersionOption: asOf.Version}, nil
	}
	e, err := b.scope(&relation{}, otherClause("TIMESTAMP AS OF")).bind(asOf.Time)
	if err != nil {
		return nil, err
	}
	if e.IsConstant() && (e.Type.IsDatetime() || e.Type.Kind == types.String) {
		at, err := expr.Constant(b.Dialect.Coerce(e, types.Of(types.Timestamp)), b.Env)
		if err == nil && !at.Null {
			return map[string]string{table.TimestampOption: string(datetime.AppendTimestamp(nil, at.Int)) + "Z"}, nil
		}
	}
	return nil, sqlerr.InvalidTimeTravelTimestampExprInput.New(
		"TIMESTAMP AS OF takes a constant that is a timestamp").At(asOf.Time.Where())
}
