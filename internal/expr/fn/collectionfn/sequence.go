package collectionfn

import (
	"cmp"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func sequenceFunctions() []expr.Function {
	return []expr.Function{
		{
			Name: "sequence",
			Doc: "sequence(start, stop[, step]) is the integers, dates or timestamps from start up to and " +
				"including stop. The step is 1, or a day, towards stop.",
			Params:   []expr.Param{expr.AnyParam, expr.AnyParam, expr.AnyParam},
			Optional: 1,
			Resolve:  resolveSequence,
			Fails:    expr.MayFail,
			Kernel:   sequenceKernel,
		},
		progressionFunction(),
	}
}

func progressionFunction() expr.Function {
	return expr.Function{
		Name:     progressionName,
		Params:   []expr.Param{expr.AnyParam, expr.AnyParam, expr.AnyParam},
		Optional: 1,
		Result:   types.Binary,
		Fails:    expr.MayFail,
		Kernel:   progressionKernel,
	}
}

func resolveSequence(d expr.Dialect, args []*expr.Expr) (types.Type, error) {
	byInterval := len(args) == 3 && (args[2].Type.IsInterval() || expr.IsCalendarInterval(args[2]))
	alike := args
	if byInterval {
		alike = args[:2]
	}
	t, err := d.Unify("sequence", alike)
	if fits := t.IsIntegral() && !byInterval || t.IsDatetime() && len(alike) == 2; err != nil || !fits {
		return t, sqlerr.DatatypeMismatchSequenceWrongInputTypes.New(
			"`sequence` takes integers, or two dates or timestamps and an interval")
	}
	return types.ArrayOf(t, false), nil
}

// A sequencer reads the arguments of one row after another.
type sequencer struct {
	*kernel.Frame
	*Progression
}

// progressionOf returns the state for the rows of a call.
func progressionOf(e *expr.Expr, env expr.Env) *Progression {
	p := NewProgression(e.Args[0].Type)
	if p.element.Kind == types.Timestamp || p.element.Kind == types.Date {
		p.zone = env.Zone
	}
	return p
}

func sequenceKernel(e *expr.Expr, env expr.Env) (kernel.Func, error) {
	const elementsAtOnce = 256
	p := progressionOf(e, env)
	elements := make([]int64, elementsAtOnce)
	return func(f *kernel.Frame) (*vector.Vector, error) {
		return kernel.EachRow(f, func(row int) (string, error) { return sequencer{f, p}.array(row, elements) })
	}, nil
}

func progressionKernel(e *expr.Expr, env expr.Env) (kernel.Func, error) {
	p := progressionOf(e, env)
	return func(f *kernel.Frame) (*vector.Vector, error) {
		return kernel.EachText(f, func(dst []byte, row int) ([]byte, error) {
			err := sequencer{f, p}.open(row)
			return p.appendTo(dst), err
		})
	}, nil
}

// array returns the sequence of a row, which it makes through the buffer.
func (s sequencer) array(row int, buffer []int64) (string, error) {
	if err := s.open(row); err != nil {
		return "", err
	}
	width := s.element.Layout().Width()
	list, err := s.ListRoom(uint64(s.most), uint64(s.most)*uint64(1+width))
	if err != nil {
		return "", err
	}
	for {
		n, done, err := s.Next(buffer)
		if err != nil {
			return "", err
		}
		for _, element := range buffer[:n] {
			list = appendIntegerPart(list, element, width == 8)
		}
		if done {
			return kernel.EndList(list), nil
		}
	}
}

// integer reads an argument of either integer layout.
func (s sequencer) integer(arg, row int) int64 {
	if v := s.Args[arg]; v.Type.Layout() == types.Int32Layout {
		return int64(kernel.OperandOf[int32](v).At(row))
	}
	return kernel.OperandOf[int64](s.Args[arg]).At(row)
}

// open makes the progression that of a row.
func (s sequencer) open(row int) error {
	*s.Progression = Progression{element: s.element, zone: s.zone, start: s.integer(0, row), stop: s.integer(1, row)}
	step := int64(cmp.Or(cmp.Compare(s.stop, s.start), 1))
	if s.element.IsIntegral() {
		if len(s.Args) == 3 {
			step = s.integer(2, row)
		}
		return s.stepEvenly(step)
	}
	by := datetime.CalendarInterval{Days: int32(step)}
	if len(s.Args) == 3 {
		by = s.interval(row)
	}
	switch isDate := s.element.Kind == types.Date; {
	case by.Months == 0 && by.Days == 0 && isDate:
		return sqlerr.IllegalSequenceBoundaries.New("the step of a `sequence` of dates must be a day or more")
	case by.Months == 0 && by.Days == 0:
		return s.stepEvenly(by.Micros)
	case by.Months == 0 && by.Micros == 0 && isDate:
		return s.stepEvenly(int64(by.Days))
	}
	return s.stepByCalendar(by)
}

// interval reads a step of any kind of interval.
func (s sequencer) interval(row int) datetime.CalendarInterval {
	switch s.Args[2].Type.Kind {
	case types.YearMonthInterval:
		return datetime.CalendarInterval{Months: int32(s.integer(2, row))}
	case types.DayTimeInterval:
		micros := s.integer(2, row)
		return datetime.CalendarInterval{
			Days:   int32(micros / datetime.MicrosPerDay),
			Micros: micros % datetime.MicrosPerDay,
		}
	default:
		return datetime.UnpackInterval(kernel.OperandOf[decimal.Int128](s.Args[2]).At(row))
	}
}

func appendIntegerPart(list []byte, x int64, wide bool) []byte {
	list = append(list, nested.Present)
	if wide {
		return nested.AppendInt64(list, x)
	}
	return nested.AppendInt32(list, int32(x))
}
