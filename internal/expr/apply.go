package expr

import (
	"slices"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// An application evaluates every argument of a call, and then runs a kernel.
type application struct {
	refusal error // of the function's precheck
	typ     types.Type
	span    sqlerr.Span
	args    []Evaluator
	kernel  kernel.Func
	strict  bool
	lenient bool
	null    constant

	skipsNulls bool             // an argument has failed, or is volatile: see evalArgument
	values     []*vector.Vector // of the arguments, for the batch at hand
	frame      kernel.Frame
	entries    entryResults
}

// entryResults is a strict kernel's result for each entry of one argument's dictionary, the others being constant.
type entryResults struct {
	reuse  vector.Reuse
	inputs []*vector.Dictionary
	known  bool
	result *vector.Dictionary // nil if some entry fails, as only the rows can tell whether that matters

	arena, parent *vector.Arena // The result outlives the batch, so it has an arena of its own.
}

func (c *compiler) apply(e *Expr, f *Function) (*application, error) {
	args, err := c.compileAll(e.Args)
	if err != nil {
		return nil, err
	}
	var refusal error
	if f.Precheck != nil {
		refusal = f.Precheck(e, c.env)
	}
	k, err := f.Kernel(e, c.env)
	return &application{
		refusal:    refusal,
		typ:        e.Type,
		span:       e.Span,
		args:       args,
		kernel:     k,
		null:       newConstant(e.Type, types.Value{Null: true}),
		strict:     f.Nullable == nil,
		lenient:    f.Lenient || c.lenient,
		skipsNulls: slices.ContainsFunc(e.Args[min(1, len(args)):], (*Expr).IsVolatile),
		values:     make([]*vector.Vector, len(args)),
		entries:    entryResults{inputs: make([]*vector.Dictionary, len(args))},
	}, err
}

func (p *application) Eval(a *vector.Arena, b *vector.Batch) (*vector.Vector, error) {
	v, err := p.eval(a, b)
	if err != nil {
		return nil, sqlerr.Locate(err, p.span)
	}
	return v, nil
}

func (p *application) eval(a *vector.Arena, b *vector.Batch) (*vector.Vector, error) {
	result, nulls, err := p.prepare(a, b)
	if result != nil || err != nil {
		return result, err
	}
	return p.run(a, b.Len, nulls, p.lenient)
}

// prepare evaluates the arguments. It returns the result if that takes no run of the kernel over the
// rows. Otherwise it leaves each value flat or constant, and returns the rows that are NULL.
func (p *application) prepare(a *vector.Arena, b *vector.Batch) (result *vector.Vector, nulls []bool, err error) {
	if p.refusal != nil && b.Len > 0 {
		return nil, nil, p.refusal
	}
	for i, arg := range p.args {
		if p.values[i], err = p.evalArgument(a, b, arg, nulls); err != nil {
			return nil, nil, err
		}
		if !p.strict || p.values[i].Nulls == nil {
			continue
		}
		nulls = vector.Either(a, nulls, p.values[i].Nulls)
		if vector.Count(nulls) == b.Len {
			return kernel.Repeat(a, p.null.dict, b.Len), nil, nil
		}
	}
	if coded := p.soleCoded(); coded != nil {
		result, err = p.evalByEntry(a, coded, nulls)
		if result != nil || err != nil {
			return result, nil, err
		}
	}
	for i, v := range p.values {
		if !v.IsConstant() {
			p.values[i] = vector.Flatten(a, v)
		}
	}
	return nil, nulls, nil
}

// evalArgument raises no error for rows that an earlier argument made NULL, which in Spark do not
// reach this one. Leaving them out costs a gather, so that starts only once an error has come.
func (p *application) evalArgument(
	a *vector.Arena, b *vector.Batch, arg Evaluator, nulls []bool,
) (*vector.Vector, error) {
	if nulls == nil || !p.skipsNulls {
		v, err := arg.Eval(a, b)
		if err == nil || nulls == nil || memory.IsExceeded(err) && b.Len > 1 {
			return v, err
		}
		p.skipsNulls = true
	}
	rows := vector.Where(a, nulls, false)
	v, err := arg.Eval(a, subset(a, b, rows))
	if err != nil {
		return nil, err
	}
	return spread(a, v, rows, b.Len), nil
}

func (p *application) run(a *vector.Arena, rows int, nulls []bool, lenient bool) (*vector.Vector, error) {
	p.frame = kernel.Frame{
		Arena:   a,
		Type:    p.typ,
		Rows:    rows,
		Args:    p.values,
		Nulls:   nulls,
		Lenient: lenient,
		Scratch: p.frame.Scratch,
	}
	return p.kernel(&p.frame)
}

// soleCoded returns the argument whose codes alone decide each row's result, if there is one.
func (p *application) soleCoded() *vector.Vector {
	if !p.strict {
		return nil
	}
	var sole *vector.Vector
	for _, v := range p.values {
		switch {
		case v.Dict == nil:
			return nil
		case sole == nil || sole.IsConstant():
			sole = v
		case !v.IsConstant():
			return nil
		}
	}
	return sole
}

// evalByEntry returns the result with the codes of an argument, or nil if it is better computed by row.
func (p *application) evalByEntry(a *vector.Arena, coded *vector.Vector, nulls []bool) (*vector.Vector, error) {
	r := &p.entries
	for i, v := range p.values {
		if r.inputs[i] != v.Dict || r.parent != a {
			r.inputs[i] = v.Dict
			r.reuse = vector.Reuse{}
			r.known = false
		}
	}
	if r.parent != a {
		r.arena = a.Sibling()
		r.parent = a
	}
	if byCode, _ := r.reuse.Observe(coded); !byCode {
		return nil, nil
	}
	if !r.known {
		if err := p.computeEntries(coded.Dict.Values); err != nil {
			return nil, err
		}
	}
	if r.result == nil {
		return nil, nil
	}
	if entryNulls := r.result.Values.Nulls; entryNulls != nil {
		added := vector.Gather(vector.Alloc[bool](a, coded.Len), entryNulls, coded.Codes)
		nulls = vector.Either(a, nulls, vector.NilIfNone(added))
	}
	return vector.Coded(a, r.result, coded.Codes, nulls), nil
}

func (p *application) computeEntries(entries *vector.Vector) error {
	r := &p.entries
	if err := r.arena.Reset(); err != nil {
		return err
	}
	byRow := p.values
	defer func() { p.values = byRow }()
	p.values = slices.Clone(byRow)
	for i, v := range byRow {
		p.values[i] = entries
		if v.Dict.Values != entries {
			p.values[i] = kernel.Repeat(r.arena, v.Dict, entries.Len)
		}
	}
	r.arena.LimitText(maxEntryText(entries.Len))
	result, err := p.run(r.arena, entries.Len, entries.Nulls, true)
	r.known = true
	r.result = nil
	if err != nil || p.frame.Failed && !p.lenient {
		return r.arena.Reset() // An error from an entry that a row uses comes again from that row.
	}
	r.result = &vector.Dictionary{Values: vector.Flatten(r.arena, result)}
	return nil
}

// maxEntryText returns the limit on the results for the entries of a dictionary. Past it they are computed by row.
func maxEntryText(entries int) int {
	const usualText = 128
	if entries == 1 {
		return 0
	}
	return MaxPieceText/2 + entries*usualText
}
