package plan

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/hashfn"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/value/types"
)

// Write puts its input's rows in data files, which it leaves for a commit to publish. It is always the
// root of a plan, and runs as the sink of the last stage.
type Write struct {
	Input   Node
	Format  format.Format
	Options map[string]string
	Folders int            // how many of the last columns go to key=value folders
	Buckets *table.Buckets // or nil

	ForTable     bool // the schema is kept elsewhere, and so are statistics
	PerPartition bool // each partition of the input gets a file
	Scratch      bool // only dovetail reads the files back
}

// Output implements Node. A write gives files, and no rows.
func (*Write) Output() []expr.Column { return nil }

// Inputs implements Node.
func (n *Write) Inputs() []Node { return []Node{n.Input} }

// WithInputs implements Node.
func (n *Write) WithInputs(inputs []Node) Node {
	clone := *n
	clone.Input = inputs[0]
	return &clone
}

// ArrangedInput returns the input with the rows of each folder and bucket together, so that each gets one file and
// only one is open at a time. The bucket is a last column.
// An input that partitions or sorts its rows keeps its partitions.
func (n *Write) ArrangedInput(ids *expr.IDs) (Node, error) {
	if n.Folders == 0 && n.Buckets == nil {
		return n.Input, nil
	}
	project := &Project{Input: n.Input, Columns: expr.KeepAll(n.Input.Output())}
	firstKey := len(project.Columns) - n.Folders
	for i, c := range project.Columns[firstKey:] {
		if c.Expr.Type.Kind == types.String { // No folder can be named after an empty string.
			e, err := expr.Call("nullif", c.Expr, expr.Literal(c.Expr.Type, types.Value{}))
			if err != nil {
				return nil, err
			}
			project.Columns[firstKey+i] = expr.Named{ID: ids.Next(), Name: c.Name, Expr: e}
		}
	}
	var sortedBy []int
	if n.Buckets != nil {
		bucket, err := bucketOf(project.Columns, n.Buckets)
		if err != nil {
			return nil, err
		}
		project.Columns = append(project.Columns, expr.Named{ID: ids.Next(), Name: "bucket", Expr: bucket})
		sortedBy = n.Buckets.SortedBy
	}
	columns := project.Output()
	sort := &Sort{Input: project, PerPartition: true}
	var keys []*expr.Expr
	for _, c := range columns[firstKey:] {
		keys = append(keys, expr.Ref(c))
		sort.Keys = append(sort.Keys, expr.SortKey{Expr: expr.Ref(c), NullsFirst: true})
	}
	for _, field := range sortedBy {
		sort.Keys = append(sort.Keys, expr.SortKey{Expr: expr.Ref(columns[field]), NullsFirst: true})
	}
	if !arrangesItself(n.Input) {
		sort.Input = &Repartition{Input: project, Keys: slices.Clip(keys), Shuffle: true}
	}
	return sort, nil
}

func bucketOf(columns []expr.Named, buckets *table.Buckets) (*expr.Expr, error) {
	var keys []*expr.Expr
	for _, field := range buckets.Fields {
		keys = append(keys, columns[field].Expr)
	}
	hash, err := hashfn.Murmur3(keys...)
	if err != nil {
		return nil, err
	}
	return expr.Call("pmod", hash, expr.Literal(hash.Type, types.Value{Int: int64(buckets.Count)}))
}

func arrangesItself(n Node) bool {
	switch n := n.(type) {
	case *Project:
		return arrangesItself(n.Input)
	case *Cached:
		return arrangesItself(n.Input)
	case *Sort, *Repartition:
		return true
	}
	return false
}
