package expr

import (
	"cmp"
	"time"

	"github.com/dovetail/dovetail/internal/datetime"
	"github.com/dovetail/dovetail/internal/decimal"
	"github.com/dovetail/dovetail/internal/nested"
	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/types"
	"github.com/dovetail/dovetail/internal/vector"
)

func sequenceFunctions(d Dialect) []function {
	return []function{{
		name:   "sequence",
		doc:    "sequence(start, stop[, step]) is the integers, dates or timestamps from start up to and including stop. The step is 1, or a day, towards stop.",
		params: []param{anyParam, anyParam, anyParam}, optional: 1, resolve: d.resolveSequence, fails: mayFail, kernel: sequenceKernel,
	}}
}

func (d Dialect) resolveSequence(args []*Expr) (types.Type, error) {
	byInterval, alike := len(args) == 3 && (args[2].Type.IsInterval() || isCalendarInterval(args[2])), args
	if byInterval {
		alike = args[:2]
	}
	t, err := d.unify("sequence", alike)
	if fits := t.IsIntegral() && !byInterval || t.IsDatetime() && len(alike) == 2; err != nil || !fits {
		return t, sqlerr.New("DATATYPE_MISMATCH.SEQUENCE_WRONG_INPUT_TYPES",
			"`sequence` takes integers, or two dates or timestamps and an interval")
	}
	return types.ArrayOf(t, false), nil
}

// A sequencer makes the sequence of one row after another.
type sequencer struct {
	*frame
	element types.Type
	zone    *time.Location
}

func sequenceKernel(e *Expr, env Env) (kernel, error) {
	t := element(e).Type
	zone := time.UTC
	if t.Kind == types.Timestamp {
		zone = env.Zone
	}
	return func(f *frame) (*vector.Vector, error) {
		s := sequencer{f, t, zone}
		return eachRow(f, s.row)
	}, nil
}

// integer reads an argument of either integer layout.
func (s sequencer) integer(arg, row int) int64 {
	if v := s.args[arg]; v.Type.Layout() == types.Int32Layout {
		return int64(operandOf[int32](v).at(row))
	}
	return operandOf[int64](s.args[arg]).at(row)
}

func (s sequencer) row(row int) (string, error) {
	start, stop := s.integer(0, row), s.integer(1, row)
	step := int64(cmp.Or(cmp.Compare(stop, start), 1))
	if s.element.IsIntegral() {
		if len(s.args) == 3 {
			step = s.integer(2, row)
		}
		return s.evenly(start, stop, step)
	}
	by := datetime.CalendarInterval{Days: int32(step)}
	if len(s.args) == 3 {
		by = s.interval(row)
	}
	switch isDate := s.element.Kind == types.Date; {
	case by.Months == 0 && by.Days == 0 && isDate:
		return "", sqlerr.New(illegalSequence, "the step of a `sequence` of dates must be a day or more")
	case by.Months == 0 && by.Days == 0:
		return s.evenly(start, stop, by.Micros)
	case by.Months == 0 && by.Micros == 0 && isDate:
		return s.evenly(start, stop, int64(by.Days))
	}
	return s.byCalendar(start, stop, by)
}

// interval reads a step of any kind of interval.
func (s sequencer) interval(row int) datetime.CalendarInterval {
	switch s.args[2].Type.Kind {
	case types.YearMonthInterval:
		return datetime.CalendarInterval{Months: int32(s.integer(2, row))}
	case types.DayTimeInterval:
		micros := s.integer(2, row)
		return datetime.CalendarInterval{Days: int32(micros / datetime.MicrosPerDay), Micros: micros % datetime.MicrosPerDay}
	default:
		return datetime.UnpackInterval(operandOf[decimal.Int128](s.args[2]).at(row))
	}
}

const illegalSequence = "ILLEGAL_SEQUENCE_BOUNDARIES"

func (s sequencer) leadsAway(start, stop int64) error {
	spell := func(x int64) string { return valueSQL(s.element, types.Value{Int: x}, Env{Zone: s.zone}) }
	return sqlerr.New(illegalSequence, "the step of `sequence` does not lead from %s to %s", spell(start), spell(stop))
}

// steps returns how many whole steps lead from start to stop, or one more than an array can have.
func steps(start, stop, step int64) uint64 {
	span, size := uint64(stop-start), uint64(step)
	if step < 0 {
		span, size = -span, -size
	}
	return min(span/max(size, 1), maxArrayLength)
}

func (s sequencer) room(n uint64) ([]byte, error) {
	return s.listRoom(n, n*uint64(1+s.element.Layout().Width()))
}

func (s sequencer) evenly(start, stop, step int64) (string, error) {
	if start != stop && cmp.Compare(step, 0) != cmp.Compare(stop, start) {
		return "", s.leadsAway(start, stop)
	}
	n := steps(start, stop, step) + 1
	list, err := s.room(n)
	if err != nil {
		return "", err
	}
	wide := s.element.Layout() == types.Int64Layout
	for i := range int64(n) {
		list = appendIntegerPart(list, start+i*step, wide)
	}
	return endList(list), nil
}

func appendIntegerPart(list []byte, x int64, wide bool) []byte {
	if list = append(list, nested.Present); wide {
		return nested.AppendInt64(list, x)
	}
	return nested.AppendInt32(list, int32(x))
}

// byCalendar takes each element from the start, since days and months differ in length.
func (s sequencer) byCalendar(start, stop int64, by datetime.CalendarInterval) (string, error) {
	const shortestMonth, spare = 28, 2 // A zone's offset can add a step.
	unit := int64(1)
	if s.element.Kind == types.Date {
		unit = datetime.MicrosPerDay
	}
	first, firstErr := addMicros(0, start, unit)
	last, lastErr := addMicros(0, stop, unit)
	least, stepErr := addMicros(by.Micros, int64(by.Months)*shortestMonth+int64(by.Days), datetime.MicrosPerDay)
	if err := cmp.Or(firstErr, lastErr, stepErr); err != nil {
		return "", err
	}
	direction := cmp.Compare(least, 0)
	if direction == 0 || direction == cmp.Compare(first, last) {
		return "", s.leadsAway(start, stop)
	}
	most := steps(first, last, least) + 1 + spare
	list, err := s.room(most)
	for i, at := int64(1), first; err == nil && cmp.Compare(at, last) != direction; i++ {
		if uint64(i) > most { // Its months and its days pull different ways.
			return "", s.leadsAway(start, stop)
		}
		list = appendIntegerPart(list, datetime.FloorDiv(at, unit), unit == 1)
		if at, err = moveDate(first, i*int64(by.Months), i*int64(by.Days), s.zone); err == nil {
			at, err = addMicros(at, i, by.Micros)
		}
	}
	return endList(list), err
}
