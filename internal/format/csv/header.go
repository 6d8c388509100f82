package csv

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/format/textfile"
)

// passHeader checks the first row of a header against the names that the format expects.
func (r *records) passHeader(b *textfile.Batch, at int) error {
	f := r.format
	isFirst := r.headerRows == f.HeaderRows
	r.headerRows--
	if !isFirst || f.Names == nil {
		return nil
	}
	names, _, err := r.split(b, at)
	if err != nil {
		return err
	}
	names = withoutTrailingBlanks(names)
	if slices.EqualFunc(names, f.Names, strings.EqualFold) {
		return nil
	}
	advice := ""
	if f.EnforceSchema && !f.Detect {
		// Spark would read the file by position. That is right for new names, unless they get a say in the types.
		if !f.InferSchema && onlyRenames(names, f.Names) {
			return nil
		}
		advice = "; to read its columns by position, as Spark does, set the option mode to PERMISSIVE"
	}
	return b.Malformed(at, "the header has %.40q, and the table has %.40q%s", names, f.Names, advice)
}

// onlyRenames reports whether a header has as many names as the table, and none of the table's in another place.
// A number in the place of a name is no new name: the file has no header, and would lose its first record.
func onlyRenames(header, table []string) bool {
	if len(header) != len(table) {
		return false
	}
	for i, name := range header {
		if strings.EqualFold(name, table[i]) {
			continue
		}
		if hasName(table, name) || isNumeral(name) && !isNumeral(table[i]) {
			return false
		}
	}
	return true
}

func isNumeral(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return err == nil
}

func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(name, other) })
}

func withoutTrailingBlanks(cells []string) []string {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// repeatsHeader reports whether a line is the header again, as in files that were joined end to end.
// Quotes, spaces, a byte-order mark and the case of ASCII letters make no difference.
func (r *records) repeatsHeader(line string) bool {
	header := r.format.RepeatedHeader
	if r.exactRepeats {
		return line == header
	}
	line = strings.TrimPrefix(line, "\ufeff")
	for {
		line = r.skipDressing(line)
		header = r.skipDressing(header)
		if line == "" || header == "" {
			// What is left of the other may be separators at its end.
			return line == header || r.isEmpty(line+header)
		}
		if lowerASCII(line[0]) != lowerASCII(header[0]) {
			return false
		}
		line = line[1:]
		header = header[1:]
	}
}

// skipDressing drops the quotes and white space at the start of a text.
func (r *records) skipDressing(text string) string {
	for text != "" && r.dressing[text[0]] != 0 && text[0] != r.separator[0] {
		text = text[1:]
	}
	return text
}

func lowerASCII(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}
