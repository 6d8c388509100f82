package collectionfn

import (
	"cmp"
	"encoding/binary"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// progressionName is the function that is sequence, but returns a Progression in place of the array.
const progressionName = "sequence bounds"

// AsProgression returns, for a call of sequence, a BINARY expression that describes each row's array in a few
// bytes, and otherwise nil. A generator can then make the elements a batch at a time, however many there are.
func AsProgression(e *expr.Expr) *expr.Expr {
	if !e.IsCall("sequence") {
		return nil
	}
	bounds := *e
	bounds.Name = progressionName
	bounds.Function = new(progressionFunction())
	bounds.Type = types.Of(types.Binary)
	return &bounds
}

// A Progression makes the elements of one row's sequence, some at a time.
type Progression struct {
	element *types.Type
	zone    *time.Location

	start, stop int64
	step        int64                     // between elements, or with a calendar the least that it can be
	calendar    datetime.CalendarInterval // zero if the elements are evenly apart
	most        int64                     // elements; exact if they are evenly apart
	made        int64
}

// NewProgression returns one that is ready to Open, for elements of the type.
func NewProgression(element types.Type) *Progression {
	return &Progression{element: &element, zone: time.UTC}
}

// A progression is stored as these many numbers of 8 bytes, and then the name of its zone.
const progressionNumbers = 7

func (p *Progression) appendTo(dst []byte) []byte {
	by := p.calendar
	numbers := [progressionNumbers]int64{p.start, p.stop, p.step, p.most, int64(by.Months), int64(by.Days), by.Micros}
	for _, n := range numbers {
		dst = binary.LittleEndian.AppendUint64(dst, uint64(n))
	}
	return append(dst, p.zone.String()...)
}

// Open goes to the start of a value of AsProgression.
func (p *Progression) Open(value string) (err error) {
	number := func(i int) int64 { return int64(binary.LittleEndian.Uint64(vector.AsBytes(value[8*i:]))) }
	*p = Progression{
		element:  p.element,
		zone:     p.zone,
		start:    number(0),
		stop:     number(1),
		step:     number(2),
		most:     number(3),
		calendar: datetime.CalendarInterval{Months: int32(number(4)), Days: int32(number(5)), Micros: number(6)},
	}
	if zone := value[8*progressionNumbers:]; zone != p.zone.String() {
		p.zone, err = datetime.LoadZone(strings.Clone(zone))
	}
	return err
}

// Next fills out with the next elements. It returns how many there were, and whether they were the last.
func (p *Progression) Next(out []int64) (n int, done bool, err error) {
	if p.calendar != (datetime.CalendarInterval{}) {
		return p.nextByCalendar(out)
	}
	out = out[:min(int64(len(out)), p.most-p.made)]
	first := p.start + p.made*p.step
	step := p.step
	for i := range out {
		out[i] = first + int64(i)*step
	}
	p.made += int64(len(out))
	return len(out), p.made == p.most, nil
}

func (p *Progression) leadsAway() error {
	spell := func(x int64) string { return expr.ValueSQL(*p.element, types.Value{Int: x}, expr.Env{Zone: p.zone}) }
	return sqlerr.IllegalSequenceBoundaries.New(
		"the step of `sequence` does not lead from %s to %s", spell(p.start), spell(p.stop))
}

// steps returns how many whole steps lead from start to stop, or one more than an array can have.
func steps(start, stop, step int64) int64 {
	span := uint64(stop - start)
	size := uint64(step)
	if step < 0 {
		span = -span
		size = -size
	}
	return int64(min(span/max(size, 1), kernel.MaxArrayLength))
}

func (p *Progression) stepEvenly(step int64) error {
	if p.start != p.stop && cmp.Compare(step, 0) != cmp.Compare(p.stop, p.start) {
		return p.leadsAway()
	}
	p.step = step
	p.most = steps(p.start, p.stop, step) + 1
	return kernel.CheckArrayLength(uint64(p.most))
}

// instant returns when an element begins. For a date that is midnight in the zone.
func (p *Progression) instant(element int64) (int64, error) {
	if p.element.Kind != types.Date {
		return element, nil
	}
	midnight, err := kernel.AddMicros(0, element, datetime.MicrosPerDay)
	return datetime.FromWall(midnight, p.zone), err
}

// elementAt undoes instant.
func (p *Progression) elementAt(instant int64) int64 {
	if p.element.Kind != types.Date {
		return instant
	}
	return datetime.FloorDiv(datetime.ToWall(instant, p.zone), datetime.MicrosPerDay)
}

func (p *Progression) stepByCalendar(by datetime.CalendarInterval) error {
	const shortestMonth, spare = 28, 2 // A zone's offset can add a step.
	first, firstErr := p.instant(p.start)
	last, lastErr := p.instant(p.stop)
	least, stepErr := kernel.AddMicros(by.Micros, int64(by.Months)*shortestMonth+int64(by.Days), datetime.MicrosPerDay)
	if err := cmp.Or(firstErr, lastErr, stepErr); err != nil {
		return err
	}
	if least == 0 || cmp.Compare(least, 0) == cmp.Compare(first, last) {
		return p.leadsAway()
	}
	p.calendar = by
	p.step = least
	p.most = steps(first, last, least) + 1 + spare
	return kernel.CheckArrayLength(uint64(p.most))
}

// nextByCalendar takes each element from the start, since days and months differ in length.
func (p *Progression) nextByCalendar(out []int64) (n int, done bool, err error) {
	first, firstErr := p.instant(p.start)
	last, lastErr := p.instant(p.stop)
	if err := cmp.Or(firstErr, lastErr); err != nil {
		return 0, true, err
	}
	direction := cmp.Compare(p.step, 0)
	for ; n < len(out); n++ {
		at, err := p.moved(first, p.made)
		if err != nil || cmp.Compare(at, last) == direction {
			return n, true, err
		}
		if p.made == p.most { // Its months and its days pull different ways.
			return n, true, p.leadsAway()
		}
		out[n] = p.elementAt(at)
		p.made++
	}
	return n, false, nil
}

// moved returns a time after a number of steps.
func (p *Progression) moved(from, steps int64) (int64, error) {
	if steps == 0 {
		return from, nil
	}
	at, err := kernel.MoveDate(from, steps*int64(p.calendar.Months), steps*int64(p.calendar.Days), p.zone)
	if err != nil {
		return 0, err
	}
	return kernel.AddMicros(at, steps, p.calendar.Micros)
}
