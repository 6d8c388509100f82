package dataframe

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table/sparksource"
)

const overwriteModeOption = "partitionoverwritemode"

// written returns the query and the options of a write.
func (t *translator) written(
	input *pb.Relation, given map[string]string, clusteredBy []string,
) (*syntax.Query, map[string]string, error) {
	if len(clusteredBy) > 0 {
		return nil, nil, sqlerr.Unsupported("clusterBy; use partitionBy or bucketBy")
	}
	options, err := lowerKeys(given)
	if err != nil {
		return nil, nil, err
	}
	tree, err := t.relation(input)
	return &syntax.Query{Relation: tree}, options, err
}

func (t *translator) write(w *pb.WriteOperation) (err error) {
	save := &syntax.Save{
		Format:        strings.ToLower(w.GetSource()),
		PartitionedBy: w.GetPartitioningColumns(),
		SortedBy:      w.GetSortColumnNames(),
		ClusteredBy:   w.GetBucketBy().GetBucketColumnNames(),
		Buckets:       int(w.GetBucketBy().GetNumBuckets()),
		Mode: map[pb.WriteOperation_SaveMode]syntax.SaveMode{
			pb.WriteOperation_SAVE_MODE_APPEND:    syntax.Append,
			pb.WriteOperation_SAVE_MODE_OVERWRITE: syntax.Overwrite,
			pb.WriteOperation_SAVE_MODE_IGNORE:    syntax.SkipIfExists,
		}[w.GetMode()],
	}
	providers := t.session.engine.Providers()
	if save.Format != sparksource.Noop && !providers.Traits(cmp.Or(save.Format, providers.Default())).Writable {
		return sqlerr.Unsupported("writing the format %s", save.Format)
	}
	if save.Query, save.Options, err = t.written(w.GetInput(), w.GetOptions(), w.GetClusteringColumns()); err != nil {
		return err
	}
	switch to := w.GetSaveType().(type) {
	case *pb.WriteOperation_Path:
		if _, both := save.Options["path"]; both {
			return sqlerr.InvalidOptions.New("there is both a path and the option path; give one of them")
		}
		save.Options["path"] = to.Path
	case *pb.WriteOperation_Table:
		if save.Table, err = syntax.ParseTableName(to.Table.GetTableName()); err != nil {
			return err
		}
		if to.Table.GetSaveMethod() == pb.WriteOperation_SaveTable_TABLE_SAVE_METHOD_INSERT_INTO {
			return t.insertInto(save)
		}
		return t.runStatement(save, "saveAsTable "+to.Table.GetTableName())
	}
	return t.runStatement(save, "save "+save.Options["path"])
}

func (t *translator) insertInto(save *syntax.Save) error {
	if save.PartitionedBy != nil || save.ClusteredBy != nil || save.SortedBy != nil {
		return sqlerr.LegacyError1309.New("insertInto takes no partitionBy, bucketBy or sortBy, as the table has its own")
	}
	insert := &syntax.Insert{Name: save.Table, Overwrite: save.Mode == syntax.Overwrite, Query: save.Query}
	session := t.session.engine.Settings()
	mode, isGiven := save.Options[overwriteModeOption]
	if isGiven && insert.Overwrite && !strings.EqualFold(mode, session.Resolve().OverwriteMode) {
		return sqlerr.InvalidOptions.New("Spark's insertInto passes over the option partitionOverwriteMode, " +
			"and would overwrite other partitions than it says; set spark.sql.sources.partitionOverwriteMode instead")
	}
	delete(save.Options, overwriteModeOption)
	return t.insert(insert, save.Options, "insertInto")
}

// insert refuses the options that could change the data, as the table has its own.
func (t *translator) insert(insert *syntax.Insert, options map[string]string, description string) error {
	delete(options, "compression")
	delete(options, "mergeschema") // Only a reader heeds it.
	if len(options) > 0 {
		return sqlerr.Unsupported("the option %s when rows are put in a table that exists; it has its own options",
			slices.Min(slices.Collect(maps.Keys(options))))
	}
	return t.runStatement(insert, description+" "+strings.Join(insert.Name, "."))
}

func (t *translator) writeTo(w *pb.WriteOperationV2) error {
	name, err := syntax.ParseTableName(w.GetTableName())
	if err != nil {
		return err
	}
	query, options, err := t.written(w.GetInput(), w.GetOptions(), w.GetClusteringColumns())
	if err != nil {
		return err
	}
	insert := &syntax.Insert{Name: name, ByName: true, Query: query}
	switch w.GetMode() {
	case pb.WriteOperationV2_MODE_APPEND:
	case pb.WriteOperationV2_MODE_OVERWRITE_PARTITIONS:
		insert.Overwrite = true
		insert.OverwriteMode = "dynamic"
	case pb.WriteOperationV2_MODE_OVERWRITE:
		if !w.GetOverwriteCondition().GetLiteral().GetBoolean() {
			return sqlerr.Unsupported("overwrite with a condition other than lit(True); use overwritePartitions")
		}
		insert.Overwrite = true
		insert.OverwriteMode = "static"
	default:
		return t.createFrom(w, &syntax.CreateTable{Name: name, Options: options, Query: query})
	}
	return t.insert(insert, options, "writeTo")
}

func (t *translator) createFrom(w *pb.WriteOperationV2, create *syntax.CreateTable) error {
	create.Format = strings.ToLower(w.GetProvider())
	create.Replace = w.GetMode() != pb.WriteOperationV2_MODE_CREATE
	if w.GetMode() == pb.WriteOperationV2_MODE_UNSPECIFIED {
		return invalidPlan("writeTo has no mode")
	}
	if w.GetMode() == pb.WriteOperationV2_MODE_REPLACE { // Unlike createOrReplace, it needs the table to exist.
		if _, err := t.session.engine.FindTable(create.Name); err != nil {
			return err
		}
	}
	create.Properties = map[string]string{}
	for key, value := range w.GetTableProperties() {
		switch key {
		case "location":
			create.Options["path"] = value
		case "comment":
			create.Comment = value
		default:
			create.Properties[key] = value
		}
	}
	for _, e := range w.GetPartitioningColumns() {
		name, err := syntax.ParseTableName(e.GetUnresolvedAttribute().GetUnparsedIdentifier())
		if err != nil || len(name) > 1 {
			return sqlerr.Unsupported("partitioning by anything but a column")
		}
		create.PartitionedBy = append(create.PartitionedBy, syntax.ColumnDefinition{Name: name[0]})
	}
	return t.runStatement(create, "writeTo "+w.GetTableName())
}
