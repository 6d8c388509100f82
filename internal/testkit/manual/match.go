package manual

import (
	"regexp"
	"slices"
	"strings"
)

var (
	times   = regexp.MustCompile(`\b\d+(\.\d+)? ?(ns|µs|ms|s|min)\b`)
	sizes   = regexp.MustCompile(`\b\d+(\.\d+)? ([KMGTPE]i)?B\b`)
	padding = regexp.MustCompile(`([\w,.)|]) +`) // Not the indentation, nor the branches of a plan.
)

// matches reports whether a command printed what a page shows, by the rule in the package's comment.
func matches(shown, printed string) bool {
	pattern := "^"
	for line := range strings.Lines(steady(shown)) {
		if strings.TrimSpace(line) == "..." {
			pattern += `(?:.*\n)*`
		} else {
			pattern += strings.ReplaceAll(regexp.QuoteMeta(line), `\.\.\.`, ".*")
		}
	}
	return regexp.MustCompile(pattern + "$").MatchString(steady(printed))
}

// elideAs returns what was printed, with the lines that the page cuts short still cut short.
// Lines that it leaves out come back.
func elideAs(shown, printed string) (elided string) {
	cut := slices.DeleteFunc(slices.Collect(strings.Lines(shown)), func(line string) bool {
		return !strings.Contains(line, "...") || strings.TrimSpace(line) == "..."
	})
	for line := range strings.Lines(printed) {
		if i := slices.IndexFunc(cut, func(short string) bool { return matches(short, line) }); i >= 0 {
			line = cut[i]
		}
		elided += line
	}
	return elided
}

// steady takes out of an output what differs between runs, and the blank lines at its end.
func steady(output string) string {
	output = sizes.ReplaceAllString(times.ReplaceAllString(output, "TIME"), "SIZE")
	output = strings.ReplaceAll(padding.ReplaceAllString(output, "$1 "), " \n", "\n")
	return strings.TrimRight(output, "\n") + "\n"
}
