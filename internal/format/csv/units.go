package csv

import (
	"slices"
	"strings"
	"unicode"

	"github.com/dovetail/dovetail/internal/format/textfile"
	"github.com/dovetail/dovetail/internal/sqlerr"
)

// A labelCheck finds rows of units or names among the records of a survey. One would make columns of numbers STRING.
type labelCheck struct {
	records *records
	parser  *parser
}

// isWanted reports whether the options leave open what such a row is.
func (c labelCheck) isWanted() bool {
	f := c.records.format
	return f.Header && !f.Has("headerrows") && (f.Detect || !asksForSpark(&f.Options))
}

// checkBelowHeaders fails if a row of the batch that follows a header looks like more of it.
func (c labelCheck) checkBelowHeaders(b *textfile.Batch) error {
	if !c.isWanted() {
		return nil
	}
	rows := c.records.belowHeaders
	for i, row := range rows {
		end := min(b.Len, row+layoutRows)
		if i+1 < len(rows) {
			end = min(end, rows[i+1])
		}
		if end-row < 2 {
			continue
		}
		isLabels, err := c.isLabelsAbove(b, row, end)
		if err != nil {
			return err
		}
		if isLabels {
			return c.doubt(b, row, "this row looks like units or a second row of the header; "+
				"set the option headerRows to 2 to skip it or to 1 to keep it, or skipRows to take the names from it")
		}
	}
	return nil
}

// isLabelsAbove reports whether a row has no value of its own, and has words above the values of the rows up to end.
func (c labelCheck) isLabelsAbove(b *textfile.Batch, row, end int) (bool, error) {
	cells, err := c.cells(b, row)
	if err != nil {
		return false, err
	}
	var values, units, words, placeholders, texts int
	for _, cell := range cells {
		if c.isValue(cell) {
			values++
		}
	}
	for column, cell := range cells {
		if cell == "" || c.isValue(cell) || values > 0 && !isUnit(cell) {
			continue
		}
		isTyped, err := c.isTyped(b, column, row+1, end)
		switch {
		case err != nil:
			return false, err
		case isPlaceholder(cell) && isTyped:
			placeholders++
		case isPlaceholder(cell):
		case !isTyped:
			texts++
		case isUnit(cell):
			units++
		default:
			words++
		}
	}
	switch {
	case values > 0:
		return units > 1, nil
	case units > 0:
		return true, nil
	case words == 0:
		return false, nil
	case c.records.format.Detect && words+placeholders > 1:
		return true, nil
	}
	// A record would have filled its other cells.
	return texts == 0 && words < len(cells), nil
}

// checkBreak fails if the row whose text ends a column's run of values is one of units, or another file's header.
func (c labelCheck) checkBreak(b *textfile.Batch, row int, text string) error {
	if !c.isWanted() || !isUnit(text) && !c.isName(text) {
		return nil
	}
	cells, err := c.cells(b, row)
	if err != nil || slices.ContainsFunc(cells, c.isValue) {
		return err
	}
	names := slices.DeleteFunc(cells, func(cell string) bool { return !c.isName(cell) })
	if !isUnit(text) && len(names) < 2 {
		return nil
	}
	return c.doubt(b, row, "this row looks like units or another header; "+
		"remove it, or set the option headerRows to 1 to keep it")
}

func (c labelCheck) doubt(b *textfile.Batch, row int, reason string) error {
	place := b.Place(c.records.cellAt(row, 0))
	if c.records.format.Detect {
		return ambiguous(place, b.File(), "%s", reason)
	}
	return sqlerr.New("AMBIGUOUS_FILE_FORMAT",
		"%s: %s. For Spark's STRING columns, set mode to PERMISSIVE", place, reason)
}

func (c labelCheck) cells(b *textfile.Batch, row int) ([]string, error) {
	cells := make([]string, c.records.width)
	for column := range cells {
		cell, err := c.records.value(b, row, column)
		if err != nil {
			return nil, err
		}
		cells[column] = strings.TrimSpace(cell)
	}
	return cells, nil
}

// isTyped reports whether some rows of a column have values, and no text.
func (c labelCheck) isTyped(b *textfile.Batch, column, from, to int) (bool, error) {
	var g guess
	for row := from; row < to && !g.isText(); row++ {
		cell, err := c.records.value(b, row, column)
		if err != nil {
			return false, err
		}
		g.observe(c.parser, []string{cell}, []bool{false})
	}
	return g.isTyped(), nil
}

func (c labelCheck) isValue(cell string) bool { return cell != "" && !c.parser.isWord(cell) }

func (c labelCheck) isName(cell string) bool {
	for _, field := range c.records.format.Fields {
		if strings.EqualFold(field.Name, cell) {
			return true
		}
	}
	return false
}

// isWord reports whether a text is no number, date or boolean.
func (p *parser) isWord(text string) bool {
	var g guess
	return g.traitsOf(p, text)&isText != 0
}

// isPlaceholder reports whether a text is one that people write for a missing value, or an identifier of digits.
func isPlaceholder(text string) bool {
	switch strings.ToLower(text) {
	case "na", "n/a", "n.a.", "#n/a", "null", "none", "nan", "unknown", "missing", "-", "--", "?", `\n`:
		return true
	}
	_, rest := cutDigits(text)
	return rest == "" || text[0] == '#' && strings.HasSuffix(text, "!")
}

// isUnit reports whether a text is written as units are: $, %, (km), [°C], m/s, in EUR.
func isUnit(text string) bool {
	bare := strings.Trim(text, "()[] ")
	if bare == "" || isPlaceholder(bare) || unicode.IsDigit(rune(bare[0])) {
		return false
	}
	if text[0] == '[' || text[0] == '(' {
		return unicode.IsLetter([]rune(bare)[0]) || isUnit(bare)
	}
	bare, _, _ = strings.Cut(strings.TrimPrefix(bare, "in "), "/")
	if len(bare) == 1 {
		return strings.Contains("$%#smgh", bare) // Capitals are more often sizes or grades.
	}
	switch strings.ToLower(strings.TrimRight(bare, "^23²³.")) {
	case "€", "£", "¥", "₹", "‰", "°", "°c", "°f", "deg", "degc", "degf", "celsius", "pct", "percent", "ppm",
		"usd", "eur", "gbp", "jpy", "chf", "cny", "inr", "cad", "aud", "dollars", "euros", "cents",
		"mg", "kg", "lb", "lbs", "oz", "grams", "tons", "tonnes", "ml", "litres", "liters", "gal", "mol", "mmol",
		"µm", "nm", "mm", "cm", "km", "ft", "mi", "inches", "metres", "meters", "miles", "mph", "m",
		"ns", "µs", "ms", "sec", "min", "hr", "hrs", "seconds", "minutes", "hours", "days", "months", "years",
		"hz", "khz", "mhz", "rpm", "mv", "ma", "kw", "mw", "kwh", "mwh", "kj", "kcal", "pa", "hpa", "kpa", "psi", "db",
		"kb", "mb", "gb", "bytes", "pcs", "pieces", "units", "each", "count":
		return true
	}
	return false
}
