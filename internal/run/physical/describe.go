package physical

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/exec/agg"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/value/types"
)

func (op *Scan) describe(*Node) (name, arguments string) {
	d := op.Table.Describe()
	name = "BatchScan"
	location := d.Location
	if d.Version != "" {
		location += " (" + d.Version + ")"
	}
	if files, ok := op.Table.(table.Files); ok {
		name = "FileScan"
		location += fmt.Sprintf(", Files: %d", files.NumFiles())
	}
	arguments = fmt.Sprintf("%s %s[%s] Location: %s, %s: %d, Skipped: %d, PushedFilters: [%s]",
		d.Format, op.Name, expr.List(op.Columns), location,
		cmp.Or(d.SplitName, "Splits"), len(op.Splits), op.Skipped, expr.List(op.Pushed))
	return name, arguments + op.describeGrouping() + op.describeNested()
}

// describeNested shows which fields are read, if any column has fields or elements.
func (op *Scan) describeNested() string {
	var fields []types.Field
	for _, c := range op.Columns {
		fields = append(fields, types.Field{Name: c.Name, Type: c.Type})
	}
	if !slices.ContainsFunc(fields, func(f types.Field) bool { return f.Type.IsNested() }) {
		return ""
	}
	return ", ReadSchema: " + types.StructOf(fields...).String()
}

func (op *Values) describe(*Node) (name, arguments string) {
	if len(op.Rows) == 0 {
		return "LocalTableScan", fmt.Sprintf("<empty>, [%s]", expr.List(op.Columns))
	}
	return "LocalTableScan", fmt.Sprintf("[%s]", expr.List(op.Columns))
}

func (op *Range) describe(*Node) (name, arguments string) {
	return "Range", fmt.Sprintf("(%d, %d, step=%d, splits=%d)", op.Start, op.End, op.Step, op.Slices)
}

func (op *Filter) describe(*Node) (name, arguments string) { return "Filter", op.Condition.String() }

func (op *Project) describe(*Node) (name, arguments string) {
	return "Project", fmt.Sprintf("[%s]", expr.List(op.Columns))
}

func (op *Aggregate) describe(*Node) (name, arguments string) {
	calls := make([]string, len(op.Spec.Steps))
	for i, step := range op.Spec.Steps {
		switch {
		case op.Spec.Output == agg.Results:
			calls[i] = step.Call.String()
		case step.Merge:
			calls[i] = "merge_" + step.Call.String()
		default:
			calls[i] = "partial_" + step.Call.String()
		}
	}
	arguments = fmt.Sprintf("(keys=[%s], functions=[%s])", expr.List(op.Spec.Keys), strings.Join(calls, ", "))
	return "HashAggregate", arguments
}

func (op *Sort) describe(*Node) (name, arguments string) {
	return "Sort", fmt.Sprintf("[%s], %t, 0", expr.List(op.Keys), op.Global)
}

func (op *Top) describe(*Node) (name, arguments string) {
	name = "TakeOrderedAndProject"
	if !op.Global {
		name = "LocalTakeOrdered"
	}
	return name, fmt.Sprintf("(limit=%d, orderBy=[%s])", op.Count, expr.List(op.Keys))
}

func (op *Limit) describe(*Node) (name, arguments string) {
	take := op.Span.Take
	if take == math.MaxInt64 {
		take = -1
	}
	arguments = fmt.Sprint(take)
	if op.Span.Skip > 0 {
		arguments = fmt.Sprintf("%d, %d", take, op.Span.Skip)
	}
	names := [...]string{EachPartition: "LocalLimit", OnlyPartition: "GlobalLimit", Collected: "CollectLimit"}
	return names[op.Scope], arguments
}

func (op *Union) describe(*Node) (name, arguments string) {
	if op.Loops {
		return "UnionLoop", ""
	}
	return "Union", ""
}

func (op *Coalesce) describe(*Node) (name, arguments string) { return "Coalesce", fmt.Sprint(op.Count) }

func (op *Exchange) describe(n *Node) (name, arguments string) {
	origin := "ENSURE_REQUIREMENTS"
	if op.Exact {
		origin = "REPARTITION_BY_NUM"
	} else if op.Repeatable {
		origin = "REPEATABLE_ORDER"
	} else if !n.Required {
		origin = "REPARTITION_BY_COL"
	}
	switch op.Kind {
	case Everywhere:
		return "BroadcastExchange", ""
	case ByHash:
		return "Exchange", fmt.Sprintf("hashpartitioning(%s, %d), %s", expr.List(op.Keys), op.Count, origin)
	case ByRange:
		return "Exchange", fmt.Sprintf("rangepartitioning(%s, %d), %s", expr.List(op.Order), op.Count, origin)
	case Unchanged:
		return "Exchange", fmt.Sprintf("SamePartitions, COMPUTE_ONCE(%d)", op.Shared)
	case RoundRobin:
		return "Exchange", fmt.Sprintf("RoundRobinPartitioning(%d), %s", op.Count, origin)
	default: // Single is the only other kind that an exchange has.
		return "Exchange", "SinglePartition, " + origin
	}
}

func (op *ShuffleRead) describe(*Node) (name, arguments string) { return "AQEShuffleRead", op.How }

func (j *Join) describe(*Node) (name, arguments string) {
	var parts []string
	if len(j.Keys) > 0 {
		parts = append(parts, "["+expr.List(j.sideKeys(plan.Left))+"]", "["+expr.List(j.sideKeys(plan.Right))+"]")
	}
	kind := j.Type.String()
	build := "Build" + j.Build.String()
	if j.Type == plan.Existence {
		kind = fmt.Sprintf("ExistenceJoin(%s)", j.Mark)
	}
	switch {
	case j.Movement == Replicate:
	case j.Merge:
		parts = append(parts, kind)
	case len(j.Keys) == 0:
		parts = append(parts, build, kind)
	default:
		parts = append(parts, kind, build)
	}
	if j.Condition != nil {
		parts = append(parts, j.Condition.String())
	}
	if j.NullAware {
		parts = append(parts, "isNullAwareAntiJoin=true")
	}
	name = j.Strategy()
	if j.Parts != nil {
		name += "(skew=true)"
	}
	return name, strings.Join(parts, ", ")
}

// Title tells a join from the others of its query, without naming its strategy.
func (j *Join) Title() string {
	terms := make([]string, len(j.Keys))
	for i, key := range j.Keys {
		terms[i] = fmt.Sprintf("%s = %s", key.Sides[plan.Left], key.Sides[plan.Right])
	}
	if len(terms) == 0 && j.Condition != nil {
		terms = append(terms, j.Condition.String())
	}
	return strings.TrimSuffix(fmt.Sprintf("the %s join on %s", j.Type, strings.Join(terms, " AND ")), " on ")
}
