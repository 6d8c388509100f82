package schedule

import (
	"cmp"
	"context"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/output"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A Destination is a folder of files to be written.
//
// The plan's columns are the files', then those of the key=value folders, and then the bucket if there
// is one. Each partition must be sorted by all but the files'.
type Destination struct {
	// Begin starts the folder. It is called again if the first attempt is given up.
	Begin func() (Folder, error)
	FileLayout
}

// A FileLayout is how rows are put in files.
type FileLayout struct {
	Format   format.Format
	Options  map[string]string
	Settings format.Settings

	Fields       []types.Field // the files', then the folders'
	Folders      int           // how many are the folders'
	Bucketed     bool
	NeverEmpty   bool // a result of no rows gets a file, in which a reader finds its columns
	PerPartition bool // each partition gets a file of its own
	Counted      bool // collect statistics on the way
}

// Output returns how the files are written, or why they cannot be.
func (l FileLayout) Output() (format.Output, error) {
	stored := len(l.Fields) - l.Folders
	// Spark names folders in the option's zone, and FolderOf names them in the session's.
	zone, hasZone := l.Options["timezone"]
	for _, field := range l.Fields[stored:] {
		if hasZone && field.Type.Kind == types.Timestamp && zone != l.Settings.Location().String() {
			return format.Output{}, sqlerr.Unsupported(
				"the option timeZone with a TIMESTAMP partition column; set spark.sql.session.timeZone instead")
		}
	}
	return format.NewOutput(l.Format, l.Options, l.Fields[:stored], l.Settings)
}

// A Folder takes the files of a result. It is safe for concurrent use.
type Folder interface {
	Create(part output.Part) (storage.Writer, error)
	// Abort removes them.
	Abort()
}

// Written is what a write produced.
type Written struct {
	Counts
	Files []DataFile
	Tasks int  // that the partitions were divided among
	Exact bool // the user asked for that many partitions
}

// A DataFile is one file of a write. Its Part says which partition and bucket it has.
type DataFile struct {
	Part  output.Part
	Bytes int64
}

// Bytes returns the size of all the files.
func (w Written) Bytes() (total int64) {
	for _, file := range w.Files {
		total += file.Bytes
	}
	return total
}

// Folders returns the key=value folders that got a file.
func (w Written) Folders() map[string]bool {
	folders := map[string]bool{}
	for _, file := range w.Files {
		folders[file.Part.Folder] = true
	}
	return folders
}

// Write runs the plan and puts its rows in the destination's folder, which the caller must then
// commit or abort. After an error it is aborted already. The files are in the order of the rows.
func (e *Execution) Write(ctx context.Context, to Destination) (Written, error) {
	sink, err := newFileSink(to)
	if err != nil {
		return Written{}, err
	}
	var last *Job
	err = e.run(ctx, func(root *physical.Node) error {
		last = e.newJob(root, root)
		if !to.PerPartition {
			last.Tasks = e.filesFor(root)
		}
		return e.runJob(ctx, last, sink)
	})
	if err == nil && to.NeverEmpty && len(sink.files) == 0 {
		err = e.writeEmptyFile(sink)
	}
	// A cancel that came after the last row must still keep the caller from committing.
	err = cmp.Or(err, ctx.Err())
	if err != nil {
		sink.abort()
		return Written{}, err
	}
	written := sink.written()
	written.Tasks = last.Tasks
	written.Exact = last.Root.HasExactPartitions()
	return written, nil
}

func (e *Execution) writeEmptyFile(sink *fileSink) error {
	r := e.newResources(sink.purpose(), 0)
	defer freeResources(r)
	files := &taskFiles{sink: sink, resources: r}
	if err := files.startFile(nil); err != nil {
		return err
	}
	return files.finishFile()
}

// filesFor returns how many files a result gets: as many as the user asked for partitions, or else
// enough to keep the workers busy to the end, and each file at about a gibibyte or less.
func (e *Execution) filesFor(root *physical.Node) int {
	const (
		filesPerThread = 8
		fileBytes      = 1 << 30
	)
	partitions := root.Partitioning.Count
	if root.HasExactPartitions() {
		return partitions
	}
	wanted := max(float64(filesPerThread*e.config.Threads), root.Estimate.Bytes/fileBytes)
	return int(min(float64(partitions), wanted))
}
