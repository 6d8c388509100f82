package collectionfn

import (
	"slices"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// In the functions of this file a call of the lambda depends on the one before it. They go in rounds,
// each of which makes one call for every row that is not done.

// rounds is two arenas that are used in turn, so that only the last round's results outlive it.
type rounds struct {
	arenas [2]kernel.Sibling
	turn   int
}

func (r *rounds) next(f *kernel.Frame) (*vector.Arena, error) {
	r.turn = 1 - r.turn
	a := r.arenas[r.turn].Of(f.Arena)
	a.LimitText(f.Arena.TextLimit())
	return a, a.Reset()
}

// A walk goes through the arrays of the first argument side by side.
type walk struct {
	element *types.Type
	rests   []string // of each row
	rows    []uint32 // those that have an element left
}

func newWalk(f *kernel.Frame) *walk {
	w := &walk{
		element: &f.Args[0].Type.Fields[0].Type,
		rests:   f.Arena.Strings(f.Rows),
		rows:    kernel.AllRows(f.Arena, f.Rows),
	}
	copy(w.rests, nested.Values(f.Arena, f.Args[0]))
	w.dropEnded()
	return w
}

func (w *walk) ended(row uint32) bool { return w.rests[row] == "" || w.rests[row][0] == nested.End }

func (w *walk) dropEnded() { w.rows = slices.DeleteFunc(w.rows, w.ended) }

// step returns the next element for each of w.rows.
func (w *walk) step(a *vector.Arena) []string {
	elements := a.Strings(len(w.rows))
	for i, row := range w.rows {
		elements[i], w.rests[row] = nested.CutPart(w.element, w.rests[row])
	}
	return elements
}

// quantifier returns exists or forall, which are decided by the first element for which the condition has a value.
func quantifier(name, doc string, decisive bool) expr.Function {
	return callingInRounds(expr.Function{
		Name:      name,
		Doc:       doc,
		Params:    []expr.Param{expr.ArrayParam, expr.AnyParam},
		Signature: entrySignature,
		Nullable:  expr.AnyNullable,
		Resolve: func(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
			return types.Of(types.Boolean), returning(name, args, 1, types.Of(types.Boolean))
		},
	}, 1, func() expr.LambdaKernel {
		q := &quantification{decisive: kernel.TruePart, otherwise: kernel.FalsePart}
		if !decisive {
			q.decisive = kernel.FalsePart
			q.otherwise = kernel.TruePart
		}
		return q.run
	})
}

type quantification struct {
	decisive, otherwise string
	// inRounds is set once an element has failed. That is no error after a decisive one, which only rounds can tell.
	inRounds bool
	rounds   rounds
}

func (q *quantification) run(f *kernel.Frame, lambdas []*expr.CompiledLambda) (*vector.Vector, error) {
	answers := vector.Fill(f.Arena.Strings(f.Rows), q.otherwise)
	q.inRounds = q.inRounds || lambdas[0].IsVolatile() // Elements after a decisive one must not draw.
	if !q.inRounds {
		c, results, err := callOnEntries(f, lambdas[0])
		if memory.IsExceeded(err) && f.Rows > 1 {
			return nil, err // Fewer rows will be tried.
		}
		q.inRounds = err != nil
		if !q.inRounds {
			q.note(answers, c.Rows, results)
		}
	}
	if q.inRounds {
		if err := q.runInRounds(f, lambdas[0], answers); err != nil {
			return nil, err
		}
	}
	return kernel.EachPart(f, func(row int) (string, error) { return answers[row], nil })
}

func (q *quantification) note(answers []string, rows []uint32, results []string) {
	for i, row := range rows {
		if results[i] == q.decisive {
			answers[row] = q.decisive
		} else if results[i] == kernel.NullPart && answers[row] != q.decisive {
			answers[row] = kernel.NullPart
		}
	}
}

func (q *quantification) runInRounds(f *kernel.Frame, condition *expr.CompiledLambda, answers []string) error {
	for w := newWalk(f); len(w.rows) > 0; w.dropEnded() {
		a, err := q.rounds.next(f)
		if err != nil {
			return err
		}
		results, err := condition.Call(a, w.rows, w.step(a))
		if err != nil {
			return err
		}
		q.note(answers, w.rows, results)
		w.rows = slices.DeleteFunc(w.rows, func(row uint32) bool { return answers[row] == q.decisive })
	}
	return nil
}

func reduceFunction() expr.Function {
	return callingInRounds(expr.Function{
		Name:    "aggregate",
		Title:   expr.Title{Defaults: map[int]string{4: "lambdafunction(%, %)"}},
		Aliases: []string{"reduce"},
		Doc: "aggregate(array, start, (total, x) -> next[, total -> result]) folds the elements into a total, " +
			"from the first.",
		Params:   []expr.Param{expr.ArrayParam, expr.AnyParam, expr.AnyParam, expr.AnyParam},
		Optional: 1,
		Signature: func(_ expr.Dialect, args []*expr.Expr) (expr.Signature, error) {
			parameters := []types.Field{{Type: args[1].Type.AsNullable(), Nullable: true}, expr.ElementOf(args[0])}
			return expr.Signature{Parameters: parameters[:4-len(args)]}, nil
		},
		Nullable: func(args []*expr.Expr) bool { return len(args) == 3 || args[0].Nullable || args[3].Nullable },
		Resolve: func(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
			total := args[1].Type.AsNullable()
			if err := returning("aggregate", args, 2, total); err != nil || len(args) == 3 {
				return total, err
			}
			return args[3].Type, nil
		},
	}, 2, func() expr.LambdaKernel { return new(reduction).run })
}

type reduction struct{ rounds rounds }

func (r *reduction) run(f *kernel.Frame, lambdas []*expr.CompiledLambda) (*vector.Vector, error) {
	totals := f.Arena.Strings(f.Rows)
	if err := nested.Encode(f.Arena, f.Args[1], totals); err != nil {
		return nil, err
	}
	for w := newWalk(f); len(w.rows) > 0; w.dropEnded() {
		if err := r.merge(f, lambdas[0], w, totals); err != nil {
			return nil, err
		}
	}
	if len(lambdas) == 2 {
		rows := slices.DeleteFunc(kernel.AllRows(f.Arena, f.Rows), func(row uint32) bool { return f.IsNull(int(row)) })
		results, err := lambdas[1].Call(f.Arena, rows, vector.Gather(f.Arena.Strings(len(rows)), totals, rows))
		if err != nil {
			return nil, err
		}
		for i, result := range results {
			totals[rows[i]] = result
		}
	}
	return kernel.EachPart(f, func(row int) (string, error) { return totals[row], nil })
}

// merge takes the next element of each row into its total. A last total moves to the frame's arena.
func (r *reduction) merge(f *kernel.Frame, l *expr.CompiledLambda, w *walk, totals []string) error {
	a, err := r.rounds.next(f)
	if err != nil {
		return err
	}
	results, err := l.Call(a, w.rows, vector.Gather(a.Strings(len(w.rows)), totals, w.rows), w.step(a))
	if err != nil {
		return err
	}
	for i, total := range results {
		row := w.rows[i]
		if w.ended(row) {
			if total, err = f.Arena.Text(vector.AsBytes(total)); err != nil {
				return err
			}
		}
		totals[row] = total
	}
	return nil
}

// defaultComparator is the lambda that Spark prints for an array_sort without one.
const defaultComparator = "lambdafunction((IF(((% IS NULL) AND (% IS NULL)), 0, (IF((% IS NULL), 1, " +
	"(IF((% IS NULL), -1, (IF((% < %), -1, (IF((% > %), 1, 0)))))))))), %, %)"

func arraySortFunction() expr.Function {
	return callingInRounds(expr.Function{
		Name:     "array_sort",
		Title:    expr.Title{Defaults: map[int]string{2: defaultComparator}},
		Params:   []expr.Param{expr.ArrayParam, expr.AnyParam},
		Optional: 1,
		Doc: "array_sort(array[, (x, y) -> order]) is the array in ascending order with NULLs last, " +
			"or with x before y where order is negative.",
		Signature: func(_ expr.Dialect, args []*expr.Expr) (expr.Signature, error) {
			return expr.Signature{Parameters: []types.Field{expr.ElementOf(args[0]), expr.ElementOf(args[0])}}, nil
		},
		Resolve: func(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
			if len(args) == 1 {
				return args[0].Type, expr.RequireOrder("`array_sort`", args[0].Type)
			}
			return args[0].Type, returning("array_sort", args, 1, types.Of(types.Int))
		},
		Fails: func(e *expr.Expr) bool { return len(e.Args) == 2 && e.Args[1].Nullable },
	}, 1, func() expr.LambdaKernel { return new(mergeSort).run })
}

// A mergeSort sorts all the arrays of a batch at once. A round takes one element for every merge of two runs.
type mergeSort struct{ rounds rounds }

// A merge has the elements from left to middle and from right to end yet to place.
type merge struct{ left, middle, right, end int }

func (m merge) place() int { return m.left + m.right - m.middle }

func (s *mergeSort) run(f *kernel.Frame, lambdas []*expr.CompiledLambda) (*vector.Vector, error) {
	if len(lambdas) == 0 {
		return sortArrays(f, 1, 1)
	}
	c, err := kernel.SpreadEntries(f, false)
	if err != nil {
		return nil, err
	}
	from := c.Args[0]
	to := f.Arena.Strings(len(c.Rows))
	var merges []merge
	for width, more := 1, true; more; width *= 2 {
		merges = merges[:0]
		more = false
		for row := range f.Rows {
			start := c.Offsets[row]
			end := c.Offsets[row+1]
			more = more || end-start > 2*width
			for ; start < end; start += 2 * width {
				middle := min(start+width, end)
				merges = append(merges, merge{start, middle, middle, min(middle+width, end)})
			}
		}
		if err := s.mergeAll(f, lambdas[0], c.Rows, merges, from, to); err != nil {
			return nil, err
		}
		from, to = to, from
	}
	return kernel.EachList(f, func(out []string, row int) ([]string, error) {
		return append(out, c.Of(row, from)...), nil
	})
}

func (s *mergeSort) mergeAll(
	f *kernel.Frame, compare *expr.CompiledLambda, owners []uint32, merges []merge, from, to []string,
) error {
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
		rows := vector.Alloc[uint32](a, len(merges))
		earlier := a.Strings(len(merges))
		later := a.Strings(len(merges))
		for i, m := range merges {
			rows[i] = owners[m.left]
			earlier[i] = from[m.left]
			later[i] = from[m.right]
		}
		orders, err := compare.Call(a, rows, later, earlier) // Java asks this way round, which shows if ties are not 0.
		if err != nil {
			return err
		}
		for i := range orders {
			m := &merges[i]
			order := nested.PartValue(types.Of(types.Int), orders[i])
			if order.Null {
				isNull := sqlerr.ComparatorReturnsNull.New("the comparator of `array_sort` must not return NULL")
				if err := f.Fail(int(rows[i]), isNull); err != nil {
					return err
				}
			}
			if at := m.place(); order.Int < 0 {
				to[at] = later[i]
				m.right++
			} else {
				to[at] = earlier[i]
				m.left++
			}
		}
	}
	return nil
}
