package bind

import (
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/value/types"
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
	b.files = map[[2]string]table.Table{}
	r, err := b.relation(n.Input, f)
	if err != nil || !n.IsSource {
		return r, err
	}
	return b.withFirstColumns(r, n.Step)
}

// withFirstColumns hides the columns that a table has gained since a DataFrame was made from it.
func (b *binder) withFirstColumns(r *relation, step any) (*relation, error) {
	present := make([]types.Field, len(r.visible))
	for i, c := range r.visible {
		present[i] = types.Field{Name: c.Name, Type: c.Type}
	}
	first := b.Sources.FirstColumns(step, present)
	isSame := func(a, b types.Field) bool { return strings.EqualFold(a.Name, b.Name) && a.Type.Equal(b.Type) }
	if slices.EqualFunc(first, present, isSame) {
		return r, nil
	}
	visible := make([]column, len(first))
	taken := make([]bool, len(present)) // A name may repeat.
	for i, field := range first {
		at := 0
		for at < len(present) && (taken[at] || !isSame(field, present[at])) {
			at++
		}
		if at == len(present) {
			return nil, sqlerr.IncompatibleViewSchemaChange.New(
				"a table no longer has the column `%s` of type %s that a DataFrame was made with; make it again",
				field.Name, field.Type.SQL())
		}
		taken[at] = true
		visible[i] = r.visible[at]
	}
	return b.extend(r, visible, nil)
}

// newSeed returns a seed for a call or a sample that was written without one.
func (b *binder) newSeed(node syntax.Node) int64 {
	if b.cteSeeds != nil {
		return b.cteSeeds.Int64()
	}
	if b.NextSeed == nil {
		return rand.Int64()
	}
	return b.NextSeed(node.Where().Start)
}
