package csv

import (
	"context"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/format/textfile"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// layoutRows is how many records show a file's layout.
const layoutRows = 200

// A layout is the start of a saved file, as one separator cuts it.
type layout struct {
	site   *textfile.Site
	format *textfile.Spec
	file   textfile.File
	rows   []sampleRow

	width, agreeing int // the commonest number of cells, and how many rows have it
}

// findLayout sets the separator and the rows to skip, where they are not given.
// The rows that it returns start with the header.
func findLayout(ctx context.Context, site *textfile.Site, f *textfile.Spec) (*layout, error) {
	best, err := chooseSeparator(ctx, site, f)
	if err != nil || best.rows == nil {
		return best, err
	}
	if !f.Has("skiprows") {
		if err := best.skipTitles(); err != nil {
			return nil, err
		}
	}
	return best, best.checkHeader()
}

func chooseSeparator(ctx context.Context, site *textfile.Site, f *textfile.Spec) (best *layout, err error) {
	separators := []string{",", "\t", ";", "|"}
	if f.Has("sep") {
		separators = []string{f.Separator}
	}
	for _, f.Separator = range separators {
		l := &layout{site: site, format: f}
		if l.file, err = l.measure(ctx); err != nil {
			return nil, err
		}
		if l.rows == nil {
			return l, nil
		}
		// Excel takes a first line of sep=; for an order.
		order, isOrder := strings.CutPrefix(strings.Join(l.rows[0].cells, f.Separator), "sep=")
		if isOrder && len(order) == 1 && !f.Has("sep") {
			f.Separator = order
			f.SkipRows = l.rows[0].line + 1
			f.Given = append(f.Given, "sep")
			return chooseSeparator(ctx, site, f)
		}
		if best == nil || l.beats(best) {
			best = l
			separators[0] = f.Separator
		}
	}
	f.Separator = separators[0]
	return best, nil
}

func (l *layout) measure(ctx context.Context) (file textfile.File, err error) {
	l.rows, file, err = sample(ctx, l.site, l.site.Files, l.format, layoutRows)
	counts := map[int]int{}
	for _, row := range l.rows {
		n := len(row.cells)
		counts[n]++
		if counts[n] > l.agreeing || counts[n] == l.agreeing && n > l.width {
			l.width = n
			l.agreeing = counts[n]
		}
	}
	return file, err
}

// beats reports whether l's separator explains the file better.
func (l *layout) beats(other *layout) bool {
	agreesMore := l.agreeing > other.agreeing || l.agreeing == other.agreeing && l.width > other.width
	return l.width > 1 && (other.width == 1 || agreesMore)
}

func (l *layout) doubt(row sampleRow, format string, args ...any) error {
	return ambiguous(l.site.Locate(l.file, &l.format.Options, row.offset), l.file, format, args...)
}

func ambiguous(place string, file textfile.File, format string, args ...any) *sqlerr.Error {
	const advice = ". Options go in CREATE TEMP VIEW name USING csv OPTIONS (path '%s', detect true, ...)"
	return sqlerr.AmbiguousFileFormat.New("%s: "+format+advice,
		slices.Concat([]any{place}, args, []any{file.Path})...)
}

// skipTitles drops the rows above the header: those that fill at most the first two cells of a wider table.
func (l *layout) skipTitles() error {
	width := 0
	for _, row := range l.rows {
		width = max(width, min(len(withoutTrailingBlanks(row.cells)), l.width))
	}
	header := slices.IndexFunc(l.rows, func(row sampleRow) bool {
		used := len(withoutTrailingBlanks(row.cells))
		return used > 2 || used >= width
	})
	if header <= 0 || !l.format.Header {
		return nil
	}
	title := l.rows[0]
	rows := l.rows[header:]
	if typed, headed := l.compare(rows[0], rows[1:]); headed == 0 && (typed > 0 || !rows[0].afterBlank) {
		if len(title.cells) == l.width && header == 1 && typed > 0 {
			return nil // It is the header, and leaves columns without a name.
		}
		return l.doubt(title, "%.60q has fewer fields than the rows below it, with sep %q; "+
			"set the option skipRows to the number of lines above the header, or set sep",
			strings.Join(title.cells, l.format.Separator), l.format.Separator)
	}
	if earlier, ok := l.earlierHeader(header); ok {
		return l.doubt(earlier, "%.60q looks like a header with records of its own, above one with more columns; "+
			"put each part in a file of its own, or set the option skipRows to leave the first out", earlier.text)
	}
	l.rows = rows
	l.format.SkipRows = rows[0].line
	return nil
}

// earlierHeader finds a row above the header that has only names of the header, and a record right below it.
func (l *layout) earlierHeader(header int) (sampleRow, bool) {
	p, _ := newParser(&l.format.Options, textfile.Spelling{}) // Open has checked the options.
	isOtherName := func(cell string) bool { return !hasName(l.rows[header].cells, cell) }
	for i, row := range l.rows[:header-1] {
		names := withoutTrailingBlanks(row.cells)
		record := withoutTrailingBlanks(l.rows[i+1].cells)
		if len(names) == 0 || len(record) == 0 || slices.ContainsFunc(names, isOtherName) {
			continue
		}
		// One word above another is more often a title and a subtitle.
		if len(names) > 1 || !p.isWord(record[0]) {
			return row, true
		}
	}
	return sampleRow{}, false
}

// compare counts the columns that are not text in some rows, and those of them in which one row has a word.
func (l *layout) compare(row sampleRow, below []sampleRow) (typed, worded int) {
	p, _ := newParser(&l.format.Options, textfile.Spelling{}) // Open has checked the options.
	for column, cell := range row.cells {
		var g guess
		for _, other := range below {
			if column < len(other.cells) {
				g.observe(p, other.cells[column:column+1], []bool{other.cells[column] == p.NullValue})
			}
		}
		if !g.isTyped() || cell == "" || cell == p.NullValue {
			continue
		}
		g.observe(p, []string{cell}, []bool{false})
		typed++
		worded += vector.Bit(g.isText() && !isPlaceholder(cell))
	}
	return typed, worded
}

// checkHeader fails if the first row looks like values.
func (l *layout) checkHeader() error {
	f := l.format
	rows := l.rows
	if !f.Header || f.Has("header") || len(rows) <= f.HeaderRows {
		return nil
	}
	if typed, worded := l.compare(rows[0], rows[f.HeaderRows:]); typed > 0 && worded == 0 {
		return l.doubt(rows[0], "the first row looks like values, not names; set the option header to false, or to true")
	}
	return nil
}

// hasWords reports whether any name of the header could not be a value of a typed column.
func (l *layout) hasWords() bool {
	p, _ := newParser(&l.format.Options, textfile.Spelling{}) // Open has checked the options.
	return slices.ContainsFunc(l.rows[0].cells, func(cell string) bool { return cell != "" && p.isWord(cell) })
}
