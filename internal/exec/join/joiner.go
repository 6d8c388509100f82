package join

import (
	"context"
	"slices"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A joiner turns the pairs that a finder yields into a join's rows, for one goroutine.
type joiner struct {
	spec      *Spec
	table     *table
	finder    finder
	compared  *exec.Evaluators // of the probe side
	condition *exec.Condition  // nil if every pair holds
	output    output

	account    *memory.Account
	batchArena *vector.Arena // lasts for a probe batch
	runArena   *vector.Arena // lasts for a run of pairs

	duty         duty
	need         need
	tableMatched []bool
	unsettled    int // under onePerTableRow, the candidates that are in no pair yet

	probeMatched []bool
	padded       int // the probe rows before this one have been returned, if they have no pair
}

func newJoiner(r exec.Resources, spec *Spec, t *table, tableSide int, f finder) (*joiner, error) {
	probeSide := &spec.Sides[1-tableSide]
	compared, err := exec.NewEvaluators(probeSide.compared(), probeSide.Columns, r.Env)
	if err != nil {
		return nil, err
	}
	j := &joiner{
		spec: spec, table: t, finder: f, compared: compared, output: newOutput(r, spec, t, tableSide),
		account: r.Account, batchArena: r.NewArena(), runArena: r.NewArena(),
	}
	if w, ok := f.(*walker); ok {
		j.output.sighted = w.sighted
	}
	if spec.Condition != nil {
		both := slices.Concat(spec.Sides[0].Columns, spec.Sides[1].Columns)
		j.condition, err = exec.NewCondition(r, spec.Condition, both)
	}
	return j, err
}

// begin starts a pass over the table as it was last indexed.
func (j *joiner) begin(d duty) (err error) {
	j.duty = d
	switch {
	case d.pairs:
		j.need = everyPair
	case d.table == NoRows && d.probe != NoRows && j.condition == nil && !j.spec.Single:
		j.need = firstPair
	case d.table == NoRows:
		j.need = onePerProbeRow
	default:
		j.need = onePerTableRow
	}
	if d.table != NoRows {
		if j.tableMatched, err = memory.Grow(j.account, j.tableMatched, j.table.rows+1); err != nil {
			return err
		}
		clear(j.tableMatched)
	}
	j.unsettled, err = j.finder.begin(j.need)
	return err
}

// settled reports whether more probe rows can change nothing in the result of the pass.
func (j *joiner) settled() bool {
	return j.unsettled == 0 && (j.duty.probe == NoRows || j.duty.probe == Matched)
}

// probe joins a batch with the table.
func (j *joiner) probe(ctx context.Context, b *vector.Batch, emit vector.Emit) error {
	return j.compared.Each(j.batchArena, b, func(piece *vector.Batch, compared []*vector.Vector) error {
		return j.probeWith(ctx, piece, compared, emit)
	})
}

// probeWith is probe for a caller that has the batch's keys, and has reset the batch arena.
func (j *joiner) probeWith(ctx context.Context, b *vector.Batch, compared []*vector.Vector, emit vector.Emit) error {
	j.finder.start(j.batchArena, compared, b.Len)
	j.output.start(j.batchArena, b)
	j.probeMatched, j.padded = nil, 0
	if j.duty.probe != NoRows {
		j.probeMatched = vector.Zeroed[bool](j.batchArena, b.Len)
	}
	settled := j.probeMatched
	if j.need == onePerTableRow {
		settled = j.tableMatched
	}
	for through := 0; through < b.Len; {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := j.runArena.Reset(); err != nil {
			return err
		}
		run := j.finder.next(j.runArena, settled)
		if err := j.takeRun(run, emit); err != nil {
			return err
		}
		through = run.through
	}
	if j.duty.pairs || j.duty.probe == NoRows {
		return nil
	}
	if j.spec.NullAware && j.table.rows > 0 {
		j.probeMatched = vector.Either(j.batchArena, j.probeMatched, compared[0].Nulls)
	}
	return j.output.probeRows(j.duty.probe, j.probeMatched, emit)
}

func (j *joiner) takeRun(run pairs, emit vector.Emit) error {
	if run.probe == nil {
		if j.condition == nil && j.duty == (duty{pairs: true, probe: Unmatched}) {
			return j.output.pairs(nil, run.table, true, emit) // Each probe row comes out once, as it is.
		}
		if j.need == firstPair {
			flagNonzeros(j.probeMatched, run.table)
			return nil
		}
		run = compact(j.runArena, run)
	}
	if j.condition != nil && len(run.probe) > 0 {
		holding, err := j.output.filter(j.runArena, j.condition, run)
		if err != nil {
			return err
		}
		run = holding
	}
	if err := j.mark(run); err != nil || !j.duty.pairs {
		return err
	}
	if j.duty.probe == Unmatched {
		run = j.padUnmatched(run)
	}
	return j.output.pairs(run.probe, run.table, j.duty.probe == Unmatched, emit)
}

func flagNonzeros(flags []bool, rows []uint32) {
	flags = flags[:len(rows)]
	for i, row := range rows {
		flags[i] = row != 0
	}
}

// compact turns an aligned run into its pairs.
func compact(a *vector.Arena, run pairs) pairs {
	probe, table, n := vector.Alloc[uint32](a, len(run.table)), vector.Alloc[uint32](a, len(run.table)), 0
	for i, row := range run.table {
		probe[n], table[n] = uint32(i), row
		n += vector.Bit(row != 0)
	}
	return pairs{probe: probe[:n], table: table[:n], through: run.through}
}

// mark notes the rows of pairs that hold.
func (j *joiner) mark(run pairs) error {
	repeats := 0 // pairs of the first side's rows beyond their first
	if j.duty.probe != NoRows {
		repeats = len(run.probe) - setFlags(j.probeMatched, run.probe)
	}
	if j.duty.table != NoRows {
		fresh := setFlags(j.tableMatched, run.table)
		repeats = len(run.table) - fresh
		if j.need == onePerTableRow {
			j.unsettled -= fresh
		}
	}
	if j.spec.Single && repeats > 0 {
		return sqlerr.ScalarSubqueryTooManyRows.New("a subquery that is used as a value returned more than one row")
	}
	return nil
}

// setFlags sets the rows' flags, and returns how many were not set before.
func setFlags(flags []bool, rows []uint32) (fresh int) {
	for _, row := range rows {
		fresh += 1 - vector.Bit(flags[row])
		flags[row] = true
	}
	return fresh
}

// padUnmatched adds, each in its place, a pair with table row 0 for the probe rows that have ended up with none.
func (j *joiner) padUnmatched(run pairs) pairs {
	size := len(run.probe) + run.through - j.padded
	probe, table := vector.Alloc[uint32](j.runArena, size)[:0], vector.Alloc[uint32](j.runArena, size)[:0]
	i := 0
	for row := uint32(j.padded); row < uint32(run.through); row++ {
		if !j.probeMatched[row] {
			probe, table = append(probe, row), append(table, 0)
		}
		for ; i < len(run.probe) && run.probe[i] == row; i++ {
			probe, table = append(probe, row), append(table, run.table[i])
		}
	}
	j.padded = run.through
	return pairs{probe: append(probe, run.probe[i:]...), table: append(table, run.table[i:]...), through: run.through}
}

// finish ends the pass, returning the table's rows that stand by themselves.
func (j *joiner) finish(ctx context.Context, emit vector.Emit) error {
	if j.duty.table == NoRows {
		return nil
	}
	return j.output.tableRows(ctx, j.duty.table, j.tableMatched, emit)
}
