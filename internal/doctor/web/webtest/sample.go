// Package webtest makes reports for tests of the pages.
package webtest

import (
	"time"

	"github.com/dovetail/dovetail/internal/doctor"
	"github.com/dovetail/dovetail/internal/run/profile"
)

// Report returns the diagnosis of a skewed join, with every part that a page can show.
// Each of its texts has table in it.
func Report(name, table string) *doctor.Report {
	id := 0
	node := func(name string, role profile.Role, rows int64, took time.Duration, inputs ...*profile.Node) *profile.Node {
		id++
		metrics := &profile.Metrics{Rows: rows, Bytes: 48 * rows, Time: took}
		return &profile.Node{ID: id, Name: name, Role: role, Inputs: inputs, Metrics: metrics}
	}
	side := func(table string, rows int64) *profile.Node {
		scan := node("Scan parquet", profile.Scanning, rows, 2*time.Second)
		scan.Table = table
		scan.Arguments = table + "[id]"
		scan.Columns = []string{table + ".id"}
		return node("Exchange", profile.Shuffling, rows, time.Second, scan)
	}
	join := node("ShuffledHashJoin", profile.Joining, 20_000_000, 40*time.Second, side(table, 20_000_000),
		side("orders", 5_000_000))
	join.Join = &profile.Join{
		Strategy: join.Name, Type: "Inner", Keys: [2][]string{{table + ".id"}, {"id"}}, Build: "right",
	}
	join.Reason = table + " is too large to broadcast"
	join.Notes = []string{"no hint names " + table}
	join.Metrics.Spilled = 300 << 20
	join.Metrics.Events = map[string]int64{"partitions of " + table + " split": 1}
	initial := node("SortMergeJoin", profile.Joining, 0, 0, side(table, 0), side("orders", 0))

	stage := &profile.Stage{ID: 2, Nodes: []int{join.ID}, Elapsed: 31 * time.Second, Failures: 1, OutOfMemory: 1}
	stage.Tasks = []profile.Task{
		{Time: 30 * time.Second, GC: 4 * time.Second, Rows: 6_000_000, Bytes: 288 << 20, Spilled: 300 << 20},
	}
	for i := 1; i < 50; i++ {
		stage.Tasks = append(stage.Tasks, profile.Task{
			Partition: i, Time: time.Duration(900+i*i%400) * time.Millisecond, Rows: 280_000, Bytes: int64(12+i%5) << 20,
		})
	}
	p := &profile.Profile{
		ID:          1,
		Description: "Totals of " + table,
		SQL:         "SELECT * FROM " + table + " JOIN orders USING (id)",
		State:       profile.Succeeded,
		Plan:        node("HashAggregate", profile.Aggregating, 12, 3*time.Second, join),
		Initial:     node("HashAggregate", profile.Aggregating, 0, 0, initial),
		Changes:     []string{"the join of " + table + " became a hash join"},
		Stages:      []*profile.Stage{stage},
		Settings:    map[string]string{"spark.app.name": table},
		Elapsed:     36 * time.Second,
	}

	hot := doctor.Key{Value: "'" + table + "'", Rows: [2]int64{6_000_000, 2}, Placeholder: true}
	j := &doctor.Join{Node: join, Rows: 20_000_000, Data: &doctor.Data{
		Relationship: "many-to-many",
		Rows:         20_000_000,
		HotKeys:      []doctor.Key{hot},
		Multipliers:  []doctor.Key{hot},
		Sides: [2]doctor.KeyCounts{
			{Rows: 20_000_000, Distinct: 4_900_000, Nulls: 120_000, Placeholders: 6_000_000},
			{Rows: 5_000_000, Distinct: 4_999_999},
		},
		NearMisses: []string{"12 keys of " + table + " would match if trimmed"},
	}}
	j.Sides = [2]doctor.Side{
		{Tables: []string{table}, Rows: 20_000_000, Bytes: 915 << 20},
		{Tables: []string{"orders"}, Rows: 5_000_000, Bytes: -1},
	}
	before := doctor.Run{
		Elapsed: p.Elapsed, Strategy: join.Name, LargestTask: 6_000_000, Spilled: 300 << 20, Rows: 12, Checksum: "5f1c09ab",
	}
	after := doctor.Run{
		Elapsed: 9 * time.Second, Strategy: "BroadcastHashJoin", LargestTask: 400_000, Rows: 12, Checksum: "5f1c09ab",
	}
	finding := &doctor.Finding{
		Cause: doctor.Skew, Join: j, Cost: 29 * time.Second, Summary: "One key holds 30% of " + table + ".",
		Evidence: []string{"The largest task read 6,000,000 rows of " + table + ", and the median 280,000."},
		Fixes: []*doctor.Fix{
			{
				Title:   "Broadcast orders to " + table,
				SQL:     "SELECT /*+ BROADCAST(orders) */ *\nFROM " + table,
				PySpark: table + ".join(broadcast(orders))",
				Proof:   &doctor.Proof{Before: before, After: after, Verdict: doctor.SameRows},
			},
			{Title: "Drop the placeholder", SQL: "WHERE id <> " + hot.Value, ChangesRows: true},
			{Title: "Salt the key", Proof: &doctor.Proof{Failure: table + " could not be read"}},
		},
	}
	return &doctor.Report{
		Application: &profile.Application{
			ID:       name,
			Name:     name,
			Engine:   profile.Spark,
			Version:  "4.1.2",
			Source:   "logs/" + table,
			Elapsed:  time.Minute,
			Start:    time.Date(2026, 3, 1, 2, 0, 0, 0, time.UTC),
			Settings: p.Settings,
			Queries:  []*profile.Profile{p},
			Damage:   "it ends within " + table,
		},
		Queries: []*doctor.Query{
			{
				Profile:    p,
				Joins:      []*doctor.Join{j},
				Findings:   []*doctor.Finding{finding},
				NotChecked: []string{"the buckets of " + table},
			},
		},
	}
}
