package fileoption

import "slices"

// OfFiles returns the table of a file format: its own options, and those of all files.
// integration/settings_test.go holds the built-in formats' tables against Spark's own lists.
func OfFiles(title string, own []Option) Table {
	return Table{Title: title, Options: slices.Concat(own, fileOptions, habitualOptions)}
}

// OfRecords is OfFiles for a format whose records are text, and may be malformed.
func OfRecords(title string, own []Option) Table {
	return Table{Title: title, Options: slices.Concat(own, recordOptions, fileOptions, habitualOptions)}
}

// OfSnapshots returns the table of a source that can be read as of an earlier version.
func OfSnapshots(title string, own []Option) Table {
	return Table{Title: title, Options: slices.Concat(own, snapshotOptions, habitualOptions)}
}

// fileOptions are those of every format of files.
var fileOptions = []Option{
	{Name: "path", Classes: Classes{Honoured, Honoured, Harmless}},
	{Name: "basePath", Classes: Classes{Honoured, Harmless, Harmless}},
	{Name: "pathGlobFilter", Classes: Classes{Honoured, Harmless, Harmless}},
	{Name: "recursiveFileLookup", Classes: Classes{Honoured, Harmless, Harmless}},
	{Name: "timeZone", Classes: Classes{Honoured, Honoured, Honoured}},
	{Name: "maxRecordsPerFile", Classes: Classes{Harmless, Honoured, Harmless}},
	{Name: "partitionOverwriteMode", Classes: Classes{Harmless, Honoured, Harmless}},
	{Name: "ignoreCorruptFiles", Classes: Classes{Refused, Harmless, Harmless}, Default: "false"},
	{Name: "ignoreMissingFiles", Classes: Classes{Refused, Harmless, Harmless}, Default: "false"},
	{Name: "ignoreInvalidPartitionPaths", Classes: Classes{Refused, Harmless, Harmless}, Default: "false"},
	{Name: "modifiedBefore", Classes: Classes{Refused, Harmless, Harmless}},
	{Name: "modifiedAfter", Classes: Classes{Refused, Harmless, Harmless}},
}

// habitualOptions are options that jobs pass whatever the format. A format's own row goes before the one here.
var habitualOptions = []Option{
	{Name: "header", Classes: Classes{Harmless, Harmless, Harmless}},
	{Name: "inferSchema", Classes: Classes{Harmless, Harmless, Harmless}},
	{Name: "mergeSchema", Classes: Classes{Harmless, Harmless, Harmless}},
	{Name: "overwriteSchema", Classes: Classes{Harmless, Harmless, Harmless}},
	{Name: "maxRecordsPerFile", Classes: Classes{Harmless, Harmless, Harmless}},
	{Name: "partitionOverwriteMode", Classes: Classes{Harmless, Harmless, Harmless}},
}

// recordOptions are those of every format whose records are text.
var recordOptions = []Option{
	{Name: "mode", Classes: Classes{Honoured, Harmless, Honoured}},
	{Name: "columnNameOfCorruptRecord", Classes: Classes{Honoured, Harmless, Honoured}},
	{Name: "multiLine", Classes: Classes{Honoured, Harmless, Harmless}},
	{Name: "lineSep", Classes: Classes{Honoured, Honoured, Refused}},
	{Name: "encoding", Classes: Classes{Honoured, Honoured, Refused}, Default: "UTF-8", Alias: "charset"},
	{Name: "dateFormat", Classes: Classes{Honoured, Honoured, Honoured}},
	{Name: "timestampFormat", Classes: Classes{Honoured, Honoured, Honoured}},
	{Name: "timestampNTZFormat", Classes: Classes{Honoured, Honoured, Honoured}},
	// Types are inferred from all rows, which Spark's sample stands for.
	{Name: "samplingRatio", Classes: Classes{Harmless, Harmless, Harmless}},
	{Name: "locale", Classes: Classes{Refused, Refused, Refused}, Default: "en-US"},
	{Name: "enableDateTimeParsingFallback", Classes: Classes{Refused, Harmless, Refused}},
	{Name: "singleVariantColumn", Classes: Classes{Refused, Refused, Refused}},
	// Spark has none of the rest.
	{Name: "detect", Classes: Classes{Honoured, Refused, Refused}, Default: "false"},
}

// snapshotOptions are those of every source that has versions.
var snapshotOptions = []Option{
	{Name: "path", Classes: Classes{Honoured, Refused, Refused}},
	{Name: "versionAsOf", Classes: Classes{Honoured, Refused, Refused}},
	{Name: "timestampAsOf", Classes: Classes{Honoured, Refused, Refused}},
}
