package csv

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/format/textfile"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A labelCheck finds rows of units or names among the records of a survey. One would make columns of numbers STRING.
//
// It goes by where words stand, and knows no units. The words of such a row get no say in the types. They are an error
// unless other text makes their column STRING anyway.
type labelCheck struct {
	records  *records
	parser   *parser
	doubts   doubts
	verdicts map[int]bool // whether a row among the records is labels, since each of its columns may ask
}

// newLabelCheck returns a check for one batch.
func newLabelCheck(r *records, p *parser, d doubts) labelCheck {
	return labelCheck{records: r, parser: p, doubts: d, verdicts: map[int]bool{}}
}

// A labelDoubt is a row that looks like labels.
type labelDoubt struct {
	file   textfile.File
	offset int64
	reason string
}

// explain returns the error for the row. Finding its line reads the file again.
func (d *labelDoubt) explain(site *textfile.Site, f *textfile.Spec) error {
	place := site.Locate(d.file, &f.Options, d.offset)
	if f.Detect {
		return ambiguous(place, d.file, "%s", d.reason)
	}
	return sqlerr.AmbiguousFileFormat.New(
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
		"set the option headerRows to 2 or more to skip it or to 1 to keep it, or skipRows to take the names from it"
	labelsAmongRecords = "this row looks like units or another header; " +
		"remove it, or set the option headerRows to 1 to keep it"
)

// isWanted reports whether the options leave open what such a row is.
func (c labelCheck) isWanted() bool {
	f := c.records.format
	return f.Header && !f.Has("headerrows") && (f.Detect || !asksForSpark(&f.Options))
}

const (
	maxLabelRows = 3 // below one header
	nearbyRows   = 8 // on each side of a row, which show the columns that have values
)

// belowHeaders returns the rows of the batch that follow a header and look like more of it.
func (c labelCheck) belowHeaders(b *textfile.Batch) (labelRows []int, _ error) {
	if !c.isWanted() {
		return nil, nil
	}
	firstRows := c.records.belowHeaders
	for i, first := range firstRows {
		end := min(b.Len, first+maxLabelRows+nearbyRows)
		if i+1 < len(firstRows) {
			end = min(end, firstRows[i+1])
		}
		for row := first; row < min(end, first+maxLabelRows); row++ {
			n, err := c.censusOf(b, row, row+1, end)
			if err != nil {
				return nil, err
			}
			// A column's only word is unlikely to be in its first record by chance, so less is asked of that row.
			isLabels := n.values == 0 || len(n.words) > n.values
			if row > first {
				isLabels = n.values == 0 && (len(n.words) > 1 || n.hasOnlyLabels())
			}
			if !isLabels {
				break
			}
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

// A census sorts the cells of a row.
type census struct {
	values int      // numbers, dates and booleans
	words  []string // where nearby rows have values
	texts  int      // other words
	blanks int      // empty cells and placeholders
}

// hasOnlyLabels reports whether a row has words for values, and leaves blank what a record would have filled.
func (n census) hasOnlyLabels() bool { return len(n.words) > 0 && n.texts == 0 && n.blanks > 0 }

// censusOf compares a row with those from one row up to another.
func (c labelCheck) censusOf(b *textfile.Batch, row, from, to int) (n census, _ error) {
	for column := range c.records.width {
		cell, err := c.cell(b, row, column)
		switch {
		case err != nil:
			return n, err
		case c.isValue(cell):
			n.values++
			continue
		case cell == "" || isPlaceholder(cell):
			n.blanks++
			continue
		}
		hasValues, err := c.hasValues(b, column, from, to)
		if err != nil {
			return n, err
		}
		if hasValues {
			n.words = append(n.words, cell)
		} else {
			n.texts++
		}
	}
	return n, nil
}

// setsAsideBreak reports whether the row whose text ends a column's run of values is one of units, or another
// file's header. If so, it notes the doubt.
func (c labelCheck) setsAsideBreak(b *textfile.Batch, row, column int, text string) (bool, error) {
	if !c.isWanted() || c.isValue(text) || isPlaceholder(text) {
		return false, nil
	}
	isLabels, ok := c.verdicts[row]
	if !ok {
		var err error
		if isLabels, err = c.isLabelsAmongRecords(b, row); err != nil {
			return false, err
		}
		c.verdicts[row] = isLabels
	}
	if isLabels {
		c.noteDoubt(b, row, column, labelsAmongRecords)
	}
	return isLabels, nil
}

func (c labelCheck) isLabelsAmongRecords(b *textfile.Batch, row int) (bool, error) {
	f := c.records.format
	cells := map[string]bool{}
	hasOwnName := false
	for column := range c.records.width {
		cell, err := c.cell(b, row, column)
		if err != nil || c.isValue(cell) {
			return false, err
		}
		cells[strings.ToLower(cell)] = true
		hasOwnName = hasOwnName || strings.EqualFold(cell, f.Fields[column].Name)
	}
	names := 0
	for _, field := range f.Fields {
		if cells[strings.ToLower(field.Name)] {
			names++
		}
	}
	if names > 1 || hasOwnName && c.records.width > 1 {
		return true, nil
	}
	n, err := c.censusOf(b, row, max(row-nearbyRows, 0), min(row+nearbyRows, b.Len))
	// The same word in each column is rather a mark for missing values.
	return n.hasOnlyLabels() || f.Detect && len(slices.Compact(n.words)) > 1, err
}

func (c labelCheck) noteDoubt(b *textfile.Batch, row, column int, reason string) {
	if c.doubts[column] == nil {
		offset := b.Offset + int64(c.records.cellAt(row, 0))
		c.doubts[column] = &labelDoubt{file: b.File(), offset: offset, reason: reason}
	}
}

func (c labelCheck) cell(b *textfile.Batch, row, column int) (string, error) {
	cell, err := c.records.value(b, row, column)
	return strings.TrimSpace(cell), err
}

// hasValues reports whether any of some rows has a value in a column.
func (c labelCheck) hasValues(b *textfile.Batch, column, from, to int) (bool, error) {
	for row := from; row < to; row++ {
		cell, err := c.cell(b, row, column)
		if err != nil || c.isValue(cell) {
			return err == nil, err
		}
	}
	return false, nil
}

func (c labelCheck) isValue(cell string) bool {
	switch {
	case cell == "":
		return false
	case !c.parser.isWord(cell):
		return true
	}
	// Spark's inference has more spellings, such as +5 and 10:30:00.
	return !c.records.format.Detect && c.parser.typeOf(cell, types.Null).Kind != types.String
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
