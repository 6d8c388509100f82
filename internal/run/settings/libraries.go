package settings

import "strings"

const hadoopPrefix = "spark.hadoop."

// librarySettings are the settings of Hadoop, Parquet and Iceberg that change what Spark reads or writes.
// All are refused. Package s3 judges the rest of fs.s3a.*, when a bucket is first used.
var librarySettings = []SparkSetting{
	{Key: "fs.permissions.umask-mode", Default: "022", Others: []string{"0022"}},
	{Key: "fs.s3a.committer.staging.conflict-mode", Default: "append"},
	{Key: "mapred.input.pathFilter.class", Default: Undefined},
	{Key: "mapred.output.compress", Default: "false"},
	{Key: "mapreduce.input.linerecordreader.line.maxlength", Default: "2147483647"},
	{Key: "mapreduce.input.pathFilter.class", Default: Undefined},
	{Key: "mapreduce.output.basename", Default: "part"},
	{Key: "mapreduce.output.fileoutputformat.compress", Default: "false"},
	{Key: "parquet.crypto.factory.class", Default: Undefined},
	{Key: "parquet.enable.summary-metadata", Default: "false"},
	{Key: "parquet.encryption.*", Default: Undefined},
	{Key: "parquet.summary.metadata.level", Default: "NONE"},
	{Key: "spark.datasource.iceberg.*", Default: Undefined},
	{Key: "spark.wap.branch", Default: Undefined},
}

// findLibrary also finds a key without spark.hadoop., as Spark passes all of a session's settings on to Hadoop.
func findLibrary(key string) (SparkSetting, bool) {
	name := strings.TrimPrefix(key, hadoopPrefix)
	for _, s := range librarySettings {
		if matches(s.Key, name) {
			s.Class = Refused
			return s, true
		}
	}
	return SparkSetting{}, false
}
