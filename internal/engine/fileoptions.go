package engine

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/format/filewrite"
	"github.com/dovetail/dovetail/internal/format/parquetwrite"
	"github.com/dovetail/dovetail/internal/format/textfile"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/spark/fileoption"
)

// writeDefaults is what the session's settings say about the files that a statement writes.
func (s *statement) writeDefaults() filewrite.Defaults {
	return filewrite.Defaults{
		ParquetCodec:      s.values.ParquetCodec,
		ParquetTimestamps: parquetwrite.TimestampType(s.values.ParquetTimestamps),
		MaxRows:           s.values.MaxRowsPerFile,
		Env:               s.env,
	}
}

// readOptions returns how to read files of a format, from the given options and the session's settings.
func (s *statement) readOptions(format string, given map[string]string) (read dataset.Options, err error) {
	read = dataset.Options{MergeSchema: s.values.MergeSchema, Zone: s.values.Zone, Budget: s.session.engine.budget}
	switch format {
	case formatByName:
		read.ByName = true
		return read, nil
	case "parquet":
	case textfile.CSV, textfile.JSON, textfile.Text:
		if read.Text, err = textfile.ReadOptions(format, given, s.values.Zone); err != nil {
			return read, err
		}
	default:
		return read, sqlerr.Unsupported("the file format %s", format)
	}
	options, err := fileoption.Keep(format, fileoption.Reading, given)
	if err != nil {
		return read, err
	}
	read.Listing = dataset.Listing{Base: options["basepath"], Names: options["pathglobfilter"]}
	if zone, ok := options["timezone"]; ok {
		if read.Zone, err = datetime.LoadZone(zone); err != nil {
			return read, err
		}
	}
	return read, cmp.Or(
		setFlag(&read.Recursive, options, "recursiveFileLookup"),
		setFlag(&read.MergeSchema, options, "mergeSchema"),
	)
}

// setFlag gives a flag the value of an option, if that is given.
func setFlag(flag *bool, options map[string]string, name string) (err error) {
	value, ok := options[strings.ToLower(name)]
	if !ok {
		return nil
	}
	if *flag, err = strconv.ParseBool(strings.ToLower(value)); err != nil {
		return sqlerr.InvalidOptions.New("the option %s must be true or false, not %q", name, value)
	}
	return nil
}
