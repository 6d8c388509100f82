package csv

import (
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/format/textfile"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/spark/csvtext"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A trait is something that a value of a saved file has shown.
type trait uint16

const (
	isText trait = 1 << iota
	isBoolean
	isNumber
	isDate

	notPoint   // a number that cannot be read with a decimal point
	notComma   // or with a decimal comma
	dotted     // a number such as 1.234
	withCommas // a number such as 1,234 or 1,5
	respelled  // a number that Spark would not read
	oddSign    // a number such as (15) or 15-

	notDayFirst
	notMonthFirst
	ordered   // a date such as 01/02/2024
	shortYear // a date such as 01/02/24
	hasTime
	hasZone

	// doubtful are the traits of which a message gives an example.
	doubtful = dotted | withCommas | oddSign | ordered | shortYear
)

// A guess is what the values of a saved file's column say about its type.
type guess struct {
	traits       trait
	point, comma types.Numbers // as they are read with each decimal mark
	example      example
}

// An example is the first value that has a doubtful trait.
type example struct {
	text   string
	file   int
	offset int64
}

func (g *guess) has(t trait) bool { return g.traits&t != 0 }

// isText reports whether only a STRING holds all the values.
func (g *guess) isText() bool {
	kinds := g.traits & (isText | isBoolean | isNumber | isDate)
	return g.has(isText) || kinds&(kinds-1) != 0 ||
		g.has(notPoint) && g.has(notComma) ||
		g.has(notDayFirst) && g.has(notMonthFirst)
}

// isTyped reports whether there are values, and they need no STRING.
func (g *guess) isTyped() bool { return g.traits != 0 && !g.isText() }

func (g *guess) merge(other *guess) {
	if g.example.text == "" {
		g.example = other.example
	}
	g.traits |= other.traits
	g.point.Merge(other.point)
	g.comma.Merge(other.comma)
}

// observe notes the texts that are not NULL. It returns the row of the first example, and that of a text which
// follows values of another type. Each is -1 if there is none.
//
//nolint:unparam // savedSurvey uses both.
func (g *guess) observe(p *parser, texts []string, nulls []bool) (exampleRow, breakRow int) {
	exampleRow = -1
	breakRow = -1
	var plain types.Numbers
	patterned := p.DateFormat != "" || p.TimestampFormat != "" || p.TimestampNTZFormat != ""
	for row, text := range texts {
		if nulls[row] || text == "" {
			continue
		}
		var traits trait
		if !patterned && g.has(isNumber) {
			traits = plainTraits(&plain, text)
		} else if !patterned && g.has(isDate) {
			traits = isoTraits(text)
		}
		if traits == 0 {
			traits = g.traitsOf(p, text)
		}
		if traits&^g.traits == 0 {
			continue
		}
		// An odd sign is the better example, since it is in doubt whatever the other values are.
		if traits&doubtful != 0 && !g.has(doubtful) || traits&oddSign != 0 {
			exampleRow = row
		}
		wasTyped := g.isTyped()
		g.traits |= traits
		if g.isText() {
			if wasTyped {
				breakRow = row
			}
			break
		}
	}
	g.point.Merge(plain)
	g.comma.Merge(types.Numbers{Whole: plain.Whole})
	return exampleRow, breakRow
}

// plainTraits is the short way for numbers such as -12.5. It returns 0 for any other text.
func plainTraits(n *types.Numbers, text string) trait {
	_, whole, scale, ok := plainNumber(text)
	switch {
	case !ok,
		whole > 1 && text[vector.Bit(text[0] == '-')] == '0', // an identifier, perhaps
		scale == 3 && whole <= 3,                             // The point may set off thousands.
		!n.AddShort(whole, scale):
		return 0
	case scale > 0:
		return isNumber | notComma
	}
	return isNumber
}

// isoTraits returns 0 unless datetime.ISOTime reads the text, apart from a zone.
func isoTraits(text string) trait {
	switch _, rest, ok := datetime.ISOTime(text); {
	case !ok:
		return 0
	case len(text) == datetime.ISODateBytes:
		return isDate
	case rest == "":
		return isDate | hasTime
	case rest == "Z":
		return isDate | hasTime | hasZone
	case rest[0]-'0' > 9: // A digit would be one that a timestamp loses.
		if _, ok := datetime.ParseTimestamp(text, time.UTC); ok && strings.ContainsAny(rest, "+-ZU") {
			return isDate | hasTime | hasZone
		}
	}
	return 0
}

func (g *guess) traitsOf(p *parser, text string) trait {
	for kind, traits := range [...]trait{isDate, isDate | hasTime | hasZone, isDate | hasTime} {
		if _, ok, _ := p.times.ByPattern(text, types.Date+types.Kind(kind), types.TimestampNTZ); ok {
			return traits
		}
	}
	if _, ok := csvtext.ParseBoolean(text); ok {
		return isBoolean
	}
	if traits := g.numberTraits(p, text); traits != 0 {
		return traits
	}
	if traits := isoTraits(text); traits != 0 {
		return traits
	}
	return dateTraits(p, text)
}

func (g *guess) numberTraits(p *parser, text string) (traits trait) {
	if unsigned := strings.TrimPrefix(text, "-"); text == p.NaN || text == p.PosInf || text == p.NegInf ||
		strings.EqualFold(unsigned, "inf") || strings.EqualFold(unsigned, "infinity") {
		g.point.NonFinite = true
		g.comma.NonFinite = true
		return isNumber
	}
	if last := len(text) - 1; last > 0 && (text[0] == '(' && text[last] == ')' || text[last] == '-') {
		text = strings.TrimPrefix(text[:last], "(")
		traits = oddSign
	}
	var ok bool
	if p.scratch, ok = respellNumber(p.scratch[:0], text, ','); ok {
		g.comma.Add(vector.AsString(p.scratch))
		traits |= dotted * trait(vector.Bit(strings.Contains(text, ".")))
	} else {
		traits |= notComma
	}
	if p.scratch, ok = respellNumber(p.scratch[:0], text, '.'); ok {
		g.point.Add(vector.AsString(p.scratch))
		traits |= respelled * trait(vector.Bit(string(p.scratch) != text))
	} else if digits, _ := cutDigits(strings.TrimPrefix(text, "-")); len(digits) > 1 && digits[0] == '0' ||
		text == "" || text[0] == '+' || !g.point.Add(text) {
		traits |= notPoint | respelled // Zeros or a plus in front make an identifier.
	}
	if traits&notPoint != 0 && traits&notComma != 0 {
		return 0
	}
	return traits | isNumber | withCommas*trait(vector.Bit(strings.Contains(text, ",")))
}

func dateTraits(p *parser, text string) (traits trait) {
	for i, unfit := range [...]trait{notDayFirst, notMonthFirst} {
		var form dateForm
		p.scratch, form = respellDate(p.scratch[:0], text, i == 1)
		if read := isoTraits(vector.AsString(p.scratch)); form != noDate && read != 0 {
			traits |= read | [...]trait{orderedDate: ordered, shortDate: shortYear}[form]
		} else {
			traits |= unfit
		}
	}
	if traits&isDate == 0 {
		return isText
	}
	return traits
}

// settle returns the column's type and spelling. A doubt there is the reason alone. The file may be
// known to have decimal commas in some other column.
func (g *guess) settle(o *textfile.Options, commasElsewhere bool) (types.Type, textfile.Spelling) {
	text := types.Of(types.String)
	switch {
	case g.isText() || g.traits == 0:
		return text, textfile.Spelling{}
	case g.has(isBoolean):
		return types.Of(types.Boolean), textfile.Spelling{}
	case g.has(isNumber):
		return g.settleNumbers(o, commasElsewhere)
	}
	option := "dateFormat"
	if g.has(hasTime) {
		option = "timestampFormat"
	}
	spelling := textfile.Spelling{MonthFirst: g.has(notDayFirst)}
	switch {
	case g.has(shortYear):
		return text, textfile.Spelling{
			Doubt: "has a year of two digits; set the option " + option + " to a pattern such as 'd/M/yy'",
		}
	case g.has(ordered) && !g.has(notDayFirst|notMonthFirst):
		return text, textfile.Spelling{
			Doubt: "may have the day or the month first; set the option " + option +
				" to a pattern such as 'd/M/yyyy' or 'M/d/yyyy'",
		}
	case g.has(hasZone):
		return types.Of(types.Timestamp), spelling
	case g.has(hasTime):
		return types.Of(types.TimestampNTZ), spelling
	}
	return types.Of(types.Date), spelling
}

// needsComma reports whether the column is numbers that can only have a decimal comma.
func (g *guess) needsComma() bool { return g.has(notPoint) && !g.isText() }

func (g *guess) settleNumbers(o *textfile.Options, commasElsewhere bool) (types.Type, textfile.Spelling) {
	text := types.Of(types.String)
	mark := o.DecimalMark
	switch {
	case g.has(oddSign):
		return text, textfile.Spelling{
			Doubt: "may be a negative number; declare the column as STRING in a schema, " +
				"or set the option inferSchema to false",
		}
	case mark == ',' && g.has(notComma), mark == '.' && g.has(notPoint):
		return text, textfile.Spelling{}
	case mark != 0:
	case g.has(notPoint) && o.Separator != ",": // Between commas, 1,2 is as likely a list.
		mark = ','
	case g.has(notComma) || !g.has(withCommas) && (!g.has(dotted) || !commasElsewhere):
		mark = '.'
	default:
		return text, textfile.Spelling{Doubt: "depends on the decimal mark; set the option decimalMark to ',' or '.'"}
	}
	if mark == ',' {
		return g.comma.Type(), textfile.Spelling{DecimalMark: mark}
	}
	return g.point.Type(), textfile.Spelling{DecimalMark: mark * byte(vector.Bit(g.has(respelled)))}
}
