package csv

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/dovetail/dovetail/internal/format/textfile"
	"github.com/dovetail/dovetail/internal/sqlerr"
)

// A labelCheck finds rows of units or names among the records of a survey. One would make columns of numbers STRING.
//
// The words of such a row get no say in the types. They are an error unless other text makes their
// column STRING anyway.
type labelCheck struct {
	records *records
	parser  *parser
	doubts  doubts
}

// A labelDoubt is a row that looks like labels.
type labelDoubt struct {
	file   textfile.File
	offset int64
	reason string
}

// explain returns the error for the row. Finding its line reads the file again.
func (d *labelDoubt) explain(site *textfile.Site, f *textfile.Format) error {
	place := site.Place(d.file, &f.Options, d.offset)
	if f.Detect {
		return ambiguous(place, d.file, "%s", d.reason)
	}
	return sqlerr.New("AMBIGUOUS_FILE_FORMAT",
		"%s: %s. For Spark's STRING columns, set mode to PERMISSIVE", place, d.reason)
}

// doubts holds, for each column, the first row whose word was set aside as a label, or nil.
type doubts []*labelDoubt

func (d doubts) merge(later doubts) {
	for column, doubt := range later {
		d[column] = cmp.Or(d[column], doubt)
	}
}

const (
	labelsBelowHeader = "this row looks like units or a second row of the header; " +
		"set the option headerRows to 2 to skip it or to 1 to keep it, or skipRows to take the names from it"
	labelsAmongRecords = "this row looks like units or another header; " +
		"remove it, or set the option headerRows to 1 to keep it"
)

// isWanted reports whether the options leave open what such a row is.
func (c labelCheck) isWanted() bool {
	f := c.records.format
	return f.Header && !f.Has("headerrows") && (f.Detect || !asksForSpark(&f.Options))
}

// belowHeaders returns the rows of the batch that follow a header and look like more of it.
func (c labelCheck) belowHeaders(b *textfile.Batch) (labelRows []int, _ error) {
	if !c.isWanted() {
		return nil, nil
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
			return nil, err
		}
		if isLabels {
			labelRows = append(labelRows, row)
		}
	}
	return labelRows, nil
}

// setAside flags as NULL the words that a column has in the rows from belowHeaders.
func (c labelCheck) setAside(b *textfile.Batch, labelRows []int, column int, texts []string, nulls []bool) {
	for _, row := range labelRows {
		cell := strings.TrimSpace(texts[row])
		if nulls[row] || cell == "" || c.isValue(cell) || isPlaceholder(cell) {
			continue
		}
		nulls[row] = true
		c.noteDoubt(b, row, column, labelsBelowHeader)
	}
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

// setsAsideBreak reports whether the row whose text ends a column's run of values is one of units, or another
// file's header. If so, it notes the doubt.
func (c labelCheck) setsAsideBreak(b *textfile.Batch, row, column int, text string) (bool, error) {
	if !c.isWanted() || !isUnit(text) && !c.isName(text) {
		return false, nil
	}
	cells, err := c.cells(b, row)
	if err != nil || slices.ContainsFunc(cells, c.isValue) {
		return false, err
	}
	names := slices.DeleteFunc(cells, func(cell string) bool { return !c.isName(cell) })
	if !isUnit(text) && len(names) < 2 {
		return false, nil
	}
	c.noteDoubt(b, row, column, labelsAmongRecords)
	return true, nil
}

func (c labelCheck) noteDoubt(b *textfile.Batch, row, column int, reason string) {
	if c.doubts[column] == nil {
		offset := b.Offset + int64(c.records.cellAt(row, 0))
		c.doubts[column] = &labelDoubt{file: b.File(), offset: offset, reason: reason}
	}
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
	bare, divisor, _ := strings.Cut(strings.TrimPrefix(bare, "in "), "/")
	if isUnit(divisor) {
		return true
	}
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
		"kb", "mb", "gb", "bytes", "pcs", "pieces", "units", "each", "count",
		"kilograms", "kilometres", "kilometers", "knots", "kelvin", "degrees", "volts", "watts", "amps", "mbar":
		return true
	}
	return false
}
