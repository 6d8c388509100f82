package examine

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A group is one value of a join's keys.
type group struct {
	values      []types.Value
	rows        [2]int64
	matchable   bool // it has no NULL that keeps it from matching
	placeholder bool
	rank        int64 // in its ranking
}

// A tally is all that the groups of a join add up to, in a size that does not depend on them.
type tally struct {
	types []types.Type // of the keys
	sides [2]sideTally
	pairs int64
	// fullRows is the most that matching keys can give in a full join which has a further condition.
	fullRows    int64
	multipliers ranking
}

type sideTally struct {
	rows, groups                       int64
	nullRows, nullGroups               int64
	placeholderRows, placeholderGroups int64
	matched                            int64 // rows
	repeats                            bool  // some key that matches is in several rows
	largest                            ranking
}

// A ranking keeps the groups of the highest ranks, the highest first.
type ranking struct {
	groups []group
	size   int
	floor  int64 // that a rank must pass
}

func (r *ranking) add(g group, rank int64) {
	g.rank = rank
	at, _ := slices.BinarySearchFunc(r.groups, rank, func(g group, rank int64) int { return cmp.Compare(rank, g.rank) })
	r.groups = slices.Insert(r.groups, at, g)
	if len(r.groups) >= r.size {
		r.groups = r.groups[:r.size]
		r.floor = r.groups[r.size-1].rank
	}
}

// Counts of pairs stop at the largest int64.
func plus(a, b int64) int64 { return int64(min(uint64(a)+uint64(b), math.MaxInt64)) }

func times(a, b int64) int64 {
	if high, low := bits.Mul64(uint64(a), uint64(b)); high == 0 {
		return int64(min(low, math.MaxInt64))
	}
	return math.MaxInt64
}

// keyNames returns what the counting queries call a join's keys.
func keyNames(keys []plan.Key) (names []string) {
	for i := range keys {
		names = append(names, fmt.Sprint("k", i))
	}
	return names
}

// overGroups binds a query of the table `groups`, which has a row for each value of the keys: those, its rows on
// the sides as `l` and `r`, and `matchable`. One aggregation of both sides makes it, so no pair of rows ever meets.
func (j *examined) overGroups(ctx context.Context, sql string) (*engine.Query, error) {
	names := keyNames(j.keys)
	sides := map[string]plan.Node{}
	for side, input := range j.inputs {
		sides[sideName(side)+"_side"] = j.withKeys(side, input)
	}
	var keys, groupBy string
	matchable := "true"
	for i, name := range names {
		keys += name + ", "
		groupBy = "GROUP BY " + strings.Join(names, ", ")
		if !j.keys[i].NullSafe {
			matchable += " AND " + name + " IS NOT NULL"
		}
	}
	const groups = `WITH groups AS (SELECT %[1]s count_if(is_left) AS l, count_if(NOT is_left) AS r, %[2]s AS matchable
		FROM (SELECT %[1]s true AS is_left FROM left_side UNION ALL SELECT %[1]s false FROM right_side) %[3]s) %[4]s`
	return j.probe.Over(ctx, fmt.Sprintf(groups, keys, matchable, groupBy, sql), sides)
}

// withKeys returns the keys of a side's rows, under their keyNames, and then any further columns.
func (j *examined) withKeys(side int, input plan.Node, more ...expr.Named) plan.Node {
	project := &plan.Project{Input: input}
	for i, name := range keyNames(j.keys) {
		project.Columns = append(project.Columns, expr.Named{ID: j.probe.NewID(), Name: name, Expr: j.keys[i].Sides[side]})
	}
	project.Columns = append(project.Columns, more...)
	return project
}

// The columns that count asks for, which the keys follow.
const (
	leftRowsColumn = iota
	rightRowsColumn
	matchableColumn
	nullColumn
	placeholderColumn
	firstKeyColumn
)

// count fills in the tally.
func (j *examined) count(ctx context.Context) error {
	names := keyNames(j.keys)
	isNull := "false"
	isPlaceholder := "false"
	for i, name := range names {
		isNull += " OR " + name + " IS NULL"
		isPlaceholder += " OR " + placeholderTest(name, j.keys[i].Sides[plan.Left].Type)
	}
	items := append([]string{"l", "r", "matchable", isNull, "coalesce(" + isPlaceholder + ", false)"}, names...)
	q, err := j.overGroups(ctx, "SELECT "+strings.Join(items, ", ")+" FROM groups")
	if err != nil {
		return err
	}
	t := &j.tally
	for _, field := range q.Fields()[firstKeyColumn:] {
		t.types = append(t.types, field.Type)
	}
	t.multipliers = ranking{size: maxListed}
	for side := range t.sides {
		t.sides[side].largest = ranking{size: maxHotKeys + 1}
	}
	var columns []*vector.Vector
	var rows [2][]int64
	var flags [firstKeyColumn - matchableColumn][]bool
	return q.Run(ctx, func(b *vector.Batch) error {
		columns, err = b.LoadAll(columns)
		if err != nil {
			return err
		}
		for side := range rows {
			rows[side] = flat(columns[leftRowsColumn+side], rows[side])
		}
		for i := range flags {
			flags[i] = flat(columns[matchableColumn+i], flags[i])
		}
		t.add(rows, flags[0], flags[1], flags[2], columns[firstKeyColumn:])
		return nil
	})
}

// flat copies the values of a vector, which may be coded, into a buffer.
func flat[T vector.Element](v *vector.Vector, buffer []T) []T {
	if v.Dict == nil {
		return append(buffer[:0], vector.Values[T](v)...)
	}
	return vector.Gather(slices.Grow(buffer[:0], v.Len)[:v.Len], vector.Values[T](v.Dict.Values), v.Codes)
}

func (t *tally) add(rows [2][]int64, matchable, null, placeholder []bool, keys []*vector.Vector) {
	for row := range matchable {
		g := group{
			rows:        [2]int64{rows[0][row], rows[1][row]},
			matchable:   matchable[row],
			placeholder: placeholder[row] && !null[row],
		}
		matches := g.matchable && g.rows[0] > 0 && g.rows[1] > 0
		for side, n := range g.rows {
			if n == 0 {
				continue
			}
			s := &t.sides[side]
			s.rows += n
			s.groups++
			if null[row] {
				s.nullRows += n
				s.nullGroups++
			} else if g.placeholder {
				s.placeholderRows += n
				s.placeholderGroups++
			}
			if matches {
				s.matched += n
				s.repeats = s.repeats || n > 1
			}
			if n > s.largest.floor {
				g.values = valuesAt(keys, row)
				s.largest.add(g, n)
			}
		}
		if matches {
			pairs := times(g.rows[0], g.rows[1])
			t.pairs = plus(t.pairs, pairs)
			t.fullRows = plus(t.fullRows, max(pairs, g.rows[0]+g.rows[1]))
			if min(g.rows[0], g.rows[1]) > 1 && pairs > t.multipliers.floor {
				g.values = valuesAt(keys, row)
				t.multipliers.add(g, pairs)
			}
		}
	}
}

// valuesAt returns values that outlive their batch.
func valuesAt(columns []*vector.Vector, row int) []types.Value {
	values := make([]types.Value, len(columns))
	for i, column := range columns {
		values[i] = column.Value(row)
		values[i].Str = strings.Clone(values[i].Str)
	}
	return values
}

// rows returns how many rows the join gives, or at most if it has a condition besides its keys.
func (t *tally) rows(join *plan.Join, hasCondition bool) (rows int64, exact bool) {
	left := t.sides[plan.Left]
	right := t.sides[plan.Right]
	switch {
	case join.NullAware && right.rows == 0, join.Type == plan.Existence, join.Type == plan.LeftSingle:
		return left.rows, true
	case join.NullAware && right.nullRows > 0:
		return 0, true
	case join.NullAware:
		return left.rows - left.matched - left.nullRows, true
	case join.Type == plan.LeftSemi:
		rows = left.matched
	case join.Type == plan.LeftAnti && hasCondition:
		rows = left.rows
	case join.Type == plan.LeftAnti:
		rows = left.rows - left.matched
	default:
		rows = t.pairs
		if join.Type == plan.FullOuter && hasCondition {
			rows = t.fullRows
		}
		for side, s := range t.sides {
			if join.Type.KeepsUnmatched(plan.Side(side)) {
				rows = plus(rows, s.rows-s.matched)
			}
		}
	}
	return rows, !hasCondition || t.pairs == 0
}

func (t *tally) relationship() string {
	if t.pairs == 0 {
		return ""
	}
	words := map[bool]string{false: "one", true: "many"}
	return words[t.sides[plan.Left].repeats] + "-to-" + words[t.sides[plan.Right].repeats]
}
