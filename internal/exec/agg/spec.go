// Package agg is the hash aggregate.
//
// Each batch goes through three steps: the keys become a group number for each row, every
// accumulator adds the rows to those groups, and whatever text they took from the batch is copied.
//
//	keys ──► direct array ── misses ──► hash table ──► groups ──► accumulators
//
// The hash table alone decides what the groups are. The direct array remembers its answers for
// keys that are dictionary codes or integers of a small range, and can be dropped at any time.
//
// A table that cannot grow is evicted: its groups leave as rows of keys and states. A partial
// aggregate emits them. Any other writes them to a store, partitioned under a seed of its own,
// and at the end merges each of those partitions in the same way. States of a group stay in the
// order of its rows, which first and last depend on.
package agg

import (
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/aggregate"
)

// An Output is what an aggregate returns for its groups.
type Output uint8

// The outputs. With no keys, States and Results return a row even for an empty partition.
const (
	// Partial is states, any number of times for a group. The operator is an exec.Flusher.
	Partial Output = iota
	// States is states, once for each group of a partition.
	States
	// Results is the functions' values, once for each group of a partition.
	Results
)

// A Step is one aggregate function of a Spec.
type Step struct {
	// Call is the function. Its Distinct is ignored: DISTINCT is planned as two levels of grouping.
	Call aggregate.Call
	// States names the columns of Call.States, where the step reads or returns them.
	States []expr.Column
	// Merge reads States from the input, instead of Call.Args of the rows that pass Call.Filter.
	Merge bool
}

// A Spec describes an aggregate, as plain data. With no steps it is DISTINCT.
type Spec struct {
	Keys   []expr.Named
	Steps  []Step
	Output Output
}

// Columns returns the keys, and then each step's states or result.
func (s Spec) Columns() []expr.Column {
	columns := s.keyColumns()
	for _, step := range s.Steps {
		if s.Output == Results {
			columns = append(columns, step.Call.Result)
		} else {
			columns = append(columns, step.States...)
		}
	}
	return columns
}

func (s Spec) keyColumns() []expr.Column {
	columns := make([]expr.Column, len(s.Keys))
	for i, key := range s.Keys {
		columns[i] = key.Column()
	}
	return columns
}

func (s Spec) keyExprs() []*expr.Expr {
	exprs := make([]*expr.Expr, len(s.Keys))
	for i, key := range s.Keys {
		exprs[i] = key.Expr
	}
	return exprs
}

// overEvicted returns the aggregate that merges evicted groups. Its Columns are also its input's.
func (s Spec) overEvicted() Spec {
	var ids expr.IDs
	merging := Spec{Output: States}
	for _, column := range s.keyColumns() {
		column.ID = ids.Next()
		merging.Keys = append(merging.Keys, expr.Keep(column))
	}
	for _, step := range s.Steps {
		var states []expr.Column
		for _, f := range step.Call.States() {
			states = append(states, expr.Column{ID: ids.Next(), Name: f.Name, Type: f.Type, Nullable: f.Nullable})
		}
		merging.Steps = append(merging.Steps, Step{Call: step.Call, States: states, Merge: true})
	}
	return merging
}
