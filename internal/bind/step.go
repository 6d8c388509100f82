package bind

import (
	"math/rand/v2"

	"github.com/dovetail/dovetail/internal/dataset"
	"github.com/dovetail/dovetail/internal/syntax"
)

// pinned binds a step of a DataFrame under the settings, and with the views, files and seeds, that it was made with.
func (b *binder) pinned(n *syntax.Pinned, f frame) (*relation, error) {
	outer := b.Options
	seeds := b.seeds
	files := b.files
	defer func() {
		b.Options = outer
		b.seeds = seeds
		b.files = files
	}()

	b.Options = outer.Sources.StepOptions(n.Step)
	b.Named = outer.Named
	b.Positional = outer.Positional
	b.seeds = map[syntax.Node]int64{}
	b.files = map[[2]string]*dataset.Table{}
	return b.relation(n.Input, f)
}

// newSeed returns a seed for a call or a sample that was written without one.
func (b *binder) newSeed(node syntax.Node) int64 {
	if b.NextSeed == nil {
		return rand.Int64()
	}
	return b.NextSeed(node.Where().Start)
}
