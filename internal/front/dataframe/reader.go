package dataframe

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
	"github.com/dovetail/dovetail/internal/sql/syntax"
)

const defaultFormat = "parquet"

// lowerKeys returns options as the engine takes them.
func lowerKeys(given map[string]string) (map[string]string, error) {
	options := make(map[string]string, len(given))
	for key, value := range given {
		if earlier, ok := options[strings.ToLower(key)]; ok && earlier != value {
			return nil, sqlerr.InvalidOptions.New("the option %s is given twice, in different letter case and with different values", strings.ToLower(key))
		}
		options[strings.ToLower(key)] = value
	}
	return options, nil
}

func readerOf(r *pb.Read) (_ syntax.Relation, err error) {
	if r.GetIsStreaming() {
		return nil, sqlerr.Unsupported("streaming")
	}
	if named := r.GetNamedTable(); named != nil {
		return namedTable(named)
	}
	source := r.GetDataSource()
	files := &syntax.Files{Format: strings.ToLower(cmp.Or(source.GetFormat(), defaultFormat)), Paths: source.GetPaths()}
	if !slices.Contains([]string{"parquet", "csv", "json", "text", "delta", "iceberg"}, files.Format) {
		return nil, sqlerr.Unsupported("the format %s", files.Format)
	}
	if files.Options, err = lowerKeys(source.GetOptions()); err != nil {
		return nil, err
	}
	if files.Format == "iceberg" && len(files.Paths) == 1 && !strings.Contains(files.Paths[0], "/") { // Iceberg takes that for a name.
		return namedTable(&pb.Read_NamedTable{UnparsedIdentifier: files.Paths[0], Options: files.Options})
	}
	if source.GetSchema() != "" {
		files.Schema, err = schemaFields(source.GetSchema())
	}
	return files, err
}

func namedTable(r *pb.Read_NamedTable) (syntax.Relation, error) {
	name, err := syntax.ParseTableName(r.GetUnparsedIdentifier())
	if err != nil {
		return nil, err
	}
	options, err := lowerKeys(r.GetOptions())
	table := &syntax.Table{Name: name}
	for _, key := range slices.Sorted(maps.Keys(options)) {
		switch {
		case table.AsOf != nil:
			return nil, sqlerr.InvalidTimeTravelSpec.New("the options choose more than one version of the table")
		case key == "timestampasof":
			table.AsOf = &syntax.AsOf{Time: text(options[key])}
		case key == "versionasof" || key == "snapshot-id" || key == "branch" || key == "tag":
			table.AsOf = &syntax.AsOf{Version: options[key]}
		default:
			return nil, sqlerr.Unsupported("the option %s when a table is read by its name", key)
		}
	}
	return table, err
}
