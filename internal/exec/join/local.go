package join

import (
	"context"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A localJoin joins within one worker's share of memory, with either side as the build side.
// It is the part that Shuffled, Merge and Blocked have in common.
type localJoin struct {
	resources  exec.Resources
	spec       *Spec
	workspaces [2]*workspace // by build side, each made when it is first needed
}

// tableLimit is the most that a table may hold. Its blocks grow by doubling, so they can take twice that.
func (j *localJoin) tableLimit() int64 { return j.resources.Share / 2 }

// workspace returns the empty workspace for a build side. It frees the other, as the share has room for only one.
func (j *localJoin) workspace(buildSide int) (*workspace, error) {
	if other := j.workspaces[1-buildSide]; other != nil {
		if err := other.free(); err != nil {
			return nil, err
		}
	}
	if w := j.workspaces[buildSide]; w != nil {
		return w, w.loader.reset()
	}
	w, err := newWorkspace(j.resources, j.spec, buildSide)
	if err != nil {
		return nil, err
	}
	j.workspaces[buildSide] = w
	return w, nil
}

// A workspace is one worker's own build table, with all that loads, indexes and probes it.
// It serves pass after pass, so that its memory is reused.
type workspace struct {
	table  *buildTable
	loader *loader
	index  index
	joiner *joiner
	arenas []*vector.Arena // just one
	events exec.Events
	stop   exec.Stop
}

func newWorkspace(r exec.Resources, spec *Spec, buildSide int) (w *workspace, err error) {
	t := newBuildTable(r.Account, &spec.Sides[buildSide])
	w = &workspace{
		table:  t,
		index:  newIndex(r, spec, t, buildSide),
		arenas: []*vector.Arena{r.NewArena()},
		events: r.Events,
	}
	w.loader, err = newLoader(r, t, &spec.Sides[buildSide])
	if err != nil {
		return nil, err
	}
	w.joiner, err = newJoiner(r, spec, t, buildSide, w.index.newFinder(r))
	return w, err
}

// runPass indexes the rows that have been loaded, probes them with the source, and drops them.
func (w *workspace) runPass(ctx context.Context, pass passSpec, probe source, emit vector.Emit) error {
	if err := w.table.seal(); err != nil {
		return err
	}
	if err := w.index.build(ctx, w.arenas); err != nil {
		return err
	}
	if w.table.rows > 0 {
		w.events.Add(w.index.describe() + " tables")
	}
	if err := w.joiner.begin(pass); err != nil {
		return err
	}
	if err := w.joiner.probeAll(ctx, probe, &w.stop, emit); err != nil {
		return err
	}
	if err := w.joiner.finish(ctx, emit); err != nil {
		return err
	}
	return w.loader.reset()
}

// free returns the memory of the table and the index. The workspace can be used again.
func (w *workspace) free() error {
	w.table.free()
	w.index.free()
	return w.loader.reset()
}
