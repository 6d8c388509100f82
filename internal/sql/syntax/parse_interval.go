package syntax

import (
	"math"
	"math/big"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/types"
)

// An intervalUnit is a word such as WEEKS: the field that it counts in, and its months or microseconds.
type intervalUnit struct {
	field types.Unit
	size  int64
}

const microsPerSecond = 1_000_000

func unitOf(word string) (intervalUnit, bool) {
	switch strings.TrimSuffix(strings.ToUpper(word), "S") {
	case "YEAR":
		return intervalUnit{types.Year, 12}, true
	case "MONTH":
		return intervalUnit{types.Month, 1}, true
	case "WEEK":
		return intervalUnit{types.Day, 7 * 24 * 3600 * microsPerSecond}, true
	case "DAY":
		return intervalUnit{types.Day, 24 * 3600 * microsPerSecond}, true
	case "HOUR":
		return intervalUnit{types.Hour, 3600 * microsPerSecond}, true
	case "MINUTE":
		return intervalUnit{types.Minute, 60 * microsPerSecond}, true
	case "SECOND":
		return intervalUnit{types.Second, microsPerSecond}, true
	case "MILLISECOND":
		return intervalUnit{types.Second, 1000}, true
	case "MICROSECOND":
		return intervalUnit{types.Second, 1}, true
	}
	return intervalUnit{}, false
}

// atAmount reports whether a number or string, perhaps signed, and then a unit lie ahead.
func (p *parser) atAmount(ahead int) bool {
	if key := p.peek(ahead).key; key == "+" || key == "-" {
		ahead++
	}
	_, hasUnit := unitOf(p.peek(ahead + 1).key)
	return hasUnit && (p.peek(ahead).kind == numberToken || p.peek(ahead).kind == stringToken)
}

func (p *parser) atInterval() bool {
	return p.at("INTERVAL") && (p.atAmount(1) || p.peek(1).kind == stringToken)
}

// interval parses what follows the word INTERVAL.
func (p *parser) interval(start int) Expr {
	if !p.atAmount(0) {
		words := strings.Fields(strings.ToUpper(p.stringValue()))
		if len(words) > 0 && words[0] == "INTERVAL" {
			words = words[1:]
		}
		return p.sumOfUnits(start, words)
	}
	var words []string
	for p.atAmount(0) {
		amount := p.amount()
		if words == nil && p.peek(1).key == "TO" {
			t := p.intervalType()
			return &TypedLiteral{Origin: p.origin(start), Type: t, Text: amount}
		}
		words = append(words, amount, p.take().key)
	}
	return p.sumOfUnits(start, words)
}

// amount parses a number or a string, and folds a sign before it into its text.
func (p *parser) amount() string {
	negated := p.acceptAny("+", "-") == "-"
	t := p.take()
	text := p.source(t)
	if t.kind == stringToken {
		text = strings.TrimSpace(unquoteString(text))
	}
	if !negated {
		return text
	}
	if positive, ok := strings.CutPrefix(text, "-"); ok {
		return positive
	}
	return "-" + strings.TrimPrefix(text, "+")
}

func (p *parser) intervalType() types.Type {
	start := p.pos
	if _, ok := unitOf(p.peek(0).key); !ok {
		return types.Of(types.CalendarInterval)
	}
	from := p.intervalField()
	if !p.accept("TO") {
		return types.IntervalOf(from, from)
	}
	to := p.intervalField()
	if to <= from || from <= types.Month && to > types.Month {
		p.fail(sqlerr.InvalidIntervalFormatUnsupportedFromToExpression.New(
			"there is no interval from %s to %s", from, to).At(p.since(start)))
	}
	return types.IntervalOf(from, to)
}

func (p *parser) intervalField() types.Unit {
	if !p.atAny("YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND") {
		p.expected("YEAR, MONTH, DAY, HOUR, MINUTE or SECOND")
	}
	unit, _ := unitOf(p.take().key)
	return unit.field
}

// sumOfUnits adds up words that are by turns an amount and its unit.
func (p *parser) sumOfUnits(start int, words []string) *Literal {
	invalid := func(format string, args ...any) {
		p.fail(sqlerr.InvalidTypedLiteral.New("invalid INTERVAL: "+format, args...).At(p.since(start)))
	}
	if len(words) == 0 || len(words)%2 != 0 {
		invalid("expected amounts with units, such as '1 day 2 hours'")
	}
	from := types.Second
	to := types.Year
	total := new(big.Int)
	for ; len(words) > 0; words = words[2:] {
		unit, ok := unitOf(words[1])
		if !ok {
			invalid("there is no unit %s", words[1])
		}
		amount, ok := unit.times(words[0])
		if !ok {
			invalid("`%s` is no number of %s; only seconds may have a fraction", words[0], strings.ToLower(words[1]))
		}
		from = min(from, unit.field)
		to = max(to, unit.field)
		total.Add(total, amount)
	}
	if from <= types.Month && to > types.Month {
		invalid("years and months cannot be mixed with smaller units; add two intervals in turn")
	}
	if !total.IsInt64() || to <= types.Month && (total.Int64() > math.MaxInt32 || total.Int64() < math.MinInt32) {
		invalid("it is too long")
	}
	return &Literal{Origin: p.origin(start), Type: types.IntervalOf(from, to), Value: types.Value{Int: total.Int64()}}
}

// maxAmountLength is more characters than any amount that fits needs.
const maxAmountLength = 40

// times returns so many of the unit. As in Spark, seconds may have nine decimals, of which six count.
func (u intervalUnit) times(amount string) (*big.Int, bool) {
	whole, fraction, hasFraction := strings.Cut(amount, ".")
	if len(amount) > maxAmountLength || len(fraction) > 9 || skipDigits(fraction, 0) < len(fraction) ||
		hasFraction && u.size != microsPerSecond {
		return nil, false
	}
	n, ok := new(big.Int).SetString(whole+fraction, 10)
	if !ok {
		return nil, false
	}
	n.Mul(n, big.NewInt(u.size))
	return n.Quo(n, big.NewInt(int64(math.Pow10(len(fraction))))), true
}
