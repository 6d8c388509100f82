package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/run/profile"
)

const (
	broadcastKey         = "spark.sql.autoBroadcastJoinThreshold"
	adaptiveBroadcastKey = "spark.sql.adaptive.autoBroadcastJoinThreshold"
	adaptiveKey          = "spark.sql.adaptive.enabled"
	advisoryKey          = "spark.sql.adaptive.advisoryPartitionSizeInBytes"
	initialPartitionsKey = "spark.sql.adaptive.coalescePartitions.initialPartitionNum"
	partitionsKey        = "spark.sql.shuffle.partitions"
	skewJoinKey          = "spark.sql.adaptive.skewJoin.enabled"
	skewFactorKey        = "spark.sql.adaptive.skewJoin.skewedPartitionFactor"
	skewThresholdKey     = "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes"
	forceSkewKey         = "spark.sql.adaptive.forceOptimizeSkewedJoin"
)

// Spark's defaults.
const (
	defaultBroadcastBytes = 10 << 20
	defaultAdvisoryBytes  = 64 << 20
	defaultSkewBytes      = 256 << 20
	defaultSkewFactor     = 5
)

// settings are those that a query ran under.
type settings struct {
	app   *profile.Application
	query *profile.Profile
}

func (s settings) text(key string) string {
	return strings.ToLower(strings.TrimSpace(cmp.Or(s.query.Settings[key], s.app.Settings[key])))
}

func (s settings) bytes(key string, otherwise int64) int64 {
	if n, err := memory.ParseSize(s.text(key)); err == nil {
		return n
	}
	return otherwise
}

func (s settings) isDovetail() bool { return s.app.Engine == profile.Dovetail }

// isAuto reports whether the planner is dovetail's own, which Spark's limits on sides and join types do not bind.
func (s settings) isAuto() bool { return s.isDovetail() && s.text("dovetail.planner") != "spark" }

// isBefore reports whether the engine is a Spark older than the version.
func (s settings) isBefore(version string) bool {
	return !s.isDovetail() && s.app.Version != "" && s.app.Version < version // Each part has had one digit.
}

// smallBytes is the size up to which a side counts as small: the broadcast threshold or, where that is off,
// the one before.
func (s settings) smallBytes() int64 {
	for _, text := range []string{s.query.Settings[broadcastKey], s.app.Settings[broadcastKey]} {
		if n, err := memory.ParseSize(text); err == nil && n > 0 {
			return min(n, math.MaxInt64/100)
		}
	}
	return defaultBroadcastBytes
}

// safeBroadcastBytes is the most that a fix asks to broadcast, and the least that counts as oversized.
func (s settings) safeBroadcastBytes() int64 {
	safe := min(10*s.smallBytes(), hugeBroadcastBytes)
	if s.query.Budget > 0 {
		return min(safe, s.query.Budget/4)
	}
	return safe
}

// roundSize writes the least power of two that is at least the size, as a setting's value.
func roundSize(bytes int64) string {
	units := []string{"k", "m", "g", "t"}
	n := int64(1)
	for n < 1<<40 && n<<10 < bytes {
		n *= 2
	}
	for ; n >= 1024 && len(units) > 1; n /= 1024 {
		units = units[1:]
	}
	return strconv.FormatInt(n, 10) + units[0]
}

// settingsFix returns the fix of giving values to settings. Neither comes from a log.
func settingsFix(title string, values map[string]string) *Fix {
	var sql, python []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		sql = append(sql, fmt.Sprintf("SET %s=%s;", key, values[key]))
		python = append(python, fmt.Sprintf("spark.conf.set(%q, %q)", key, values[key]))
	}
	return &Fix{Title: title, SQL: lines(sql...), PySpark: lines(python...), Action: Action{Settings: values}}
}
