package driver

import (
	"math"

	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/run/schedule"
	"github.com/dovetail/dovetail/internal/table"
)

// Divide implements schedule.Cluster. Starting a task takes tens of milliseconds, so a small job stays with
// the driver, and a large one gets only as many tasks as fill the slots evenly.
func (d *Driver) Divide(job *schedule.Job) []schedule.Span {
	if job.Tasks == 0 || d.readsPrivateFiles(job.Root) {
		return nil
	}
	weights := make([]float64, job.Tasks)
	for task := range weights {
		weights[task] = job.TaskBytes(task) + 1 // An empty task costs something too.
	}
	total := sum(weights)
	work := total + float64(job.SharedBytes()) + nestedLoopBytes(job.Root)
	if work <= float64(d.options.Settings.DriverBytes) {
		return nil
	}
	if job.Root.HasLastPartition() {
		// That partition reads the match flags that all others left in memory.
		return []schedule.Span{{To: job.Tasks}}
	}
	slots := float64(d.options.Slots)
	waves := math.Ceil(total / d.taskBytes() / slots)
	return cutEvenly(weights, waves*slots)
}

// taskBytes returns about the most that a task of the cluster should read.
func (d *Driver) taskBytes() float64 {
	return float64(d.options.Settings.TaskBytes.Or(d.options.Settings.TaskMemory / 4))
}

func (d *Driver) readsPrivateFiles(root *physical.Node) (reads bool) {
	root.WalkStage(func(n *physical.Node) {
		if scan, ok := n.Op.(*physical.Scan); ok && table.HasPath(scan.Table, d.options.IsPrivate) {
			reads = true
		}
	})
	return reads
}

// nestedLoopBytes returns how many bytes a scan would get through in the time of the stage's joins without keys.
func nestedLoopBytes(root *physical.Node) (bytes float64) {
	const pairsPerByte = 16
	root.WalkStage(func(n *physical.Node) {
		if join, ok := n.Op.(*physical.Join); ok && len(join.Keys) == 0 {
			pairs := max(n.Inputs[0].Estimate.Rows, 0) * max(n.Inputs[1].Estimate.Rows, 0)
			bytes += pairs / pairsPerByte
		}
	})
	return bytes
}

// cutEvenly returns at most count spans of the weights, of about equal sums. It cuts the total into equal
// parts, and a weight belongs to the part that its middle falls in.
func cutEvenly(weights []float64, count float64) (spans []schedule.Span) {
	total := sum(weights)
	var before, lastPart float64
	for i, weight := range weights {
		part := math.Floor((before + weight/2) / total * count)
		if i == 0 || part > lastPart {
			spans = append(spans, schedule.Span{From: i})
			lastPart = part
		}
		spans[len(spans)-1].To = i + 1
		before += weight
	}
	return spans
}

func sum(weights []float64) (total float64) {
	for _, weight := range weights {
		total += weight
	}
	return total
}
