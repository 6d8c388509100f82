// Package parquetfile is Parquet as a format. It joins the reader in package parquet and the writer in package
// parquetwrite, and has Spark's rules for which files give a folder its schema.
package parquetfile

import (
	"cmp"
	"context"
	"slices"

	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/format/codec"
	"github.com/dovetail/dovetail/internal/format/parquet"
	"github.com/dovetail/dovetail/internal/format/parquetwrite"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/value/spark/fileoption"
	"github.com/dovetail/dovetail/internal/value/types"
)

// Format is Parquet.
type Format struct{}

// Info implements format.Format.
func (Format) Info() format.Info {
	return format.Info{
		Name:        "parquet",
		Extensions:  []string{".parquet"},
		ReadSpec:    ReadSpec{},
		ReadsByName: true,
		Lossless:    true,
		HasFooters:  true,
	}
}

// Reading implements format.Format.
func (f Format) Reading(given map[string]string, settings format.Settings) (format.Inferrer, error) {
	options, err := f.Options().Keep(fileoption.Reading, given)
	if err != nil {
		return nil, err
	}
	merge := settings.MergeSchema
	if err := fileoption.SetFlag(&merge, options, "mergeSchema"); err != nil {
		return nil, err
	}
	return func(ctx context.Context, site *format.Site) ([]types.Field, format.ReadSpec, error) {
		if site.Declared != nil {
			return site.Declared, ReadSpec{}, nil
		}
		fields, err := site.MergeSchemas(ctx, schemaFiles(site, merge), func(file *format.File) ([]types.Field, error) {
			return fieldsOf(site.Access, file)
		})
		return fields, ReadSpec{}, err
	}, nil
}

// schemaFiles returns the files whose schemas make a table's, by Spark's rule.
func schemaFiles(site *format.Site, merge bool) []format.File {
	named := func(name string) []format.File {
		isOther := func(f format.File) bool { return storage.Base(f.Path) != name }
		return slices.DeleteFunc(slices.Clone(site.Summaries), isOther)
	}
	if merge {
		summaries := slices.Concat(named(format.FullSummary), named(format.CommonSummary))
		return append(site.FirstFiles(site.Files.Len()), summaries...)
	}
	return slices.Concat(named(format.CommonSummary), named(format.FullSummary), site.FirstFiles(1))[:1]
}

func fieldsOf(access *format.Access, file *format.File) ([]types.Field, error) {
	if format.IsSummary(storage.Base(file.Path)) {
		return parquet.SummaryFields(access.Pinned(file), file.Path, file.Size)
	}
	footer, err := Footer(access, file)
	if err != nil {
		return nil, err
	}
	return footer.Fields(), nil
}

// Writing implements format.Format.
func (Format) Writing(
	options map[string]string, fields []types.Field, settings format.Settings,
) (format.Output, error) {
	compression, err := codec.Parse(cmp.Or(options["compression"], settings.ParquetCodec))
	if err != nil {
		return format.Output{}, err
	}
	if err := parquetwrite.CheckFields(fields); err != nil {
		return format.Output{}, err
	}
	return format.Output{
		Extension: codec.Extension(compression) + ".parquet",
		NewWriter: func(out storage.Writer, resources format.Resources) (format.Writer, error) {
			return parquetwrite.NewWriter(out, fields, resources.Account, parquetwrite.Options{
				Codec:       compression,
				Timestamps:  parquetwrite.TimestampType(settings.ParquetTimestamps),
				BufferBytes: resources.BufferBytes,
				Spill:       resources.Spill,
			})
		},
	}, nil
}
