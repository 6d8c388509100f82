package eventlog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/run/profile"
)

// maxKeptBytes bounds the plans and tasks of all finished queries of one Read.
const maxKeptBytes = 48 << 20

// About what each thing takes in memory, without its text.
const (
	mapEntryBytes = 40
	taskBytes     = 48
	stageBytes    = 512
	nodeBytes     = 320
)

// A keeper holds profiles within a limit. It first gives up detail that no diagnosis needs, and then
// the plans of the queries that matter least.
type keeper struct {
	limit, bytes int
	kept         []keptProfile
	coarse       bool
}

type keptProfile struct {
	*profile.Profile
	bytes   int
	hasJoin bool
}

func (k *keeper) keep(p *profile.Profile) {
	if k.coarse {
		coarsen(p)
	}
	k.kept = append(k.kept, weigh(p))
	k.bytes += k.kept[len(k.kept)-1].bytes
	if k.bytes <= k.limit {
		return
	}
	if !k.coarse {
		k.coarse = true
		k.bytes = 0
		for i, kept := range k.kept {
			coarsen(kept.Profile)
			k.kept[i] = weigh(kept.Profile)
			k.bytes += k.kept[i].bytes
		}
	}
	if k.bytes > k.limit {
		k.abridge()
	}
}

// abridge frees an eighth of the limit, so that it is not needed again at once.
func (k *keeper) abridge() {
	slices.SortStableFunc(k.kept, func(a, b keptProfile) int {
		return cmp.Or(cmp.Compare(b.rank(), a.rank()), cmp.Compare(b.Elapsed, a.Elapsed))
	})
	for k.bytes > k.limit-k.limit/8 {
		p := k.kept[len(k.kept)-1]
		k.kept = k.kept[:len(k.kept)-1]
		k.bytes -= p.bytes
		p.Plan = &profile.Node{ID: p.Plan.ID, Name: strings.Clone(p.Plan.Name)}
		p.Abridged = true
		p.Initial = nil
		p.Stages = nil
		p.SQL = ""
		p.Hints = nil
		p.Changes = nil
		p.Settings = nil
	}
}

// rank orders profiles by how much their plans matter: most of all that of a join which did not succeed.
func (p keptProfile) rank() int {
	switch {
	case !p.hasJoin:
		return 0
	case p.State == profile.Succeeded:
		return 1
	}
	return 2
}

func weigh(p *profile.Profile) keptProfile {
	kept := keptProfile{Profile: p, bytes: len(p.SQL)}
	add := func(n *profile.Node) {
		kept.hasJoin = kept.hasJoin || n.Join != nil
		kept.bytes += nodeBytes + len(n.Arguments) + len(n.Table) + len(n.Columns)*mapEntryBytes
		if n.Metrics != nil {
			kept.bytes += 8 * len(n.Metrics.PartitionRows)
		}
	}
	p.Plan.Walk(add)
	if p.Initial != nil {
		p.Initial.Walk(add)
	}
	for _, s := range p.Stages {
		kept.bytes += stageBytes + len(s.Tasks)*taskBytes
	}
	return kept
}

func coarsen(p *profile.Profile) {
	p.Initial = nil
	for _, s := range p.Stages {
		s.SampleTasks(coarseSample)
	}
	p.Plan.Walk(func(n *profile.Node) {
		if n.Metrics != nil {
			n.Metrics.PartitionRows = profile.SampleRows(n.Metrics.PartitionRows, coarseSample)
		}
	})
}
