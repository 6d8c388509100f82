// Package sparksource knows what Spark calls its data sources, whether or not dovetail has a provider for them.
package sparksource

import (
	"path"
	"slices"
	"strings"
)

// Noop is the source that takes rows and stores none, with which jobs time their queries.
const Noop = "noop"

// ReadsPaths reports whether Spark takes name.`path` for files of a source, rather than for a table of a database.
func ReadsPaths(name string) bool {
	switch name {
	case "parquet", "csv", "json", "orc", "avro", "text", "xml", "binaryfile", "delta", "iceberg":
		return true
	}
	return false
}

// StoredAs returns the source that Hive's STORED AS stands for with a keyword, which is in upper case.
// It knows only the formats whose files are the same under Hive's conventions and under Spark's.
func StoredAs(keyword string) (name string, ok bool) {
	if keyword == "PARQUET" {
		return "parquet", true
	}
	return "", false
}

// IsHiveOption reports whether a property of a Hive table says how its files are compressed or encrypted.
// For a table with USING, only an option does.
func IsHiveOption(property string) bool {
	return property == "parquet.compression" ||
		strings.HasPrefix(property, "parquet.encryption.") ||
		strings.HasPrefix(property, "parquet.crypto.")
}

// OfScan returns the source that a scan of files reads, given the text that follows the node's name in a plan.
// It reports false unless that source and the path are sure to give a table with the scan's columns.
func OfScan(arguments string) (name string, ok bool) {
	name, _, _ = strings.Cut(strings.ToLower(arguments), " ")
	if !slices.Contains([]string{"parquet", "orc", "json", "csv", "avro", "delta"}, name) {
		return "", false
	}
	// A scan of a lake goes by the format of its data files, which read by themselves have deleted rows too.
	// Only Spark's index of files gives it away or, in our plans, the version after the location.
	for _, lake := range [...]struct{ sign, name string }{
		{"DeltaFileIndex", "delta"},
		{"Location: Tahoe", "delta"},
		{" (Delta version ", "delta"},
		{" (Iceberg snapshot ", "iceberg"},
		{" (Iceberg, no snapshot)", "iceberg"},
	} {
		if strings.Contains(arguments, lake.sign) {
			return lake.name, true
		}
	}
	return name, true
}

// TrimExtension returns a file's name without the extension of a common format.
func TrimExtension(name string) string {
	if extension := path.Ext(name); slices.Contains([]string{".parquet", ".csv", ".json"}, extension) {
		return strings.TrimSuffix(name, extension)
	}
	return name
}
