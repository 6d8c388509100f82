// Package write puts the rows of a query in a folder or a table.
//
// Every write goes one way. A plan.Write makes data files in a place where no reader sees them. Their destination then
// makes one commit: the files that come, those that go, and a check that the query's own input has not been changed by
// anyone else. A write that returns an error has changed nothing, unless the error says that its state is unknown.
// What goes wrong after the commit is only a warning.
//
// There are two destinations: a folder that is no table ([Writer.ToPath]), and a table of the session's catalog
// ([Writer.ToTable]). Packages output and catalog make their commits atomic. This one decides what they commit.
package write

import (
	"context"
	"fmt"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine/tables"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/run/schedule"
	"github.com/dovetail/dovetail/internal/run/settings"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/table/output"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A Query is a bound plan, and the way to run it within its statement.
type Query struct {
	Plan plan.Node
	// Execute plans root, which is Plan or is built over it, passes its execution to run, and records its profile.
	Execute func(ctx context.Context, root plan.Node, run func(*schedule.Execution) error) error
}

// Fields returns the columns of the query's rows.
func (q Query) Fields() []types.Field {
	var fields []types.Field
	for _, c := range q.Plan.Output() {
		fields = append(fields, types.Field{Name: c.Name, Type: c.Type, Nullable: c.Nullable})
	}
	return fields
}

// A Writer is what one statement's writes need of it.
type Writer struct {
	Tables *tables.Reader // with the catalog, the store, the formats and the settings for files
	Values settings.Values
	Env    expr.Env
	IDs    *expr.IDs
	// Lease is how long a commit to an object store may be silent, or 0 for the default.
	Lease time.Duration

	// BeginFolder is output.Begin in the statement's store.
	BeginFolder func(ctx context.Context, dir string, options output.Options) (output.Folder, error)
	// WrapFolder returns what takes the data files in place of a folder that has been begun, which is mostly that
	// folder. The name is that of a managed table, or nil for any other destination.
	WrapFolder func(folder schedule.Folder, managed *catalog.Name) schedule.Folder
	// Warn tells the user something that does not stop the statement.
	Warn func(warnings ...string)
}

// A destination takes the data files of a write, and commits them.
type destination interface {
	// begin starts the folder that takes the files. It is called again if an attempt is given up.
	begin(ctx context.Context) (schedule.Folder, error)
	// commit publishes the files of the last attempt.
	commit(ctx context.Context, written schedule.Written) (output.Outcome, error)
	// managedTable returns the name of the destination if it is a managed table, and otherwise nil.
	managedTable() *catalog.Name
}

// Format returns the format of a name.
func (w *Writer) Format(name string) (format.Format, error) {
	f, ok := w.Tables.Formats.Find(name)
	if !ok {
		return nil, sqlerr.Unsupported("writing the format %s", name)
	}
	return f, nil
}

// CheckWritable fails if the files of a table could not be written.
func (w *Writer) CheckWritable(t *catalog.Table) error {
	f, err := w.Format(t.Format)
	if err != nil {
		return err
	}
	_, err = format.NewOutput(f, t.Options, t.Fields()[:len(t.Columns)-t.Folders], w.Tables.Env.Settings)
	return err
}

// Files leaves the query's rows in the folder that begin returned last, and commits nothing. The node says how they are
// written, and its input is not used.
func (w *Writer) Files(
	ctx context.Context, q Query, node plan.Write, begin func() (schedule.Folder, error),
) (schedule.Written, error) {
	fileSettings := w.Tables.Env.Settings
	if node.Scratch {
		fileSettings = fileSettings.ForScratch()
	}
	to := schedule.Destination{Begin: begin, FileLayout: schedule.FileLayout{
		Format:       node.Format,
		Options:      node.Options,
		Settings:     fileSettings,
		Fields:       q.Fields(),
		Folders:      node.Folders,
		Bucketed:     node.Buckets != nil,
		Counted:      node.ForTable,
		PerPartition: node.PerPartition,
		NeverEmpty:   !node.ForTable && node.Folders == 0,
	}}
	if _, err := to.Output(); err != nil { // Bad options are refused before any row is computed.
		return schedule.Written{}, err
	}
	node.Input = q.Plan
	arranged, err := node.ArrangedInput(w.IDs)
	if err != nil {
		return schedule.Written{}, err
	}
	var written schedule.Written
	err = q.Execute(ctx, arranged, func(e *schedule.Execution) (err error) {
		written, err = e.Write(ctx, to)
		return err
	})
	return written, err
}

// run writes the query's rows to a destination, and commits them.
func (w *Writer) run(ctx context.Context, q Query, node plan.Write, to destination) (schedule.Written, error) {
	written, err := w.Files(ctx, q, node, func() (schedule.Folder, error) {
		folder, err := to.begin(ctx)
		if err != nil {
			return nil, err
		}
		return w.WrapFolder(folder, to.managedTable()), nil
	})
	if err != nil {
		return written, err
	}
	return written, w.commit(ctx, to, written)
}

// commit fails only if the write has not happened.
func (w *Writer) commit(ctx context.Context, to destination, written schedule.Written) error {
	outcome, err := to.commit(ctx, written)
	if outcome.Leftover != nil {
		w.Warn(fmt.Sprint("the write is done, and the next one will tidy up: ", outcome.Leftover))
	}
	return err
}

// outputOptions returns those for writing the rows of a plan. The write may remove what the plan reads through its own
// listings, which the caller verifies, and no other input.
func (w *Writer) outputOptions(mode output.Mode, rows plan.Node, own []*dataset.Table) output.Options {
	options := output.Options{Mode: mode, Lease: w.Lease, NoSuccessMarker: w.Values.NoSuccessMarker}
	if mode.Removes() {
		options.Inputs = tables.InputFiles(rows, own)
	}
	return options
}

// FolderNames returns the names that a write gives the key=value folders of a partition, each with a slash after it.
func (w *Writer) FolderNames(fields []types.Field, values []types.Value) []string {
	folders := make([]string, len(fields))
	for i, field := range fields {
		folders[i] = schedule.FolderOf(field, values[i], w.Env)
	}
	return folders
}
