package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/dovetail/dovetail/internal/dataset"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/output"
	"github.com/dovetail/dovetail/internal/plan"
	"github.com/dovetail/dovetail/internal/schedule"
	"github.com/dovetail/dovetail/internal/types"
)

// A layout is how rows are put in files.
type layout struct {
	format          string
	options         map[string]string
	folders         int              // how many of the last columns go to key=value folders
	buckets         *dataset.Buckets // or nil
	isTable         bool             // its schema is kept elsewhere, and so are its statistics
	keepsPartitions bool             // each gets a file
	discards        bool             // a rehearsal has no use for the files
}

// writeFolder writes the rows to a path.
func (q *Query) writeFolder(ctx context.Context, dir string, l layout, options output.Options) (written schedule.Written, err error) {
	if dir, err = dataset.StorePath(dir); err != nil {
		return written, err
	}
	store := q.statement.store(ctx)
	if err := cmp.Or(output.Check(store, dir, options), q.statement.catalog().CheckUnmanaged(dir)); err != nil {
		return written, err
	}
	var folder output.Folder
	l.discards = q.statement.isUnread(nil)
	written, err = q.writeFiles(ctx, l, func() (_ schedule.Folder, err error) {
		folder, err = q.statement.beginFolder(ctx, dir, options)
		return folder, err
	})
	if err != nil {
		return written, err
	}
	return written, folder.Commit()
}

// writeFiles leaves the rows in the folder that begin returned last, for the caller to commit.
func (q *Query) writeFiles(ctx context.Context, l layout, begin func() (schedule.Folder, error)) (written schedule.Written, err error) {
	s := q.statement
	to := schedule.Destination{Begin: begin, FileLayout: schedule.FileLayout{
		Format: l.format, Options: l.options, Defaults: s.writeDefaults(), Fields: q.Fields(), Folders: l.folders,
		Bucketed: l.buckets != nil, Counted: l.isTable, PerPartition: l.keepsPartitions, NeverEmpty: !l.isTable && l.folders == 0,
	}}
	if l.discards {
		to.Begin = func() (schedule.Folder, error) {
			folder, err := begin()
			return discardingFolder{folder}, err
		}
	}
	if _, err = to.Choose(); err != nil {
		return written, err
	}
	arranged := *q
	if arranged.plan, err = l.arrange(q.plan, &s.ids); err != nil {
		return written, err
	}
	err = arranged.execute(ctx, toFiles, func(e *schedule.Execution) (err error) {
		written, err = e.Write(ctx, to)
		return err
	})
	return written, err
}

// arrange brings together the rows of each folder and bucket, so that each gets one file and only
// one is open at a time. If the query itself partitions or sorts its rows, they stay in its partitions.
func (l layout) arrange(n plan.Node, ids *expr.IDs) (plan.Node, error) {
	if l.folders == 0 && l.buckets == nil {
		return n, nil
	}
	project := &plan.Project{Input: n, Columns: expr.KeepAll(n.Output())}
	firstPlace := len(project.Columns) - l.folders
	for i, c := range project.Columns[firstPlace:] {
		if c.Expr.Type.Kind == types.String { // No folder can be named after an empty string.
			e, err := expr.Call("nullif", c.Expr, text(""))
			if err != nil {
				return nil, err
			}
			project.Columns[firstPlace+i] = expr.Named{ID: ids.Next(), Name: c.Name, Expr: e}
		}
	}
	var sortedBy []int
	if l.buckets != nil {
		bucket, err := bucketOf(project.Columns, l.buckets)
		if err != nil {
			return nil, err
		}
		project.Columns, sortedBy = append(project.Columns, expr.Named{ID: ids.Next(), Name: "bucket", Expr: bucket}), l.buckets.SortedBy
	}
	columns, sort := project.Output(), &plan.Sort{Input: project, PerPartition: true}
	var places []*expr.Expr
	for _, c := range columns[firstPlace:] {
		places, sort.Keys = append(places, expr.Ref(c)), append(sort.Keys, expr.SortKey{Expr: expr.Ref(c), NullsFirst: true})
	}
	for _, field := range sortedBy {
		sort.Keys = append(sort.Keys, expr.SortKey{Expr: expr.Ref(columns[field]), NullsFirst: true})
	}
	if !arrangesItself(n) {
		sort.Input = &plan.Repartition{Input: project, Keys: slices.Clip(places), Shuffle: true}
	}
	return sort, nil
}

func bucketOf(columns []expr.Named, buckets *dataset.Buckets) (*expr.Expr, error) {
	var keys []*expr.Expr
	for _, field := range buckets.Fields {
		keys = append(keys, columns[field].Expr)
	}
	hash, err := expr.Call("hash", keys...)
	if err != nil {
		return nil, err
	}
	return expr.Call("pmod", hash, expr.Literal(hash.Type, types.Value{Int: int64(buckets.Count)}))
}

func arrangesItself(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Project:
		return arrangesItself(n.Input)
	case *plan.Cached:
		return arrangesItself(n.Input)
	case *plan.Sort, *plan.Repartition:
		return true
	}
	return false
}
