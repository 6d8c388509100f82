package bind

import (
	"fmt"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/types"
)

// lakeTable binds a table of another catalog, or any that is named with AS OF. It returns nil for the rest.
func (b *binder) lakeTable(n *syntax.Table, f frame) (*relation, error) {
	if len(n.Name) < 3 && n.AsOf == nil {
		return nil, nil
	}
	options, err := b.asOfOptions(n.AsOf)
	if err != nil {
		return nil, err
	}
	format, last := strings.ToLower(n.Name[0]), n.Name[len(n.Name)-1]
	isPath := len(n.Name) == 2 && (format == "delta" || format == "iceberg")
	key := [2]string{fmt.Sprintf("%q", options), fmt.Sprintf("%q", n.Name)}
	switch {
	case len(n.Name) < 3 && !isPath: // What it means depends on where it stands.
		b.files[key], err = b.pastOfStored(n.Name, f, options)
	case b.files[key] != nil:
	case len(n.Name) > 2:
		b.files[key], err = b.Catalog.OpenNamed(b.ctx, n.Name, options)
	default:
		options["path"] = last
		b.files[key], err = b.Catalog.OpenFiles(b.ctx, format, options, nil)
	}
	if b.files[key] == nil {
		if err == nil && n.AsOf != nil {
			err = sqlerr.UnsupportedFeatureTimeTravel.New(
				"%s has no versions to choose from; only tables of Delta Lake and Iceberg have, and no views", quoted(n.Name))
		}
		return nil, err
	}
	r, err := b.scan(last, b.files[key])
	if err != nil || isPath {
		return r, err
	}
	if r = r.as(last); len(n.Name) > 1 {
		r = b.hinted(r, strings.Join(n.Name, "."), f)
	}
	return b.hinted(r, last, f), nil
}

// pastOfStored returns a snapshot of a table of the session's catalog, or nil if the name is anything else.
func (b *binder) pastOfStored(name []string, f frame, options map[string]string) (*dataset.Table, error) {
	if len(name) == 1 {
		if r, err := b.local(strings.ToLower(name[0]), f.ctes); r != nil || err != nil {
			return nil, err
		}
	}
	database, table, err := SplitName(name, b.Database)
	if err != nil || len(name) == 2 && isFileFormat(database) {
		return nil, err
	}
	return b.Catalog.OpenNamed(b.ctx, []string{sessionCatalog, database, table}, options)
}

// asOfOptions returns the options that mean the same as a clause, which may be nil.
func (b *binder) asOfOptions(asOf *syntax.AsOf) (map[string]string, error) {
	switch {
	case asOf == nil:
		return map[string]string{}, nil
	case asOf.Time == nil:
		return map[string]string{"versionasof": asOf.Version}, nil
	}
	e, err := b.scope(&relation{}, otherClause("TIMESTAMP AS OF")).bind(asOf.Time)
	if err != nil {
		return nil, err
	}
	if e.IsConstant() && (e.Type.IsDatetime() || e.Type.Kind == types.String) {
		if at, err := expr.Constant(b.Dialect.Coerce(e, types.Of(types.Timestamp)), b.Env); err == nil && !at.Null {
			return map[string]string{"timestampasof": string(datetime.AppendTimestamp(nil, at.Int)) + "Z"}, nil
		}
	}
	return nil, sqlerr.InvalidTimeTravelTimestampExprInput.New("TIMESTAMP AS OF takes a constant that is a timestamp").At(asOf.Time.Where())
}
