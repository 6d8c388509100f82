package dataframe

import (
	"encoding/xml"
	"fmt"
	"math"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// maxShownBytes bounds the text of show, which is one value and outside the memory budget.
const maxShownBytes = 64 << 20

// A sheet is the cells of the first rows of a result.
type sheet struct {
	header  []string
	rows    [][]string
	hasMore bool
}

func (t *translator) showString(r *pb.ShowString) (syntax.Relation, error) {
	s, err := t.sheet(r.GetInput(), int(r.GetNumRows()), int(r.GetTruncate()))
	if err != nil {
		return nil, err
	}
	var out strings.Builder
	if r.GetVertical() {
		err = s.writeRecords(&out)
	} else {
		err = s.writeTable(&out, r.GetTruncate() > 0)
	}
	if r.GetVertical() && s.rows == nil {
		out.WriteString("(0 rows)")
	} else if s.hasMore {
		out.WriteString(s.footer())
	}
	return oneValue("show_string", types.String, types.Value{Str: out.String()}), err
}

func (t *translator) htmlString(r *pb.HtmlString) (syntax.Relation, error) {
	s, err := t.sheet(r.GetInput(), int(r.GetNumRows()), int(r.GetTruncate()))
	if err != nil {
		return nil, err
	}
	var pairs []string
	for name, character := range xml.HTMLEntity { // those of HTML 4
		pairs = append(pairs, character, "&"+name+";")
	}
	escaper := strings.NewReplacer(pairs...)
	var out strings.Builder
	writeRow := func(tag string, cells []string) {
		for i, cell := range cells {
			cells[i] = escaper.Replace(cell)
		}
		fmt.Fprintf(&out, "<tr><%s>%s</%[1]s></tr>\n", tag, strings.Join(cells, "</"+tag+"><"+tag+">"))
	}
	out.WriteString("<table border='1'>\n")
	writeRow("th", s.header)
	for _, row := range s.rows {
		writeRow("td", row)
	}
	out.WriteString("</table>\n")
	if s.hasMore {
		out.WriteString(s.footer() + "\n")
	}
	return oneValue("html_string", types.String, types.Value{Str: out.String()}), nil
}

func (t *translator) sheet(input *pb.Relation, rows, truncate int) (*sheet, error) {
	tree, err := t.relation(input)
	if err != nil {
		return nil, err
	}
	rows = min(max(rows, 0), math.MaxInt32-1)
	q, err := t.prepare(&syntax.Limit{Input: tree, Count: integer(int32(rows + 1))}, "show "+describe(input))
	if err != nil {
		return nil, err
	}
	s := &sheet{}
	fields := q.Fields()
	env := q.Env()
	escaper := controlEscaper()
	size := 0
	for _, field := range fields {
		s.header = append(s.header, escaper.Replace(field.Name))
	}
	return s, q.Run(t.ctx, func(b *vector.Batch) error {
		return eachRow(b, func(row []types.Value) error {
			s.hasMore = len(s.rows) == rows
			if s.hasMore {
				return nil
			}
			cells := make([]string, len(row))
			for i, value := range row {
				cell := string(appendPretty(nil, fields[i].Type, value, env))
				cells[i] = shorten(escaper.Replace(cell), truncate)
				size += len(cells[i]) + minColumnWidth
			}
			s.rows = append(s.rows, cells)
			size += minColumnWidth
			return checkShown(size)
		})
	})
}

func checkShown(bytes int) error {
	if bytes > maxShownBytes {
		return sqlerr.Unsupported("showing more than %d MiB of text; show fewer rows, or collect them", maxShownBytes>>20)
	}
	return nil
}

func controlEscaper() *strings.Replacer {
	return strings.NewReplacer("\n", `\n`, "\r", `\r`, "\t", `\t`, "\f", `\f`, "\b", `\b`, "\v", `\v`, "\a", `\a`)
}

// appendPretty differs from a cast to STRING in how it spells bytes, and NULL within a value.
func appendPretty(dst []byte, t types.Type, v types.Value, env expr.Env) []byte {
	switch {
	case v.Null || !t.IsNested() && t.Kind != types.Binary:
		return expr.AppendText(dst, t, v, env)
	case t.Kind == types.Binary:
		return fmt.Appendf(dst, "[% X]", v.Str)
	}
	brackets := "{}"
	separator := ""
	if t.Kind == types.Array {
		brackets = "[]"
	}
	dst = append(dst, brackets[0])
	for i, part := range nested.All(t, v.Str) {
		dst = appendPretty(append(dst, separator...), t.Fields[i].Type, part, env)
		separator = ", "
		if t.Kind == types.Map && i == 0 {
			separator = " -> "
		}
	}
	return append(dst, brackets[1])
}

// shorten cuts a cell to a number of UTF-16 units, as Java counts. Half of a pair becomes a question mark.
func shorten(cell string, limit int) string {
	characters := []rune(cell)
	units := utf16.Encode(characters)
	if limit <= 0 || len(units) <= limit {
		return string(characters)
	}
	ending := ""
	if limit >= 4 {
		limit -= 3
		ending = "..."
	}
	if last := units[limit-1]; last >= 0xD800 && last < 0xDC00 { // a high surrogate
		units[limit-1] = '?'
	}
	return string(utf16.Decode(units[:limit])) + ending
}

const minColumnWidth = 3

// fullWidth is the characters that Spark counts twice.
var fullWidth = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0x1100, Hi: 0x115F, Stride: 1},
	{Lo: 0x2E80, Hi: 0xA4CF, Stride: 1},
	{Lo: 0xAC00, Hi: 0xD7A3, Stride: 1},
	{Lo: 0xF900, Hi: 0xFAFF, Stride: 1},
	{Lo: 0xFE10, Hi: 0xFE19, Stride: 1},
	{Lo: 0xFE30, Hi: 0xFE6F, Stride: 1},
	{Lo: 0xFF00, Hi: 0xFF60, Stride: 1},
	{Lo: 0xFFE0, Hi: 0xFFE6, Stride: 1},
}}

func widthOf(cell string) (width int) {
	for _, c := range cell {
		width += utf16.RuneLen(c)
		if unicode.Is(fullWidth, c) {
			width++
		}
	}
	return width
}

func widest(width int, cells ...string) int {
	for _, cell := range cells {
		width = max(width, widthOf(cell))
	}
	return width
}

func padding(cell string, width int) string { return strings.Repeat(" ", width-widthOf(cell)) }

func (s *sheet) writeTable(out *strings.Builder, alignsRight bool) error {
	widths := make([]int, len(s.header))
	dashes := make([]string, len(s.header))
	for i, name := range s.header {
		widths[i] = widest(minColumnWidth, name)
		for _, row := range s.rows {
			widths[i] = widest(widths[i], row[i])
		}
		dashes[i] = strings.Repeat("-", widths[i])
	}
	rule := "+" + strings.Join(dashes, "+") + "+\n"
	if err := checkShown(len(rule) * len(s.rows)); err != nil {
		return err
	}
	writeRow := func(cells []string) {
		for i, cell := range cells {
			cells[i] = cell + padding(cell, widths[i])
			if alignsRight {
				cells[i] = padding(cell, widths[i]) + cell
			}
		}
		out.WriteString("|" + strings.Join(cells, "|") + "|\n")
	}
	out.WriteString(rule)
	writeRow(s.header)
	out.WriteString(rule)
	for _, row := range s.rows {
		writeRow(row)
	}
	out.WriteString(rule)
	return nil
}

func (s *sheet) writeRecords(out *strings.Builder) error {
	names := widest(minColumnWidth, s.header...)
	values := minColumnWidth
	for _, row := range s.rows {
		values = widest(values, row...)
	}
	line := names + values + len("  |  ")
	if err := checkShown(line * len(s.rows) * len(s.header)); err != nil {
		return err
	}
	for i, row := range s.rows {
		title := fmt.Sprint("-RECORD ", i)
		out.WriteString(title + strings.Repeat("-", max(line-len(title), 0)) + "\n")
		for k, cell := range row {
			fmt.Fprintf(out, " %s%s | %s%s \n", s.header[k], padding(s.header[k], names), cell, padding(cell, values))
		}
	}
	return nil
}

func (s *sheet) footer() string {
	if len(s.rows) == 1 {
		return "only showing top 1 row"
	}
	return fmt.Sprintf("only showing top %d rows", len(s.rows))
}
