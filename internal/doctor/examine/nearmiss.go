package examine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// spaces are the characters that can stand unseen around a key.
const spaces = " \t\r\n\u00a0"

// A nearMiss is the rows of a side whose keys would match but for one kind of difference.
type nearMiss struct {
	side    int
	kind    string
	rows    int64
	example [2]string // such a key, and the other side's
	weight  int64     // the rows behind the example
}

// nearMisses describes the string keys that match nothing, and would if case, spaces around them and leading zeros
// were ignored.
func (j *examined) nearMisses(ctx context.Context) ([]string, error) {
	t := &j.tally
	unmatched := func(s sideTally) bool { return s.matched+s.nullRows < s.rows }
	if !slices.ContainsFunc(t.types, isString) || !slices.ContainsFunc(t.sides[:], unmatched) {
		return nil, nil
	}
	names := keyNames(j.keys)
	loose := slices.Clone(names)
	for i, name := range names {
		if isString(t.types[i]) { // The mark keeps '0' apart from ''.
			trimmed := fmt.Sprintf("lower(btrim(%s, %s))", name, quoteString(spaces))
			loose[i] = fmt.Sprintf("ltrim('0', %[1]s), %[1]s = ''", trimmed)
		}
	}
	q, err := j.overGroups(ctx, fmt.Sprintf(`SELECT
			sum(l) FILTER (WHERE r = 0), min(struct(%[1]s)) FILTER (WHERE r = 0), min(struct(%[1]s)) FILTER (WHERE r > 0),
			sum(r) FILTER (WHERE l = 0), min(struct(%[1]s)) FILTER (WHERE l = 0), min(struct(%[1]s)) FILTER (WHERE l > 0)
		FROM groups WHERE matchable GROUP BY %[2]s HAVING count(*) > 1 AND sum(l) > 0 AND sum(r) > 0`,
		strings.Join(names, ", "), strings.Join(loose, ", ")))
	if err != nil {
		return nil, err
	}
	var misses []*nearMiss
	var columns []*vector.Vector
	err = q.Run(ctx, func(b *vector.Batch) error {
		columns, err = b.LoadAll(columns)
		if err != nil {
			return err
		}
		for row := range b.Len {
			misses = t.addNearMiss(misses, 0, columns[:3], row)
			misses = t.addNearMiss(misses, 1, columns[3:], row)
		}
		return nil
	})
	slices.SortFunc(misses, func(a, b *nearMiss) int {
		return strings.Compare(fmt.Sprint(a.side, a.kind), fmt.Sprint(b.side, b.kind))
	})
	return mapEach(misses, func(m *nearMiss) string {
		return fmt.Sprintf("Keys in %s of the %s side fail to match only by %s, such as %s against %s.",
			countRows(m.rows), sideName(m.side), m.kind, m.example[0], m.example[1])
	}), err
}

func isString(t types.Type) bool { return t.Kind == types.String }

// addNearMiss counts one row of the query: the unmatched rows of a side, one of their keys, and one of the
// other side's.
func (t *tally) addNearMiss(misses []*nearMiss, side int, columns []*vector.Vector, row int) []*nearMiss {
	if columns[0].IsNull(row) {
		return misses
	}
	var keys [2][]types.Value
	for i, column := range columns[1:] {
		for _, part := range nested.All(column.Type, column.Value(row).Str) {
			keys[i] = append(keys[i], part)
		}
	}
	rows := columns[0].Value(row).Int
	kind := t.difference(keys[0], keys[1])
	at := slices.IndexFunc(misses, func(m *nearMiss) bool { return m.side == side && m.kind == kind })
	if at < 0 {
		at = len(misses)
		misses = append(misses, &nearMiss{side: side, kind: kind})
	}
	m := misses[at]
	m.rows += rows
	if rows >= m.weight {
		if example := show(t.types, keys[0]); rows > m.weight || example < m.example[0] {
			m.weight = rows
			m.example = [2]string{example, show(t.types, keys[1])}
		}
	}
	return misses
}

// difference names what tells two nearly equal keys apart.
func (t *tally) difference(a, b []types.Value) string {
	var differs [3]bool
	for i := range a {
		if isString(t.types[i]) {
			x := takeApart(a[i].Str)
			y := takeApart(b[i].Str)
			for part := range differs {
				differs[part] = differs[part] || x[part] != y[part]
			}
		}
	}
	var kinds []string
	for part, kind := range []string{"case", "spaces", "leading zeros"} {
		if differs[part] {
			kinds = append(kinds, kind)
		}
	}
	return strings.Join(kinds, " and ")
}

// takeApart returns the core of a key, the spaces around it, and its leading zeros.
func takeApart(key string) [3]string {
	trimmed := strings.Trim(key, spaces)
	before, after, _ := strings.Cut(key, trimmed)
	core := strings.TrimLeft(trimmed, "0")
	return [3]string{core, before + "|" + after, trimmed[:len(trimmed)-len(core)]}
}
