package engine

import (
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/value/types"
)

func (s *statement) formats() *format.Registry { return s.session.engine.options.Registry.Formats }

// fileSettings is what the session's settings say about files.
func (s *statement) fileSettings() format.Settings {
	return format.Settings{
		Zone:              s.values.Zone,
		MergeSchema:       s.values.MergeSchema,
		MaxRows:           s.values.MaxRowsPerFile,
		KeepNullFields:    s.env.KeepNullFields,
		ParquetCodec:      s.values.ParquetCodec,
		ParquetTimestamps: s.values.ParquetTimestamps,
	}
}

// formatToWrite returns the format of a name.
func (s *statement) formatToWrite(name string) (format.Format, error) {
	f, ok := s.formats().Find(name)
	if !ok {
		return nil, sqlerr.Unsupported("writing the format %s", name)
	}
	return f, nil
}

// checkWritable fails if the files of a table could not be written.
func (s *statement) checkWritable(t *catalog.Table) error {
	f, err := s.formatToWrite(t.Format)
	if err != nil {
		return err
	}
	_, err = format.NewOutput(f, t.Options, t.Fields()[:len(t.Columns)-t.Folders], s.fileSettings())
	return err
}

// noFiles returns a table that has no files, in the format of a name or else the default.
func (s *statement) noFiles(name, path string, schema []types.Field) *dataset.Table {
	f, ok := s.formats().Find(name)
	if !ok {
		f = s.formats().Default()
	}
	return &dataset.Table{Path: path, Fields: schema, Format: f}
}
