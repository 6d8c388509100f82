package physical

import (
	"github.com/dovetail/dovetail/internal/exec/agg"
	"github.com/dovetail/dovetail/internal/run/profile"
)

// Traits are what the planner and the scheduler rely on where they meet an operator of any kind.
type Traits struct {
	// Role is the kind of work that the profile counts it as, if any.
	Role profile.Role
	// Grows says that its memory grows with the data, so that it needs a share of the budget.
	Grows bool
	// OwnPartitions says that it makes its partitions. Otherwise each is made of the same one of its inputs.
	OwnPartitions bool
	// NeedsWholeGroups says that it relies on how its input is partitioned or ordered, so that an exchange
	// below it must not be read in pieces of partitions.
	NeedsWholeGroups bool
}

// Traits implements Op.
func (*Scan) Traits() Traits { return Traits{Role: profile.Scanning, OwnPartitions: true} }

// Traits implements Op.
func (*Values) Traits() Traits { return Traits{Role: profile.Scanning, OwnPartitions: true} }

// Traits implements Op.
func (*Range) Traits() Traits { return Traits{Role: profile.Scanning, OwnPartitions: true} }

// Traits implements Op.
func (*Filter) Traits() Traits { return Traits{} }

// Traits implements Op.
func (*RuntimeFilter) Traits() Traits { return Traits{} }

// Traits implements Op.
func (*Project) Traits() Traits { return Traits{} }

// Traits implements Op.
func (op *Aggregate) Traits() Traits {
	return Traits{Role: profile.Aggregating, Grows: true, NeedsWholeGroups: op.Spec.Output != agg.Partial}
}

// Traits implements Op.
func (*Window) Traits() Traits { return Traits{Grows: true, NeedsWholeGroups: true} }

// Traits implements Op.
func (*Sort) Traits() Traits {
	return Traits{Role: profile.Sorting, Grows: true, NeedsWholeGroups: true}
}

// Traits implements Op.
func (*Top) Traits() Traits { return Traits{Grows: true, NeedsWholeGroups: true} }

// Traits implements Op.
func (*Limit) Traits() Traits { return Traits{NeedsWholeGroups: true} }

// Traits implements Op.
func (*Generate) Traits() Traits { return Traits{} }

// Traits implements Op.
func (*Expand) Traits() Traits { return Traits{} }

// Traits implements Op.
func (*Union) Traits() Traits { return Traits{OwnPartitions: true} }

// Traits implements Op.
func (*Coalesce) Traits() Traits { return Traits{OwnPartitions: true} }

// Traits implements Op.
func (op *Exchange) Traits() Traits {
	if op.Kind == Everywhere {
		return Traits{Role: profile.Broadcasting, OwnPartitions: true}
	}
	return Traits{Role: profile.Shuffling, OwnPartitions: true}
}

// Traits implements Op.
func (*ShuffleRead) Traits() Traits { return Traits{OwnPartitions: true} }

// Traits implements Op. A shared table is outside the workers' shares. How a join reads the partitions of
// its two inputs follows from its Movement, which is for each user to ask.
func (j *Join) Traits() Traits { return Traits{Role: profile.Joining, Grows: !j.HoldsTable()} }
