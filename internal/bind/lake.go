package bind

import (
	"fmt"
	"strings"

	"github.com/dovetail/dovetail/internal/datetime"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/syntax"
	"github.com/dovetail/dovetail/internal/types"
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
	key := [2]string{fmt.Sprintf("%q", options), fmt.Sprintf("%q", n.Name)}
	switch {
	case b.files[key] != nil:
	case len(n.Name) > 2:
		b.files[key], err = b.Catalog.OpenElsewhere(b.ctx, n.Name, options)
	case len(n.Name) == 2 && (format == "delta" || format == "iceberg"):
		options["path"] = last
		b.files[key], err = b.Catalog.OpenFiles(b.ctx, format, options, nil)
	}
	if b.files[key] == nil {
		if err == nil && n.AsOf != nil {
			err = sqlerr.New("UNSUPPORTED_FEATURE.TIME_TRAVEL",
				"%s has no versions to choose from; those of delta.`path`, iceberg.`path` and Iceberg's catalogs have", quoted(n.Name))
		}
		return nil, err
	}
	r, err := b.scan(last, b.files[key])
	if err != nil || len(n.Name) == 2 {
		return r, err
	}
	return b.hinted(b.hinted(r.as(last), strings.Join(n.Name, "."), f), last, f), nil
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
	return nil, sqlerr.New("INVALID_TIME_TRAVEL_TIMESTAMP_EXPR.INPUT", "TIMESTAMP AS OF takes a constant that is a timestamp").At(asOf.Time.Where())
}
