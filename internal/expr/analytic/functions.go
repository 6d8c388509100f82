package analytic

import (
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/aggregate"
	"github.com/dovetail/dovetail/internal/value/types"
)

// The functions that exist only over a window.
const (
	RowNumber   = "row_number"
	Rank        = "rank"
	DenseRank   = "dense_rank"
	PercentRank = "percent_rank"
	CumeDist    = "cume_dist"
	Ntile       = "ntile"     // its argument is a literal
	Lag         = "lag"       // a value, a literal offset, and a default of the value's type
	Lead        = "lead"      // likewise
	NthValue    = "nth_value" // a value and a literal position
)

// A function is the one entry of a function that exists only over a window.
type function struct {
	name, doc   string
	least, most int // arguments
	// titles has, from the least number of arguments up, how Spark prints a call in a column's name, with % for each
	// argument. The last stands for any more. With none it prints name(arguments).
	titles []string
}

// functions is sorted by name.
func functions() []function {
	return []function{
		{
			name: CumeDist,
			doc:  "cume_dist() is the share of the partition's rows that come before the row or tie with it.",
		},
		{
			name:   DenseRank,
			doc:    "dense_rank() is the row's rank, with no gaps after ties.",
			most:   anyNumber,
			titles: []string{"DENSE_RANK()"},
		},
		{
			name:   Lag,
			doc:    "lag(x[, n[, default]]) is x of the row n before this one.",
			least:  1,
			most:   3,
			titles: []string{"lag(%, 1, NULL)", "lag(%, %, NULL)", "lag(%, %, %)"},
		},
		{
			name:   Lead,
			doc:    "lead(x[, n[, default]]) is x of the row n after this one.",
			least:  1,
			most:   3,
			titles: []string{"lead(%, 1, NULL)", "lead(%, %, NULL)", "lead(%, %, %)"},
		},
		{
			name:   NthValue,
			doc:    "nth_value(x, n) is x of the frame's nth row.",
			least:  2,
			most:   2,
			titles: []string{"nth_value(%, %)"},
		},
		{
			name:   Ntile,
			doc:    "ntile(n) is which of n nearly equal parts of the partition the row is in.",
			most:   1,
			titles: []string{"ntile(1)", "ntile(%)"},
		},
		{
			name:   PercentRank,
			doc:    "percent_rank() is (rank() - 1) / (the partition's rows - 1).",
			most:   anyNumber,
			titles: []string{"PERCENT_RANK()"},
		},
		{
			name:   Rank,
			doc:    "rank() is one more than the number of rows that come before the row and do not tie with it.",
			most:   anyNumber,
			titles: []string{"RANK()"},
		},
		{
			name: RowNumber,
			doc:  "row_number() counts the partition's rows from 1.",
		},
	}
}

// anyNumber is for the ranks, whose arguments Spark ignores.
const anyNumber = 1 << 30

func lookup(name string) (function, bool) {
	all := functions()
	if i := slices.IndexFunc(all, func(f function) bool { return f.name == name }); i >= 0 {
		return all[i], true
	}
	return function{}, false
}

// IsFunction reports whether the name, which is in lower case, is that of a function that exists only over a window.
func IsFunction(name string) bool {
	_, ok := lookup(name)
	return ok
}

// Names returns the names for which IsFunction holds, sorted.
func Names() (names []string) {
	for _, f := range functions() {
		names = append(names, f.name)
	}
	return names
}

// Doc returns the line that describes one of Names.
func Doc(name string) string {
	f, _ := lookup(name)
	return f.doc
}

// Title returns how Spark prints a call that Resolve has accepted, with % for each argument, or "" for name(arguments).
func Title(name string, arity int) string {
	f, _ := lookup(name)
	if f.titles == nil {
		return ""
	}
	// A star is written as one argument, so there may be fewer than the least.
	return f.titles[min(max(arity-f.least, 0), len(f.titles)-1)]
}

// ReadsFrame reports whether the call's result depends on its frame.
func (c Call) ReadsFrame() bool { return c.Function == NthValue || !IsFunction(c.Function) }

// ReadsRow reports whether the named function returns its argument as it is in one other row.
func ReadsRow(name string) bool { return name == Lag || name == Lead || name == NthValue }

// Resolve returns the call of one of Names, with all its arguments and, unless it ReadsFrame, the only frame that Spark
// allows it.
func Resolve(d expr.Dialect, name string, args []*expr.Expr, env expr.Env) (Call, error) {
	if f, _ := lookup(name); len(args) < f.least || len(args) > f.most {
		return Call{}, sqlerr.WrongNumArgsWithoutSuggestion.New(
			"`%s` cannot take %d arguments: %s", name, len(args), f.doc)
	}
	c := Call{
		Call:  aggregate.Call{Function: name, Dialect: d, Result: expr.Column{Type: types.Of(types.Int)}},
		Frame: UpToCurrent(name != CumeDist),
	}
	var err error
	switch name {
	case PercentRank, CumeDist:
		c.Result.Type = types.Of(types.Double)
	case Ntile:
		err = c.addPositive(append(args, intLiteral(1))[0], env)
	case NthValue:
		c.Args = args[:1:1]
		c.Result = expr.Column{Type: args[0].Type, Nullable: true}
		err = c.addPositive(args[1], env)
	case Lag, Lead:
		err = c.resolveOffset(args, env)
	}
	return c, err
}

func intLiteral(n int64) *expr.Expr { return expr.Literal(types.Of(types.Int), types.Value{Int: n}) }

// addInt adds an argument that must be a constant INT, and returns its value.
func (c *Call) addInt(arg *expr.Expr, env expr.Env) (int64, error) {
	if !arg.IsConstant() {
		return 0, sqlerr.DatatypeMismatchNonFoldableInput.New(
			"argument %d of `%s` must be a constant", len(c.Args)+1, c.Function).At(arg.Span)
	}
	value, err := expr.Constant(arg, env)
	if err == nil && (arg.Type.Kind != types.Int || value.Null) {
		err = c.wrongArgument(arg, "an INT that is not NULL")
	}
	c.Args = append(c.Args, intLiteral(value.Int))
	return value.Int, err
}

func (c *Call) addPositive(arg *expr.Expr, env expr.Env) error {
	n, err := c.addInt(arg, env)
	if err == nil && n <= 0 {
		return sqlerr.DatatypeMismatchValueOutOfRange.New(
			"the number in `%s` must be positive, not %d", c.Function, n).At(arg.Span)
	}
	return err
}

func (c *Call) resolveOffset(args []*expr.Expr, env expr.Env) error {
	value := args[0]
	args = slices.Concat(args,
		[]*expr.Expr{intLiteral(1), expr.Literal(value.Type, types.Value{Null: true})}[len(args)-1:])
	c.Args = args[:1:1]
	if args[1].Type.Kind == types.String {
		return sqlerr.FailedFunctionCall.New("the offset of `%s` must be an INT, not a STRING", c.Function).At(args[1].Span)
	}
	offset, err := c.addInt(args[1], env)
	if err != nil {
		return err
	}
	fallback, ok := c.Dialect.CoerceArgument(args[2], value.Type)
	if !ok {
		return c.wrongArgument(args[2], value.Type.SQL())
	}
	if c.Function == Lag {
		offset = -offset
	}
	c.Args = append(c.Args, fallback)
	c.Result = expr.Column{Type: value.Type, Nullable: true}
	c.Frame.Start = Bound{Offset: intLiteral(offset)}
	c.Frame.End = Bound{Offset: intLiteral(offset)}
	return nil
}

func (c Call) wrongArgument(arg *expr.Expr, wanted string) error {
	return sqlerr.DatatypeMismatchUnexpectedInputType.New("argument %d of `%s` must be %s, not %s",
		len(c.Args)+1, c.Function, wanted, arg.Type.SQL()).At(arg.Span)
}
