package physical

import "github.com/dovetail/dovetail/internal/exec"

// A Builder makes one worker's running operator for a node, whatever its kind.
type Builder interface {
	Scan(op *Scan) (exec.Operator, error)
	Values(op *Values) (exec.Operator, error)
	Range(op *Range) (exec.Operator, error)
	Filter(op *Filter) (exec.Operator, error)
	RuntimeFilter(op *RuntimeFilter) (exec.Operator, error)
	Project(op *Project) (exec.Operator, error)
	Aggregate(op *Aggregate) (exec.Operator, error)
	Window(op *Window) (exec.Operator, error)
	Sort(op *Sort) (exec.Operator, error)
	Top(op *Top) (exec.Operator, error)
	Limit(op *Limit) (exec.Operator, error)
	Generate(op *Generate) (exec.Operator, error)
	Expand(op *Expand) (exec.Operator, error)
	Union(op *Union) (exec.Operator, error)
	Coalesce(op *Coalesce) (exec.Operator, error)
	Exchange(op *Exchange) (exec.Operator, error)
	ShuffleRead(op *ShuffleRead) (exec.Operator, error)
	Join(op *Join) (exec.Operator, error)
}

// BuildWith implements Op.
func (op *Scan) BuildWith(b Builder) (exec.Operator, error) { return b.Scan(op) }

// BuildWith implements Op.
func (op *Values) BuildWith(b Builder) (exec.Operator, error) { return b.Values(op) }

// BuildWith implements Op.
func (op *Range) BuildWith(b Builder) (exec.Operator, error) { return b.Range(op) }

// BuildWith implements Op.
func (op *Filter) BuildWith(b Builder) (exec.Operator, error) { return b.Filter(op) }

// BuildWith implements Op.
func (op *RuntimeFilter) BuildWith(b Builder) (exec.Operator, error) { return b.RuntimeFilter(op) }

// BuildWith implements Op.
func (op *Project) BuildWith(b Builder) (exec.Operator, error) { return b.Project(op) }

// BuildWith implements Op.
func (op *Aggregate) BuildWith(b Builder) (exec.Operator, error) { return b.Aggregate(op) }

// BuildWith implements Op.
func (op *Window) BuildWith(b Builder) (exec.Operator, error) { return b.Window(op) }

// BuildWith implements Op.
func (op *Sort) BuildWith(b Builder) (exec.Operator, error) { return b.Sort(op) }

// BuildWith implements Op.
func (op *Top) BuildWith(b Builder) (exec.Operator, error) { return b.Top(op) }

// BuildWith implements Op.
func (op *Limit) BuildWith(b Builder) (exec.Operator, error) { return b.Limit(op) }

// BuildWith implements Op.
func (op *Generate) BuildWith(b Builder) (exec.Operator, error) { return b.Generate(op) }

// BuildWith implements Op.
func (op *Expand) BuildWith(b Builder) (exec.Operator, error) { return b.Expand(op) }

// BuildWith implements Op.
func (op *Union) BuildWith(b Builder) (exec.Operator, error) { return b.Union(op) }

// BuildWith implements Op.
func (op *Coalesce) BuildWith(b Builder) (exec.Operator, error) { return b.Coalesce(op) }

// BuildWith implements Op.
func (op *Exchange) BuildWith(b Builder) (exec.Operator, error) { return b.Exchange(op) }

// BuildWith implements Op.
func (op *ShuffleRead) BuildWith(b Builder) (exec.Operator, error) { return b.ShuffleRead(op) }

// BuildWith implements Op.
func (j *Join) BuildWith(b Builder) (exec.Operator, error) { return b.Join(j) }
