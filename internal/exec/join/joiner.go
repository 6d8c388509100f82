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
// A pass is begin, then probe for each batch of the probe side, then finish.
type joiner struct {
	spec      *Spec
	table     *buildTable
	finder    finder
	compared  *exec.Evaluators // the keys and bounds of the probe side
	condition *exec.Condition  // nil if every pair that is found is a match
	output    output

	account    *memory.Account
	batchArena *vector.Arena // lasts for a probe batch
	runArena   *vector.Arena // lasts for a run of pairs

	// Of the pass:
	pass         passSpec
	need         need
	buildMatched []bool // by build row, if any are returned by themselves
	candidates   int    // how many build rows could match; under onePerBuildRow, less those that have

	// Of the probe batch:
	probeMatched []bool // by probe row, if any are returned by themselves
	padded       int    // the probe rows before this one have been returned, if they have no match
}

func newJoiner(r exec.Resources, spec *Spec, t *buildTable, buildSide int, f finder) (*joiner, error) {
	probeSide := &spec.Sides[1-buildSide]
	compared, err := exec.NewEvaluators(probeSide.compared(), probeSide.Columns, r.Env)
	if err != nil {
		return nil, err
	}
	j := &joiner{
		spec:       spec,
		table:      t,
		finder:     f,
		compared:   compared,
		output:     newOutput(r, spec, t, buildSide),
		account:    r.Account,
		batchArena: r.NewArena(),
		runArena:   r.NewArena(),
	}
	if chained, ok := f.(*chainFinder); ok {
		j.output.fetched = chained.fetched
	}
	if spec.Condition != nil {
		both := slices.Concat(spec.Sides[0].Columns, spec.Sides[1].Columns)
		j.condition, err = exec.NewCondition(r, spec.Condition, both)
	}
	return j, err
}

// begin starts a pass over the table as it was last indexed.
func (j *joiner) begin(pass passSpec) (err error) {
	j.pass = pass
	j.need = j.needOf(pass)
	if pass.build != NoRows {
		j.buildMatched, err = memory.Grow(j.account, j.buildMatched, j.table.rows+1)
		if err != nil {
			return err
		}
		clear(j.buildMatched)
	}
	j.candidates, err = j.finder.begin(j.need)
	return err
}

// needOf returns the fewest pairs from which the pass can tell what to return.
func (j *joiner) needOf(pass passSpec) need {
	switch {
	case pass.pairs:
		return everyPair
	case pass.build != NoRows:
		return onePerBuildRow
	case pass.probe != NoRows && j.condition == nil && !j.spec.Single:
		return firstPair
	}
	return onePerProbeRow
}

// isDone reports whether more probe rows can change nothing in the result of the pass.
func (j *joiner) isDone() bool {
	return j.candidates == 0 && (j.pass.probe == NoRows || j.pass.probe == Matched)
}

// probeAll probes with the source's batches for as long as they can change the result.
func (j *joiner) probeAll(ctx context.Context, probe source, stop *exec.Stop, emit vector.Emit) error {
	if j.isDone() {
		return nil
	}
	err := probe.run(ctx, func(b *vector.Batch) error {
		if err := j.probe(ctx, b, emit); err != nil {
			return err
		}
		if j.isDone() {
			return stop
		}
		return nil
	})
	return stop.Swallow(err)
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
	j.padded = 0
	j.probeMatched = nil
	if j.pass.probe != NoRows {
		j.probeMatched = vector.Zeroed[bool](j.batchArena, b.Len)
	}
	if err := j.joinRuns(ctx, b.Len, emit); err != nil {
		return err
	}
	if j.pass.pairs || j.pass.probe == NoRows {
		return nil // Any unmatched probe rows have left among the pairs.
	}
	if j.spec.NullAware && j.table.rows > 0 {
		// A NULL key matches any build row.
		j.probeMatched = vector.Either(j.batchArena, j.probeMatched, compared[0].Nulls)
	}
	return j.output.probeRows(j.pass.probe, j.probeMatched, emit)
}

// joinRuns takes runs from the finder until all rows of the probe batch have had their pairs.
func (j *joiner) joinRuns(ctx context.Context, rows int, emit vector.Emit) error {
	matched := j.probeMatched
	if j.need == onePerBuildRow {
		matched = j.buildMatched
	}
	for through := 0; through < rows; {
		// One batch can have any number of runs, and a condition may let none of them out.
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := j.runArena.Reset(); err != nil {
			return err
		}
		run := j.finder.next(j.runArena, matched)
		if err := j.joinRun(run, emit); err != nil {
			return err
		}
		through = run.through
	}
	return nil
}

// joinRun filters a run by the condition, flags the rows that match, and emits the pairs if the pass returns them.
func (j *joiner) joinRun(run pairs, emit vector.Emit) (err error) {
	if run.probe == nil {
		if j.condition == nil && j.pass == (passSpec{pairs: true, probe: Unmatched}) {
			// An aligned run is already the result of this outer join: each probe row once, with its match or 0.
			return j.output.pairs(nil, run.build, true, emit)
		}
		if j.need == firstPair {
			flagNonzeros(j.probeMatched, run.build)
			return nil
		}
		run = compact(j.runArena, run)
	}
	if j.condition != nil && len(run.probe) > 0 {
		run, err = j.output.filter(j.runArena, j.condition, run)
		if err != nil {
			return err
		}
	}
	if err := j.markMatched(run); err != nil {
		return err
	}
	if !j.pass.pairs {
		return nil
	}
	padded := j.pass.probe == Unmatched
	if padded {
		run = j.padUnmatched(run)
	}
	return j.output.pairs(run.probe, run.build, padded, emit)
}

func flagNonzeros(flags []bool, rows []uint32) {
	flags = flags[:len(rows)]
	for i, row := range rows {
		flags[i] = row != 0
	}
}

// markMatched flags the rows of the pairs, on each side that returns rows by themselves.
func (j *joiner) markMatched(run pairs) error {
	// Under Single only the first side has flags, so this counts the pairs of its rows beyond their first.
	repeats := 0
	if j.pass.probe != NoRows {
		fresh := setFlags(j.probeMatched, run.probe)
		repeats = len(run.probe) - fresh
	}
	if j.pass.build != NoRows {
		fresh := setFlags(j.buildMatched, run.build)
		repeats = len(run.build) - fresh
		if j.need == onePerBuildRow {
			j.candidates -= fresh
		}
	}
	if j.spec.Single && repeats > 0 {
		return sqlerr.ScalarSubqueryTooManyRows.New("a subquery that is used as a value returned more than one row")
	}
	return nil
}

// setFlags sets the rows' flags, and counts, with no branch, those that were not set before.
func setFlags(flags []bool, rows []uint32) (fresh int) {
	for _, row := range rows {
		fresh += 1 - vector.Bit(flags[row])
		flags[row] = true
	}
	return fresh
}

// padUnmatched adds a pair with build row 0 for each probe row that has had all its pairs and no match.
// They go between the others, so that the probe side keeps its order.
func (j *joiner) padUnmatched(run pairs) pairs {
	size := len(run.probe) + run.through - j.padded
	probe := vector.Alloc[uint32](j.runArena, size)[:0]
	build := vector.Alloc[uint32](j.runArena, size)[:0]
	i := 0
	for row := uint32(j.padded); row < uint32(run.through); row++ {
		if !j.probeMatched[row] {
			probe = append(probe, row)
			build = append(build, 0)
		}
		for ; i < len(run.probe) && run.probe[i] == row; i++ {
			probe = append(probe, row)
			build = append(build, run.build[i])
		}
	}
	j.padded = run.through

	// The remaining pairs are of probe rows that may have more to come.
	probe = append(probe, run.probe[i:]...)
	build = append(build, run.build[i:]...)
	return pairs{probe: probe, build: build, through: run.through}
}

// finish ends the pass, emitting the build rows that are returned by themselves.
func (j *joiner) finish(ctx context.Context, emit vector.Emit) error {
	if j.pass.build == NoRows {
		return nil
	}
	return j.output.buildRows(ctx, j.pass.build, j.buildMatched, emit)
}
