package driver

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/dovetail/dovetail/internal/exec/shuffle"
	"github.com/dovetail/dovetail/internal/run/cluster"
	"github.com/dovetail/dovetail/internal/run/schedule"
)

// defaultMaxFanIn is the most requests for the files of a store, on average over its writers and its readers.
const defaultMaxFanIn = 64

// limitFanIn merges the files of a store if so many tasks would otherwise make too many requests:
// each of them asks for its partitions in the file of each writer.
func (d *Driver) limitFanIn(ctx context.Context, store *schedule.Store, readers int) error {
	writers := len(writerStarts(d.filesOf(store).files))
	if writers*readers <= cmp.Or(d.options.MaxFanIn, defaultMaxFanIn)*(writers+readers) {
		return nil
	}
	return d.merge(ctx, store)
}

// writerStarts returns the index of each writer's first file. A task writes all partitions to one file,
// but a group of an earlier merge, which counts as one writer, has a run of files that are cut by partition.
func writerStarts(files []shuffle.File) (starts []int) {
	for i, file := range files {
		if file.From == 0 {
			starts = append(starts, i)
		}
	}
	return starts
}

// merge has the cluster rewrite the files of a store, and replaces them.
func (d *Driver) merge(ctx context.Context, store *schedule.Store) error {
	stored := d.filesOf(store)
	merge := &cluster.Merge{Store: d.describe(store), Pieces: d.planMerge(store, stored.files)}
	assignment := &cluster.Assignment{Prefix: d.newPrefix(), Merge: merge}
	oldPrefixes := stored.prefixes
	// If the merge fails, the store's end removes both the old files and the new.
	stored.prefixes = append(slices.Clip(oldPrefixes), assignment.Prefix)

	var merged []shuffle.File
	absorb := func(_ context.Context, _ int, report *cluster.Report) error {
		if report.Failure != nil {
			return report.Failure.Err()
		}
		merged = append(merged, report.Rows)
		store.AddEvent("tasks that merged its files")
		return nil
	}
	if err := d.assign(ctx, assignment, len(merge.Pieces), absorb); err != nil {
		return err
	}
	d.remove(oldPrefixes)
	stored.files = merged
	stored.prefixes = []string{assignment.Prefix}
	return nil
}

// planMerge puts a store's M writers in √M groups, and cuts each group by partition into pieces that fit a task.
// A task of the merge then asks √M files, and so does a reader after it.
func (d *Driver) planMerge(store *schedule.Store, files []shuffle.File) (pieces []cluster.MergePiece) {
	starts := writerStarts(files)
	writers := len(starts)
	starts = append(starts, len(files))
	groups := int(math.Ceil(math.Sqrt(float64(writers))))

	weights := make([]float64, store.Partitions())
	for partition := range weights {
		weights[partition] = float64(store.Size(partition).Bytes + 1)
	}
	groupBytes := float64(store.Total().Bytes+1) / float64(groups)
	cuts := cutEvenly(weights, math.Ceil(groupBytes/d.taskBytes()))

	for group := range groups {
		members := schedule.Span{From: group, To: group + 1}.Scaled(writers, groups)
		groupFiles := schedule.Span{From: starts[members.From], To: starts[members.To]}
		for _, partitions := range cuts {
			pieces = append(pieces, cluster.MergePiece{Files: groupFiles, Partitions: partitions})
		}
	}
	return pieces
}
