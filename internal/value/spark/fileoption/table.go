package fileoption

import "slices"

// Of returns the options of a format, or nil if there is no such format.
// integration/settings_test.go holds those of files against Spark's own lists.
func Of(format string) []Option {
	switch format {
	case "parquet":
		return slices.Concat(parquetOptions, fileOptions, habitualOptions)
	case "text":
		return slices.Concat(textOptions, fileOptions, habitualOptions)
	case "csv":
		return slices.Concat(csvOptions, recordOptions, fileOptions, habitualOptions)
	case "json":
		return slices.Concat(jsonOptions, recordOptions, fileOptions, habitualOptions)
	case "delta":
		return slices.Concat(deltaOptions, lakeOptions, habitualOptions)
	case "iceberg":
		return slices.Concat(icebergOptions, lakeOptions, habitualOptions)
	}
	return nil
}

// classes are those of an option in reading, in writing and in a function.
type classes = [3]Class

// fileOptions are those of every format of files.
var fileOptions = []Option{
	{Name: "path", Classes: classes{Honoured, Honoured, Harmless}},
	{Name: "basePath", Classes: classes{Honoured, Harmless, Harmless}},
	{Name: "pathGlobFilter", Classes: classes{Honoured, Harmless, Harmless}},
	{Name: "recursiveFileLookup", Classes: classes{Honoured, Harmless, Harmless}},
	{Name: "timeZone", Classes: classes{Honoured, Honoured, Honoured}},
	{Name: "maxRecordsPerFile", Classes: classes{Harmless, Honoured, Harmless}},
	{Name: "partitionOverwriteMode", Classes: classes{Harmless, Honoured, Harmless}},
	{Name: "ignoreCorruptFiles", Classes: classes{Refused, Harmless, Harmless}, Default: "false"},
	{Name: "ignoreMissingFiles", Classes: classes{Refused, Harmless, Harmless}, Default: "false"},
	{Name: "ignoreInvalidPartitionPaths", Classes: classes{Refused, Harmless, Harmless}, Default: "false"},
	{Name: "modifiedBefore", Classes: classes{Refused, Harmless, Harmless}},
	{Name: "modifiedAfter", Classes: classes{Refused, Harmless, Harmless}},
}

// habitualOptions are options that jobs pass whatever the format. A format's own row goes before the one here.
var habitualOptions = []Option{
	{Name: "header", Classes: classes{Harmless, Harmless, Harmless}},
	{Name: "inferSchema", Classes: classes{Harmless, Harmless, Harmless}},
	{Name: "mergeSchema", Classes: classes{Harmless, Harmless, Harmless}},
	{Name: "overwriteSchema", Classes: classes{Harmless, Harmless, Harmless}},
	{Name: "maxRecordsPerFile", Classes: classes{Harmless, Harmless, Harmless}},
	{Name: "partitionOverwriteMode", Classes: classes{Harmless, Harmless, Harmless}},
}

var parquetOptions = []Option{
	{Name: "compression", Classes: classes{Harmless, Honoured, Harmless}, Alias: "parquet.compression"},
	{Name: "mergeSchema", Classes: classes{Honoured, Harmless, Harmless}},
	{Name: "datetimeRebaseMode", Classes: classes{Refused, Harmless, Harmless}, Default: "CORRECTED"},
	{Name: "int96RebaseMode", Classes: classes{Refused, Harmless, Harmless}, Default: "CORRECTED"},
}

var textOptions = []Option{
	{Name: "compression", Classes: classes{Harmless, Honoured, Harmless}},
	{Name: "lineSep", Classes: classes{Honoured, Honoured, Harmless}},
	{Name: "encoding", Classes: classes{Refused, Refused, Harmless}, Default: "UTF-8"},
	{Name: "wholetext", Classes: classes{Refused, Harmless, Harmless}, Default: "false"},
}

// recordOptions are those that CSV and JSON share.
var recordOptions = []Option{
	{Name: "mode", Classes: classes{Honoured, Harmless, Honoured}},
	{Name: "columnNameOfCorruptRecord", Classes: classes{Honoured, Harmless, Honoured}},
	{Name: "multiLine", Classes: classes{Honoured, Harmless, Harmless}},
	{Name: "lineSep", Classes: classes{Honoured, Honoured, Refused}},
	{Name: "encoding", Classes: classes{Honoured, Honoured, Refused}, Default: "UTF-8", Alias: "charset"},
	{Name: "dateFormat", Classes: classes{Honoured, Honoured, Honoured}},
	{Name: "timestampFormat", Classes: classes{Honoured, Honoured, Honoured}},
	{Name: "timestampNTZFormat", Classes: classes{Honoured, Honoured, Honoured}},
	// Types are inferred from all rows, which Spark's sample stands for.
	{Name: "samplingRatio", Classes: classes{Harmless, Harmless, Harmless}},
	{Name: "locale", Classes: classes{Refused, Refused, Refused}, Default: "en-US"},
	{Name: "enableDateTimeParsingFallback", Classes: classes{Refused, Harmless, Refused}},
	{Name: "singleVariantColumn", Classes: classes{Refused, Refused, Refused}},
	// Spark has none of the rest.
	{Name: "detect", Classes: classes{Honoured, Refused, Refused}, Default: "false"},
}

var csvOptions = []Option{
	{Name: "sep", Classes: classes{Honoured, Honoured, Honoured}, Alias: "delimiter"},
	{Name: "compression", Classes: classes{Harmless, Honoured, Harmless}, Alias: "codec"},
	{Name: "quote", Classes: classes{Honoured, Honoured, Honoured}},
	{Name: "escape", Classes: classes{Honoured, Honoured, Honoured}},
	{Name: "comment", Classes: classes{Honoured, Honoured, Honoured}},
	{Name: "header", Classes: classes{Honoured, Honoured, Harmless}},
	{Name: "inferSchema", Classes: classes{Honoured, Harmless, Harmless}},
	{Name: "enforceSchema", Classes: classes{Honoured, Harmless, Harmless}},
	{Name: "preferDate", Classes: classes{Honoured, Harmless, Honoured}},
	{Name: "ignoreLeadingWhiteSpace", Classes: classes{Honoured, Honoured, Honoured}},
	{Name: "ignoreTrailingWhiteSpace", Classes: classes{Honoured, Honoured, Honoured}},
	{Name: "nullValue", Classes: classes{Honoured, Honoured, Honoured}},
	{Name: "emptyValue", Classes: classes{Honoured, Honoured, Honoured}},
	{Name: "nanValue", Classes: classes{Honoured, Harmless, Honoured}},
	{Name: "positiveInf", Classes: classes{Honoured, Harmless, Honoured}},
	{Name: "negativeInf", Classes: classes{Honoured, Harmless, Honoured}},
	{Name: "quoteAll", Classes: classes{Harmless, Honoured, Honoured}},
	{Name: "escapeQuotes", Classes: classes{Harmless, Honoured, Honoured}},
	// These size the buffers of Spark's parser.
	{Name: "maxColumns", Classes: classes{Harmless, Harmless, Harmless}},
	{Name: "maxCharsPerColumn", Classes: classes{Harmless, Harmless, Harmless}},
	{Name: "inputBufferSize", Classes: classes{Harmless, Harmless, Harmless}},
	{Name: "unescapedQuoteHandling", Classes: classes{Refused, Harmless, Refused}, Default: "STOP_AT_DELIMITER"},
	{Name: "columnPruning", Classes: classes{Refused, Harmless, Harmless}, Default: "true"},
	{Name: "charToEscapeQuoteEscaping", Classes: classes{Refused, Refused, Refused}},
	{Name: "extension", Classes: classes{Harmless, Refused, Harmless}, Default: "csv"},
	// Spark has none of the rest.
	{Name: "skipRows", Classes: classes{Honoured, Refused, Refused}, Default: "0"},
	{Name: "headerRows", Classes: classes{Honoured, Refused, Refused}, Default: "1"},
	{Name: "footer", Classes: classes{Honoured, Refused, Refused}},
	{Name: "decimalMark", Classes: classes{Honoured, Refused, Refused}},
}

var jsonOptions = []Option{
	{Name: "compression", Classes: classes{Harmless, Honoured, Harmless}},
	{Name: "primitivesAsString", Classes: classes{Honoured, Harmless, Refused}, Default: "false"},
	{Name: "prefersDecimal", Classes: classes{Honoured, Harmless, Refused}, Default: "false"},
	{Name: "inferTimestamp", Classes: classes{Honoured, Harmless, Refused}, Default: "false"},
	{Name: "dropFieldIfAllNull", Classes: classes{Honoured, Harmless, Refused}, Default: "false"},
	{Name: "allowNonNumericNumbers", Classes: classes{Honoured, Harmless, Honoured}},
	{Name: "ignoreNullFields", Classes: classes{Harmless, Honoured, Honoured}},
	{Name: "useUnsafeRow", Classes: classes{Harmless, Harmless, Harmless}},
	{Name: "allowSingleQuotes", Classes: classes{Refused, Harmless, Refused}, Default: "true"},
	{Name: "allowComments", Classes: classes{Refused, Harmless, Refused}, Default: "false"},
	{Name: "allowUnquotedFieldNames", Classes: classes{Refused, Harmless, Refused}, Default: "false"},
	{Name: "allowNumericLeadingZeros", Classes: classes{Refused, Harmless, Refused}, Default: "false"},
	{Name: "allowBackslashEscapingAnyCharacter", Classes: classes{Refused, Harmless, Refused}, Default: "false"},
	{Name: "allowUnquotedControlChars", Classes: classes{Refused, Harmless, Refused}, Default: "false"},
	{Name: "pretty", Classes: classes{Harmless, Refused, Refused}, Default: "false"},
	{Name: "writeNonAsciiCharacterAsCodePoint", Classes: classes{Harmless, Refused, Refused}, Default: "false"},
}

// lakeOptions are those that Delta Lake and Iceberg share.
var lakeOptions = []Option{
	{Name: "path", Classes: classes{Honoured, Refused, Refused}},
	{Name: "versionAsOf", Classes: classes{Honoured, Refused, Refused}},
	{Name: "timestampAsOf", Classes: classes{Honoured, Refused, Refused}},
}

var deltaOptions = []Option{
	{Name: "readChangeFeed", Classes: classes{Refused, Refused, Refused}, Default: "false"},
}

var icebergOptions = []Option{
	{Name: "snapshot-id", Classes: classes{Honoured, Refused, Refused}},
	{Name: "as-of-timestamp", Classes: classes{Honoured, Refused, Refused}},
	{Name: "branch", Classes: classes{Honoured, Refused, Refused}},
	{Name: "tag", Classes: classes{Honoured, Refused, Refused}},
	{Name: "split-size", Classes: classes{Harmless, Refused, Refused}},
	{Name: "lookback", Classes: classes{Harmless, Refused, Refused}},
	{Name: "file-open-cost", Classes: classes{Harmless, Refused, Refused}},
	{Name: "locality", Classes: classes{Harmless, Refused, Refused}},
	{Name: "vectorization-enabled", Classes: classes{Harmless, Refused, Refused}},
	{Name: "batch-size", Classes: classes{Harmless, Refused, Refused}},
	{Name: "start-snapshot-id", Classes: classes{Refused, Refused, Refused}},
	{Name: "end-snapshot-id", Classes: classes{Refused, Refused, Refused}},
}
