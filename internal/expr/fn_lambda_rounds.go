package expr

import (
	"slices"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// In the functions of this file a call of the lambda depends on the one before it. They go in rounds,
// each of which makes one call for every row that is not done.

// rounds is two arenas that are used in turn, so that only the last round's results outlive it.
type rounds struct {
	arenas [2]sibling
	turn   int
}

func (r *rounds) next(f *frame) (*vector.Arena, error) {
	r.turn = 1 - r.turn
	a := r.arenas[r.turn].of(f.arena)
	a.LimitText(f.arena.TextLimit())
	return a, a.Reset()
}

// A walk goes through the arrays of the first argument side by side.
type walk struct {
	element *types.Type
	rests   []string // of each row
	rows    []uint32 // those that have an element left
}

func newWalk(f *frame) *walk {
	w := &walk{element: &f.args[0].Type.Fields[0].Type, rests: f.arena.Strings(f.rows), rows: allRows(f.arena, f.rows)}
	copy(w.rests, nested.Values(f.arena, f.args[0]))
	w.dropEnded()
	return w
}

func (w *walk) ended(row uint32) bool { return w.rests[row] == "" || w.rests[row][0] == nested.End }
func (w *walk) dropEnded()            { w.rows = slices.DeleteFunc(w.rows, w.ended) }

// step returns the next element for each of w.rows.
func (w *walk) step(a *vector.Arena) []string {
	elements := a.Strings(len(w.rows))
	for i, row := range w.rows {
		elements[i], w.rests[row] = nested.CutPart(w.element, w.rests[row])
	}
	return elements
}

// quantifier returns exists or forall, which are decided by the first element for which the condition has a value.
func quantifier(name, doc string, decisive bool) function {
	return function{
		name: name, doc: doc, params: []param{arrayParam, anyParam}, signature: entrySignature, nullable: anyNullable,
		resolve: func(args []*Expr) (types.Type, error) {
			return types.Of(types.Boolean), returning(name, args, 1, types.Of(types.Boolean))
		},
	}.callingInRounds(1, func() lambdaKernel {
		q := &quantification{decisive: truePart, otherwise: falsePart}
		if !decisive {
			q.decisive, q.otherwise = falsePart, truePart
		}
		return q.run
	})
}

type quantification struct {
	decisive, otherwise string
	// wary is set once an element has failed. That is no error after a decisive one, which only rounds can tell.
	wary   bool
	rounds rounds
}

func (q *quantification) run(f *frame, lambdas []*lambda) (*vector.Vector, error) {
	answers := vector.Fill(f.arena.Strings(f.rows), q.otherwise)
	q.wary = q.wary || lambdas[0].isVolatile // Elements after a decisive one must not draw.
	if !q.wary {
		c, results, err := callOnEntries(f, lambdas[0])
		if memory.IsExceeded(err) && f.rows > 1 {
			return nil, err // Fewer rows will be tried.
		}
		if q.wary = err != nil; !q.wary {
			q.note(answers, c.rows, results)
		}
	}
	if q.wary {
		if err := q.runInRounds(f, lambdas[0], answers); err != nil {
			return nil, err
		}
	}
	return eachPart(f, func(row int) (string, error) { return answers[row], nil })
}

func (q *quantification) note(answers []string, rows []uint32, results []string) {
	for i, row := range rows {
		if results[i] == q.decisive {
			answers[row] = q.decisive
		} else if results[i] == nullPart && answers[row] != q.decisive {
			answers[row] = nullPart
		}
	}
}

func (q *quantification) runInRounds(f *frame, condition *lambda, answers []string) error {
	for w := newWalk(f); len(w.rows) > 0; w.dropEnded() {
		a, err := q.rounds.next(f)
		if err != nil {
			return err
		}
		results, err := condition.call(a, w.rows, w.step(a))
		if err != nil {
			return err
		}
		q.note(answers, w.rows, results)
		w.rows = slices.DeleteFunc(w.rows, func(row uint32) bool { return answers[row] == q.decisive })
	}
	return nil
}

func reduceFunction() function {
	return function{
		name: "aggregate", aliases: []string{"reduce"},
		doc:    "aggregate(array, start, (total, x) -> next[, total -> result]) folds the elements into a total, from the first.",
		params: []param{arrayParam, anyParam, anyParam, anyParam}, optional: 1,
		signature: func(args []*Expr) (Signature, error) {
			parameters := []types.Field{{Type: args[1].Type.AsNullable(), Nullable: true}, element(args[0])}
			return Signature{Parameters: parameters[:4-len(args)]}, nil
		},
		nullable: func(args []*Expr) bool { return len(args) == 3 || args[0].Nullable || args[3].Nullable },
		resolve: func(args []*Expr) (types.Type, error) {
			total := args[1].Type.AsNullable()
			if err := returning("aggregate", args, 2, total); err != nil || len(args) == 3 {
				return total, err
			}
			return args[3].Type, nil
		},
	}.callingInRounds(2, func() lambdaKernel { return new(reduction).run })
}

type reduction struct{ rounds rounds }

func (r *reduction) run(f *frame, lambdas []*lambda) (*vector.Vector, error) {
	totals := f.arena.Strings(f.rows)
	err := nested.Encode(f.arena, f.args[1], totals)
	for w := newWalk(f); err == nil && len(w.rows) > 0; w.dropEnded() {
		err = r.merge(f, lambdas[0], w, totals)
	}
	if err == nil && len(lambdas) == 2 {
		rows := slices.DeleteFunc(allRows(f.arena, f.rows), func(row uint32) bool { return f.isNull(int(row)) })
		var results []string
		results, err = lambdas[1].call(f.arena, rows, vector.Gather(f.arena.Strings(len(rows)), totals, rows))
		for i, result := range results {
			totals[rows[i]] = result
		}
	}
	if err != nil {
		return nil, err
	}
	return eachPart(f, func(row int) (string, error) { return totals[row], nil })
}

// merge takes the next element of each row into its total. A last total moves to the frame's arena.
func (r *reduction) merge(f *frame, l *lambda, w *walk, totals []string) error {
	a, err := r.rounds.next(f)
	if err != nil {
		return err
	}
	results, err := l.call(a, w.rows, vector.Gather(a.Strings(len(w.rows)), totals, w.rows), w.step(a))
	for i := 0; i < len(results) && err == nil; i++ {
		if row := w.rows[i]; w.ended(row) {
			totals[row], err = f.arena.Text(vector.AsBytes(results[i]))
		} else {
			totals[row] = results[i]
		}
	}
	return err
}

func arraySortFunction() function {
	return function{
		name: "array_sort", params: []param{arrayParam, anyParam}, optional: 1,
		doc: "array_sort(array[, (x, y) -> order]) is the array in ascending order with NULLs last, or with x before y where order is negative.",
		signature: func(args []*Expr) (Signature, error) {
			return Signature{Parameters: []types.Field{element(args[0]), element(args[0])}}, nil
		},
		resolve: func(args []*Expr) (types.Type, error) {
			if len(args) == 1 {
				return args[0].Type, RequireOrder("`array_sort`", args[0].Type)
			}
			return args[0].Type, returning("array_sort", args, 1, types.Of(types.Int))
		},
		fails: func(e *Expr) bool { return len(e.Args) == 2 && e.Args[1].Nullable },
	}.callingInRounds(1, func() lambdaKernel { return new(mergeSort).run })
}

// A mergeSort sorts all the arrays of a batch at once. A round takes one element for every merge of two runs.
type mergeSort struct{ rounds rounds }

// A merge has the elements from left to middle and from right to end yet to place.
type merge struct{ left, middle, right, end int }

func (m merge) place() int { return m.left + m.right - m.middle }

func (s *mergeSort) run(f *frame, lambdas []*lambda) (*vector.Vector, error) {
	if len(lambdas) == 0 {
		return sortArrays(f, 1, 1)
	}
	c, err := spreadEntries(f, false)
	if err != nil {
		return nil, err
	}
	from, to := c.args[0], f.arena.Strings(len(c.rows))
	var merges []merge
	for width, more := 1, true; more; width *= 2 {
		merges, more = merges[:0], false
		for row := range f.rows {
			start, end := c.offsets[row], c.offsets[row+1]
			for more = more || end-start > 2*width; start < end; start += 2 * width {
				middle := min(start+width, end)
				merges = append(merges, merge{start, middle, middle, min(middle+width, end)})
			}
		}
		if err := s.mergeAll(f, lambdas[0], c.rows, merges, from, to); err != nil {
			return nil, err
		}
		from, to = to, from
	}
	return eachList(f, func(out []string, row int) ([]string, error) { return append(out, c.of(row, from)...), nil })
}

func (s *mergeSort) mergeAll(f *frame, compare *lambda, owners []uint32, merges []merge, from, to []string) error {
	finished := func(m merge) bool {
		done := m.left == m.middle || m.right == m.end
		if done {
			copy(to[m.place():], from[m.left:m.middle])
			copy(to[m.place():], from[m.right:m.end])
		}
		return done
	}
	for merges = slices.DeleteFunc(merges, finished); len(merges) > 0; merges = slices.DeleteFunc(merges, finished) {
		a, err := s.rounds.next(f)
		if err != nil {
			return err
		}
		rows, earlier, later := vector.Alloc[uint32](a, len(merges)), a.Strings(len(merges)), a.Strings(len(merges))
		for i, m := range merges {
			rows[i], earlier[i], later[i] = owners[m.left], from[m.left], from[m.right]
		}
		orders, err := compare.call(a, rows, later, earlier) // Java asks this way round, which shows if ties are not 0.
		for i := 0; i < len(orders) && err == nil; i++ {
			m, order := &merges[i], nested.PartValue(types.Of(types.Int), orders[i])
			if order.Null {
				err = f.fail(int(rows[i]), sqlerr.ComparatorReturnsNull.New("the comparator of `array_sort` must not return NULL"))
			}
			if at := m.place(); order.Int < 0 {
				to[at], m.right = later[i], m.right+1
			} else {
				to[at], m.left = earlier[i], m.left+1
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
