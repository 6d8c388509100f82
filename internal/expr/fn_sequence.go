package expr

import (
	"cmp"
	"time"

	"github.com/dovetail/dovetail/internal/datetime"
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
	byInterval, alike := len(args) == 3 && args[2].Type.IsInterval(), args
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
	step, byMonths := int64(cmp.Or(cmp.Compare(stop, start), 1)), false
	if len(s.args) == 3 {
		step, byMonths = s.integer(2, row), s.args[2].Type.Kind == types.YearMonthInterval
	} else if s.element.IsDatetime() {
		step *= datetime.MicrosPerDay
	}
	isDate, days := s.element.Kind == types.Date, step/datetime.MicrosPerDay
	switch {
	case start != stop && cmp.Compare(step, 0) != cmp.Compare(stop, start):
		return "", sqlerr.New("ILLEGAL_SEQUENCE_BOUNDARIES", "the step of `sequence` does not lead from %s to %s",
			valueSQL(s.element, types.Value{Int: start}, Env{Zone: s.zone}), valueSQL(s.element, types.Value{Int: stop}, Env{Zone: s.zone}))
	case isDate && (step == 0 || !byMonths && days == 0):
		return "", sqlerr.New("ILLEGAL_SEQUENCE_BOUNDARIES", "the step of a `sequence` of dates must be a day or more")
	case byMonths && step != 0:
		return s.byCalendar(start, stop, step, 0)
	case isDate && step%datetime.MicrosPerDay == 0:
		return s.evenly(start, stop, days)
	case s.element.IsDatetime() && days != 0:
		return s.byCalendar(start, stop, 0, step)
	}
	return s.evenly(start, stop, step)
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

// byCalendar steps by months, or by days and a rest, each time from the start: days and months differ in length.
func (s sequencer) byCalendar(start, stop, months, micros int64) (string, error) {
	const shortestMonth, spare = 28, 3 // A zone's offset can add a step or two.
	unit := int64(1)
	if s.element.Kind == types.Date {
		unit = datetime.MicrosPerDay
	}
	start, startErr := addMicros(0, start, unit)
	stop, stopErr := addMicros(0, stop, unit)
	if err := cmp.Or(startErr, stopErr); err != nil {
		return "", err
	}
	days, rest := micros/datetime.MicrosPerDay, micros%datetime.MicrosPerDay
	most := steps(start/datetime.MicrosPerDay, stop/datetime.MicrosPerDay, days+months*shortestMonth) + spare
	list, err := s.room(most)
	for i, at := int64(1), start; err == nil && cmp.Compare(at, stop) != cmp.Compare(months+micros, 0); i++ {
		list = appendIntegerPart(list, datetime.FloorDiv(at, unit), unit == 1)
		if at, err = moveDate(start, i*months, i*days, s.zone); err == nil {
			at, err = addMicros(at, i, rest)
		}
	}
	return endList(list), err
}
