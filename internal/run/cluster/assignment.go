package cluster

import (
	"github.com/dovetail/dovetail/internal/exec/shuffle"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/run/cluster/scratch"
	"github.com/dovetail/dovetail/internal/run/schedule"
	"github.com/dovetail/dovetail/internal/table/output"
)

// An Assignment is a job for a cluster, as plain data. It has either a Stage or a Merge.
type Assignment struct {
	Prefix string // of the names of all files that its workers write
	Stage  *Stage
	Merge  *Merge
}

// A Stage is work whose tasks are divided among those of the cluster.
type Stage struct {
	Work   schedule.Work
	Spans  []schedule.Span     // one for each task of the cluster
	Stores map[int]SharedStore // those that the work reads, by ID
}

// A Merge rewrites the files of a store into fewer for each partition. It is the second level of an
// exchange with many writers and many readers.
type Merge struct {
	Store  SharedStore
	Pieces []MergePiece // one for each task of the cluster
}

// A MergePiece is some partitions of some of a store's files, which become one file.
type MergePiece struct {
	Files      schedule.Span
	Partitions schedule.Span
}

// A SharedStore is a store whose rows are in scratch files.
type SharedStore struct {
	Columns    []expr.Column
	Partitions int
	Summary    shuffle.Summary // without sizes, which the files have
	Files      []shuffle.File
	Readers    int // the exchanges in the plan that read it
}

// A Report is what an attempt at a task made.
type Report struct {
	schedule.Report

	Rows    shuffle.File    // has no name if the attempt left no rows
	Summary shuffle.Summary // of those rows
	Files   []DataFile

	// Failure is the error that ended the attempt. Any rows came before it.
	Failure *Failure
}

// A DataFile is a file of a write that waits in scratch storage. The driver copies those of the attempts that
// count into the write's folder, so that no worker ever writes there.
type DataFile struct {
	Part output.Part
	scratch.File
}
