package datefn

import (
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

const (
	// TimeWindow is the function that gives a row once for each window of time that holds it. A call of it is
	// the array of those windows, latest first, and whoever makes the call must make the rows.
	TimeWindow = "window"
	// MaxOverlappingWindows is how many windows may hold one row.
	MaxOverlappingWindows = 1 << 20
)

func timeWindowFunctions() []expr.Function {
	return []expr.Function{
		{
			Name: TimeWindow,
			Title: expr.Title{Patterns: map[string]string{
				"window/2": "window",
				"window/3": "window",
				"window/4": "window",
			}},
			Doc: "window(time, duration[, slide[, offset]]) is the start and end of a window such as '5 minutes' " +
				"that holds the time. " +
				"A row is repeated for each such window, of at most 1,048,576, and dropped if there is none.",
			Params:   []expr.Param{expr.AnyParam, expr.AnyParam, expr.AnyParam, expr.AnyParam},
			Optional: 2,
			Resolve:  resolveTimeWindow,
			Kernel:   timeWindowKernel,
		},
		{
			Name:   "window_time",
			Doc:    "window_time(window) is the last microsecond of a window.",
			Params: []expr.Param{expr.AnyParam},
			Expand: func(_ expr.Builder, args []*expr.Expr) (*expr.Expr, error) { return windowTime(args[0]) },
		},
	}
}

// windowing is the lengths of a call of TimeWindow, in microseconds.
type windowing struct{ duration, slide, offset int64 }

func windowingOf(args []*expr.Expr) (w windowing, err error) {
	for i, to := range []*int64{&w.duration, &w.slide, &w.offset}[:len(args)-1] {
		if *to, err = windowLength(args, i+1); err != nil {
			return w, err
		}
	}
	if len(args) == 2 {
		w.slide = w.duration
	}
	switch {
	case w.duration <= 0 || w.slide <= 0:
		err = sqlerr.DatatypeMismatchValueOutOfRange.New("a window's duration and slide must be positive")
	case w.slide > w.duration || w.offset >= w.slide || w.offset <= -w.slide:
		err = sqlerr.DatatypeMismatchParameterConstraintViolation.New(
			"a window's slide must be at most its duration, and its offset less than its slide")
	case w.overlapping() > MaxOverlappingWindows:
		err = sqlerr.Unsupported("more than %d overlapping windows; use a longer slide", MaxOverlappingWindows)
	}
	return w, err
}

func (w windowing) overlapping() int64 { return (w.duration-1)/w.slide + 1 }

func windowLength(args []*expr.Expr, index int) (int64, error) {
	switch arg := args[index]; {
	case arg.Op != expr.OpLiteral || arg.Value.Null:
	case arg.Type.Kind == types.Int || arg.Type.Kind == types.Long:
		return arg.Value.Int, nil
	case arg.Type.Kind == types.String:
		const maxDays = 100_000_000 // so that their microseconds fit
		c, ok := datetime.ParseCalendarInterval(arg.Value.Str)
		if !ok || c.Months != 0 || c.Days > maxDays || c.Days < -maxDays {
			return 0, sqlerr.CannotParseInterval.New(
				"%.80q is not a length such as '10 minutes', in weeks or smaller units", arg.Value.Str).At(arg.Span)
		}
		return int64(c.Days)*datetime.MicrosPerDay + c.Micros, nil
	}
	return 0, expr.WrongArgument(TimeWindow, index, "a literal such as '10 minutes'", args[index])
}

func isTimeWindow(t types.Type) bool {
	return t.Kind == types.Struct && len(t.Fields) == 2 && t.Fields[0].Name == "start" && t.Fields[1].Name == "end" &&
		t.Fields[1].Type.IsDatetime() && t.Fields[1].Type.Kind != types.Date
}

func resolveTimeWindow(_ expr.Dialect, args []*expr.Expr) (t types.Type, err error) {
	if isTimeWindow(args[0].Type) {
		if args[0], err = windowTime(args[0]); err != nil {
			return t, err
		}
	}
	time, ok := expr.Param{types.Timestamp, types.TimestampNTZ}.Cast(expr.ANSI, args[0])
	if !ok {
		return t, expr.WrongArgument(TimeWindow, 0, "a TIMESTAMP or a window", args[0])
	}
	args[0] = time
	w, err := windowingOf(args)
	window := types.StructOf(types.Field{Name: "start", Type: time.Type, Nullable: true}, types.Field{
		Name:     "end",
		Type:     time.Type,
		Nullable: true,
	})
	return types.ArrayOf(window, w.slide != w.duration), err // None is NULL, but Spark says so of those that overlap.
}

func timeWindowKernel(e *expr.Expr, _ expr.Env) (kernel.Func, error) {
	const windowBytes = 3 + 2*8
	w, err := windowingOf(e.Args)
	return func(f *kernel.Frame) (*vector.Vector, error) {
		times := kernel.OperandOf[int64](f.Args[0])
		return kernel.EachText(f, func(dst []byte, row int) ([]byte, error) {
			dst, err := f.Grow(dst, int(w.overlapping())*windowBytes+1)
			if err != nil {
				return nil, err
			}
			time := times.At(row)
			age := (time - w.offset) % w.slide
			if age < 0 {
				age += w.slide
			}
			for ; 0 <= age && age < w.duration; age += w.slide {
				dst = nested.AppendInt64(append(dst, nested.Present, nested.Present), time-age)
				dst = nested.AppendInt64(append(dst, nested.Present), time-age+w.duration)
			}
			return append(dst, nested.End), nil
		})
	}, err
}

// windowTime returns the last microsecond of a window.
func windowTime(window *expr.Expr) (*expr.Expr, error) {
	if !isTimeWindow(window.Type) {
		return nil, expr.WrongArgument("window_time", 0, "the result of `window`", window)
	}
	end, err := expr.Member(window, "end")
	if err != nil {
		return nil, err
	}
	return expr.ANSI.Call("-", end, expr.Literal(types.IntervalOf(types.Day, types.Second), types.Value{Int: 1}))
}
