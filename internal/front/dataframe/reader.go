package dataframe

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table"
)

// lowerKeys returns options as the engine takes them.
func lowerKeys(given map[string]string) (map[string]string, error) {
	options := make(map[string]string, len(given))
	for key, value := range given {
		key = strings.ToLower(key)
		if earlier, ok := options[key]; ok && earlier != value {
			return nil, sqlerr.InvalidOptions.New(
				"the option %s is given twice, in different letter case and with different values", key)
		}
		options[key] = value
	}
	return options, nil
}

func (t *translator) read(r *pb.Read) (syntax.Relation, error) {
	if r.GetIsStreaming() {
		return nil, sqlerr.Unsupported("streaming")
	}
	if named := r.GetNamedTable(); named != nil {
		return t.namedTable(named.GetUnparsedIdentifier(), named.GetOptions())
	}
	source := r.GetDataSource()
	providers := t.session.engine.Providers()
	provider := strings.ToLower(cmp.Or(source.GetFormat(), providers.Default()))
	if !providers.Has(provider) {
		return nil, sqlerr.Unsupported("the format %s", provider)
	}
	options, err := lowerKeys(source.GetOptions())
	if err != nil {
		return nil, err
	}
	paths := source.GetPaths()
	if providers.Traits(provider).LoadsNames && len(paths) == 1 && !strings.Contains(paths[0], "/") {
		return t.namedTable(paths[0], options)
	}
	files := &syntax.Files{Format: provider, Paths: paths, Options: options}
	if source.GetSchema() != "" {
		files.Schema, err = schemaFields(source.GetSchema())
	}
	return files, err
}

// namedTable returns a table of a catalog. The only options that it takes are those that amount to an AS OF.
func (t *translator) namedTable(identifier string, given map[string]string) (syntax.Relation, error) {
	name, err := syntax.ParseTableName(identifier)
	if err != nil {
		return nil, err
	}
	options, err := lowerKeys(given)
	if err != nil {
		return nil, err
	}
	named := &syntax.Table{Name: name}
	for _, key := range slices.Sorted(maps.Keys(options)) {
		switch {
		case named.AsOf != nil:
			return nil, sqlerr.InvalidTimeTravelSpec.New("the options choose more than one version of the table")
		case key == table.TimestampOption:
			named.AsOf = &syntax.AsOf{Time: text(options[key])}
		case t.session.engine.Providers().IsVersionOption(key):
			named.AsOf = &syntax.AsOf{Version: options[key]}
		default:
			return nil, sqlerr.Unsupported("the option %s when a table is read by its name", key)
		}
	}
	return named, nil
}
