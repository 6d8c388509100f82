package profile

import (
	"slices"
	"strings"
)

// maxSettingLength is more than any number, size or mode needs.
const maxSettingLength = 64

// shownSettings are those that bear on joins and never hold a secret.
var shownSettings = []string{
	"dovetail.planner",
	"dovetail.join.allowLossyKeyCast",
	"dovetail.join.runtimeFilters",
	"dovetail.optimizer.enabled",
	"spark.default.parallelism",
	"spark.driver.maxResultSize",
	"spark.driver.memory",
	"spark.dynamicAllocation.enabled",
	"spark.executor.cores",
	"spark.executor.instances",
	"spark.executor.memory",
	"spark.executor.memoryOverhead",
	"spark.memory.fraction",
	"spark.memory.offHeap.enabled",
	"spark.memory.offHeap.size",
	"spark.speculation",
	"spark.sql.adaptive.advisoryPartitionSizeInBytes",
	"spark.sql.adaptive.autoBroadcastJoinThreshold",
	"spark.sql.adaptive.coalescePartitions.enabled",
	"spark.sql.adaptive.coalescePartitions.initialPartitionNum",
	"spark.sql.adaptive.coalescePartitions.minPartitionSize",
	"spark.sql.adaptive.coalescePartitions.parallelismFirst",
	"spark.sql.adaptive.enabled",
	"spark.sql.adaptive.forceOptimizeSkewedJoin",
	"spark.sql.adaptive.localShuffleReader.enabled",
	"spark.sql.adaptive.maxShuffledHashJoinLocalMapThreshold",
	"spark.sql.adaptive.nonEmptyPartitionRatioForBroadcastJoin",
	"spark.sql.adaptive.skewJoin.enabled",
	"spark.sql.adaptive.skewJoin.skewedPartitionFactor",
	"spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes",
	"spark.sql.ansi.enabled",
	"spark.sql.autoBroadcastJoinThreshold",
	"spark.sql.broadcastTimeout",
	"spark.sql.bucketing.coalesceBucketsInJoin.enabled",
	"spark.sql.cbo.enabled",
	"spark.sql.exchange.reuse",
	"spark.sql.files.maxPartitionBytes",
	"spark.sql.join.preferSortMergeJoin",
	"spark.sql.maxBroadcastTableSize",
	"spark.sql.shuffle.partitions",
	"spark.sql.sources.bucketing.enabled",
	"spark.sql.sources.v2.bucketing.enabled",
	"spark.sql.ui.explainMode",
}

// Allowed returns those of the settings that are on the allow-list, or nil. Others can hold secrets.
func Allowed(settings map[string]string) map[string]string {
	var allowed map[string]string
	for key, value := range settings {
		if len(value) > maxSettingLength || !slices.Contains(shownSettings, key) {
			continue
		}
		if allowed == nil {
			allowed = map[string]string{}
		}
		allowed[strings.Clone(key)] = strings.Clone(value) // Neither keeps alive the text that it was cut from.
	}
	return allowed
}
