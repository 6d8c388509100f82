package printer

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/dovetail/dovetail/internal/base/render"
	"github.com/dovetail/dovetail/internal/run/profile"
)

// A page is text for a terminal. All that goes into it is escaped, as any of it may come from a log or a table.
type page struct{ strings.Builder }

const indent = "   "

// line writes one line, whatever breaks the arguments have, so that none of them can pass for the doctor's words.
func (p *page) line(depth int, format string, args ...any) {
	text := strings.ReplaceAll(render.Plain(fmt.Sprintf(format, args...)), "\n", `\n`)
	p.WriteString(strings.TrimRight(strings.Repeat(indent, depth)+text, " ") + "\n")
}

func (p *page) section(format string, args ...any) {
	if p.Len() > 0 {
		p.WriteString("\n")
	}
	p.line(0, format, args...)
}

// code writes lines to be pasted, in which an escaped indent or line end would not do.
func (p *page) code(depth int, text string) {
	for line := range strings.Lines(text) {
		rest := strings.TrimLeft(line, " \t")
		p.line(depth, "%s%s", strings.ReplaceAll(line[:len(line)-len(rest)], "\t", "    "), strings.TrimRight(rest, "\r\n"))
	}
}

func (p *page) table(depth int, rows ...[]string) {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString(cell + strings.Repeat(" ", widths[i]+2-utf8.RuneCountInString(cell)))
		}
		p.line(depth, "%s", line.String())
	}
}

const (
	unknown  = "?"
	maxTitle = 100
)

func count(n int64) string {
	if n < 0 {
		return unknown
	}
	return profile.FormatCount(n)
}

func share(part, whole int64) string {
	if part <= 0 || whole <= 0 {
		return count(part)
	}
	return fmt.Sprintf("%s (%.1f%%)", count(part), 100*float64(part)/float64(whole))
}

func size(bytes int64) string {
	if bytes < 0 {
		return unknown
	}
	return profile.FormatBytes(float64(bytes))
}

func duration(d time.Duration) string {
	switch {
	case d < 0:
		return unknown
	case d >= 100*time.Second:
		return d.Round(time.Second).String()
	}
	return profile.FormatDuration(d)
}

func plural(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return count(int64(n)) + " " + many
}

func clip(text string) string { return clipTo(text, maxTitle) }

func clipTo(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit+len("...") {
		return string(runes[:limit]) + "..."
	}
	return text
}

var columnID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`#\d+L?`) })

func withoutIDs(expression string) string { return columnID().ReplaceAllString(expression, "") }
