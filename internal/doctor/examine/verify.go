package examine

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/dovetail/dovetail/internal/doctor"
	"github.com/dovetail/dovetail/internal/run/profile"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A checksum is the sum of the hashes of rows, so their order does not count and their duplicates do.
type checksum struct {
	rows    int64
	sum     uint64
	columns []*vector.Vector
	row     []byte
}

func (c *checksum) add(b *vector.Batch) (err error) {
	c.columns, err = b.LoadAll(c.columns)
	if err != nil {
		return err
	}
	for row := range b.Len {
		c.row = c.row[:0]
		for _, column := range c.columns {
			c.row = appendValue(c.row, column.Type.Layout(), column.Value(row))
		}
		c.sum += xxhash.Sum64(c.row)
	}
	c.rows += int64(b.Len)
	return nil
}

// appendValue writes a value so that no two rows that differ have the same bytes, and two that are equal in SQL do.
func appendValue(row []byte, layout types.Layout, v types.Value) []byte {
	if v.Null {
		return append(row, 0)
	}
	row = append(row, 1)
	order := binary.LittleEndian
	switch layout {
	case types.BytesLayout:
		return append(order.AppendUint64(row, uint64(len(v.Str))), v.Str...)
	case types.Int128Layout:
		return order.AppendUint64(order.AppendUint64(row, uint64(v.Wide.Hi)), v.Wide.Lo)
	case types.Float32Layout, types.Float64Layout:
		if math.IsNaN(v.Float) {
			v.Float = math.NaN()
		}
		return order.AppendUint64(row, math.Float64bits(v.Float+0)) // -0 + 0 is 0.
	default:
		return order.AppendUint64(row, uint64(v.Int))
	}
}

// A trial is one run of a script.
type trial struct {
	run     doctor.Run // but for what depends on the join
	profile *profile.Profile
	err     error
}

func (s *source) try(ctx context.Context, script string) *trial {
	q, err := s.probe.Try(ctx, script)
	if err != nil {
		return &trial{err: err}
	}
	var sum checksum
	start := time.Now()
	if err := q.Run(ctx, sum.add); err != nil {
		return &trial{err: err}
	}
	run := doctor.Run{
		Elapsed:  time.Since(start),
		Spilled:  q.Profile().Spilled(),
		Rows:     sum.rows,
		Checksum: fmt.Sprintf("%016x", sum.sum),
	}
	return &trial{run: run, profile: q.Profile()}
}

// at returns the run, with what it did at the join of the same tables as one in another run.
func (t *trial) at(join *profile.Node) doctor.Run {
	run := t.run
	tables := tablesUnder(join)
	t.profile.Plan.Walk(func(n *profile.Node) {
		if n.Join == nil || !slices.Equal(tablesUnder(n), tables) || run.Strategy != "" && n.ID != join.ID {
			return
		}
		run.Strategy = n.Join.Strategy
		run.LargestTask = 0
		if n.Join.SkewSplit {
			run.Strategy += "(skew=true)"
		}
		for _, stage := range t.profile.Stages {
			if !slices.Contains(stage.Nodes, n.ID) {
				continue
			}
			for _, task := range stage.Tasks {
				run.LargestTask = max(run.LargestTask, task.Rows)
			}
		}
	})
	return run
}

func tablesUnder(n *profile.Node) (tables []string) {
	n.Walk(func(n *profile.Node) {
		if n.Role == profile.Scanning {
			tables = append(tables, n.Table)
		}
	})
	slices.Sort(tables)
	return tables
}

// prove runs the text of a fix, and sets it against a run of the query as it is.
func (s *source) prove(ctx context.Context, fix *doctor.Fix, join *profile.Node) *doctor.Proof {
	if s.baseline == nil {
		s.baseline = s.try(ctx, s.text())
	}
	fixed := s.try(ctx, fix.SQL)
	proof := &doctor.Proof{}
	if fixed.err != nil {
		return &doctor.Proof{Failure: "the query fails with it: " + fixed.err.Error()}
	}
	proof.After = fixed.at(join)
	if s.baseline.err != nil {
		proof.Verdict = doctor.Undecided
		proof.Reason = "the query finishes only with the fix; without it: " + s.baseline.err.Error()
		return proof
	}
	proof.Before = s.baseline.at(join)
	switch unstable := instabilityOf(s.probe.Plan); {
	case unstable.always != "":
		proof.Verdict = doctor.Undecided
		proof.Reason = "the query is not deterministic: " + unstable.always
	case proof.Before.Rows == proof.After.Rows && proof.Before.Checksum == proof.After.Checksum:
		proof.Verdict = doctor.SameRows
	case unstable.onTies != "":
		proof.Verdict = doctor.Undecided
		proof.Reason = "the checksums differ, but the query is not deterministic: " + unstable.onTies
	default:
		proof.Verdict = doctor.DifferentRows
	}
	return proof
}
