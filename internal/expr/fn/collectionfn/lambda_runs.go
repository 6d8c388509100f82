package collectionfn

import (
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// maxPartsAtOnce is the length past which a collection is mapped a run of entries at a time. To call a lambda
// for all of them at once takes about 100 bytes for each.
const maxPartsAtOnce = 1 << 15

// An entryMapper appends what a function makes of an entry's parts, and of the lambda's result for that entry.
type entryMapper func(out, entry []string, result string) []string

// withPart is the entryMapper that replaces one part with the result.
func withPart(index int) entryMapper {
	return func(out, entry []string, result string) []string {
		out = append(out, entry...)
		out[len(out)-len(entry)+index] = result
		return out
	}
}

func entryIfTrue(out, entry []string, result string) []string {
	if result != kernel.TruePart {
		return out
	}
	return append(out, entry...)
}

// mappingEntries is calling for a function that takes each entry by itself. The mapper must agree with the kernel.
func mappingEntries(f expr.Function, k expr.LambdaKernel, mapper entryMapper) expr.Function {
	choose := func(f *kernel.Frame, lambdas []*expr.CompiledLambda) (*vector.Vector, error) {
		parts := f.LongPartsOf(f.Args...)
		if parts > maxPartsAtOnce {
			return mapInRuns(f, lambdas[0], mapper)
		}
		if err := f.ExpectParts(parts); err != nil {
			return nil, err
		}
		return k(f, lambdas)
	}
	return callingWithState(f, 1, func() expr.LambdaKernel { return choose })
}

// A runMapper maps the collections of a frame, and holds no more than a run of their entries unpacked.
type runMapper struct {
	frame  *kernel.Frame
	lambda *expr.CompiledLambda
	mapper entryMapper
	fields []types.Field // of an entry

	run    []string // the parts of some entries, one entry after another
	made   []string // the parts that some of those became
	pieces []string // of the row's result so far
}

func mapInRuns(f *kernel.Frame, l *expr.CompiledLambda, mapper entryMapper) (*vector.Vector, error) {
	m := runMapper{frame: f, lambda: l, mapper: mapper, fields: f.Args[0].Type.Fields}
	collections := kernel.OperandOf[string](f.Args[0])
	values := kernel.Output[string](f)
	for row := range values {
		if f.IsNull(row) {
			continue
		}
		var err error
		if values[row], err = m.mapRow(row, collections.At(row)); err != nil {
			return nil, err
		}
	}
	return kernel.Finish(f, values)
}

func (m *runMapper) mapRow(row int, rest string) (string, error) {
	m.pieces = m.pieces[:0]
	for first := 0; rest[0] != nested.End; first += vector.BatchRows {
		rest = m.cutRun(rest)
		eval := func(work *vector.Arena, from, to int) (*vector.Vector, error) {
			return m.eval(work, row, first, from, to)
		}
		if err := m.lambda.EachPiece(len(m.run)/len(m.fields), eval, m.keep); err != nil {
			return "", err
		}
	}
	m.pieces = append(m.pieces, string(rune(nested.End)))
	return m.frame.Join("", m.pieces...)
}

// cutRun makes the first entries the run, and returns those after them.
func (m *runMapper) cutRun(entries string) (rest string) {
	m.run = m.run[:0]
	rest = entries
	for len(m.run) < vector.BatchRows*len(m.fields) && rest[0] != nested.End {
		for i := range m.fields {
			var part string
			part, rest = nested.CutPart(&m.fields[i].Type, rest)
			m.run = append(m.run, part)
		}
	}
	return rest
}

// eval calls the lambda for the entries [from, to) of a run that starts at the row's entry first.
func (m *runMapper) eval(work *vector.Arena, row, first, from, to int) (*vector.Vector, error) {
	n := to - from
	width := len(m.fields)
	args := make([][]string, m.lambda.Arity())
	for variable := range args {
		args[variable] = work.Strings(n)
	}
	for i := range n {
		for part := range width {
			args[part][i] = m.run[(from+i)*width+part]
		}
	}
	if len(args) > width {
		indexes := vector.Alloc[int32](work, n)
		for i := range indexes {
			indexes[i] = int32(first + from + i)
		}
		if err := nested.Encode(work, vector.Wrap(work, types.Of(types.Int), indexes, nil), args[width]); err != nil {
			return nil, err
		}
	}
	return m.lambda.Eval(work, vector.Fill(vector.Alloc[uint32](work, n), uint32(row)), args, 0, n)
}

// keep adds a piece for the run's entries from the given one on, of which v has the lambda's results.
func (m *runMapper) keep(work *vector.Arena, v *vector.Vector, from int) error {
	results := work.Strings(v.Len)
	if err := nested.Encode(work, v, results); err != nil {
		return err
	}
	width := len(m.fields)
	m.made = m.made[:0]
	for i, result := range results {
		m.made = m.mapper(m.made, m.run[(from+i)*width:][:width], result)
	}
	piece, err := m.frame.Join("", m.made...)
	clear(m.made) // Stale strings could point into blocks that are gone.
	m.pieces = append(m.pieces, piece)
	return err
}
