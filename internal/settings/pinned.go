package settings

import (
	"slices"
	"strings"
)

const (
	sqlPrefix    = "spark.sql."
	legacyPrefix = "legacy."
	unset        = "" // the pin of a setting whose every value departs from the default
)

// A pin is one value of some of Spark's settings, the only one that dovetail implements.
type pin struct {
	value string
	names []string // without sqlPrefix
}

// pins holds the settings of Spark 4.1 that change rows, types, names, written files or
// whether a query fails. Each is pinned to Spark's default.
var pins = []pin{
	{"true", []string{
		"chunkBase64String.enabled",
		"crossJoin.enabled",
		"csv.parser.columnPruning.enabled",
		"decimalOperations.allowPrecisionLoss",
		"defaultColumn.useNullsForMissingDefaultValues",
		"groupByAliases",
		"groupByOrdinal",
		"icu.caseMappings.enabled",
		"json.enableExactStringParsing",
		"json.enablePartialResults",
		"jsonGenerator.ignoreNullFields",
		"lateralColumnAlias.enableImplicitResolution",
		"legacy.followThreeValuedLogicInArrayExists",
		"legacy.histogramNumericPropagateInputType",
		"legacy.literal.pickMinimumPrecision",
		"legacy.viewSchemaBindingMode",
		"legacy.viewSchemaCompensation",
		"orderByOrdinal",
		"parquet.inferTimestampNTZ.enabled",
		"parquet.int96AsTimestamp",
		"prioritizeOrdinalResolutionInSort.enabled",
		"readSideCharPadding",
		"retainGroupColumns",
		"sources.partitionColumnTypeInference.enabled",
		"sources.validatePartitionColumns",
	}},
	{"false", []string{
		"ansi.doubleQuotedIdentifiers",
		"ansi.enforceReservedKeywords",
		"ansi.relationPrecedence",
		"caseSensitive",
		"charAsVarchar",
		"files.ignoreCorruptFiles",
		"files.ignoreInvalidPartitionPaths",
		"files.ignoreMissingFiles",
		"function.concatBinaryAsString",
		"function.eltOutputAsString",
		"optimizer.decorrelateExistsSubqueryLegacyIncorrectCountHandling.enabled",
		"optimizer.decorrelateSubqueryLegacyIncorrectCountHandling.enabled",
		"optimizer.metadataOnly",
		"parquet.binaryAsString",
		"parquet.fieldId.read.enabled",
		"parquet.int96TimestampConversion",
		"parquet.reader.respectUnknownTypeAnnotation.enabled",
		"parquet.writeLegacyFormat",
		"parser.escapedStringLiterals",
		"parser.quotedRegexColumnNames",
		"preserveCharVarcharTypeInfo",
		"stableDerivedColumnAlias.enabled",
	}},
	{"CORRECTED", []string{
		"legacy.ctePrecedencePolicy",
		"legacy.parquet.datetimeRebaseModeInRead",
		"legacy.parquet.datetimeRebaseModeInWrite",
		"legacy.parquet.int96RebaseModeInRead",
		"legacy.parquet.int96RebaseModeInWrite",
		"legacy.timeParserPolicy",
		"parquet.datetimeRebaseModeInRead",
		"parquet.datetimeRebaseModeInWrite",
		"parquet.int96RebaseModeInRead",
		"parquet.int96RebaseModeInWrite",
	}},
	{"ANSI", []string{"storeAssignmentPolicy"}},
	{"EXCEPTION", []string{"mapKeyDedupPolicy"}},
	{"TIMESTAMP_LTZ", []string{"timestampType"}},
	{"UTF8_BINARY", []string{"session.collation.default"}},
	{"_corrupt_record", []string{"columnNameOfCorruptRecord"}},
	{"default", []string{"catalog.spark_catalog.defaultDatabase"}},
	{"parquet", []string{"sources.default"}},
	{"spark_catalog", []string{"defaultCatalog"}},
	{unset, []string{"binaryOutputStyle"}},
}

// harmlessLegacy holds the beginnings of the legacy settings that cannot change an answer here:
// they concern plans, other systems or Python.
var harmlessLegacy = []string{
	"addSingleFileInAddFile", "allowUntypedScalaUDF", "avro.", "db2.",
	"emptyCurrentDBInCli", "execution.", "mssqlserver.", "mysql.", "oracle.", "postgres.",
	"replaceDatabricksSparkAvro.", "sessionInitWithConfigDefaults", "setCommandRejectsSparkCoreConfs",
	"useV1Command",
}

// pinned returns the only value that the key may have, if it has one.
// A legacy setting that is not named above brings back an old behaviour when true.
func pinned(key string) (string, bool) {
	name, ok := strings.CutPrefix(key, sqlPrefix)
	if !ok {
		return "", false
	}
	for _, p := range pins {
		if slices.Contains(p.names, name) {
			return p.value, true
		}
	}
	name, ok = strings.CutPrefix(name, legacyPrefix)
	if !ok || slices.ContainsFunc(harmlessLegacy, func(start string) bool { return strings.HasPrefix(name, start) }) {
		return "", false
	}
	return "false", true
}
