package web

import (
	"fmt"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/doctor"
	"github.com/dovetail/dovetail/internal/run/profile"
)

const (
	unknown  = "–"
	maxTitle = 140
)

// The tones are classes of the style sheet.
const (
	fault       = "fault"
	information = "info"
)

func tone(cause doctor.Cause) string {
	if cause == doctor.SkewHandled {
		return information
	}
	return fault
}

// formatCount writes 1,234,567.
func formatCount(n int64) string {
	if n < 0 {
		return unknown
	}
	return profile.FormatCount(n)
}

// shortCount writes 1.2M.
func shortCount(n int64) string {
	if n < 10_000 {
		return formatCount(n)
	}
	value := float64(n) / 1000
	units := "KMBT"
	for value >= 999.95 && len(units) > 1 {
		value /= 1000
		units = units[1:]
	}
	return fmt.Sprintf("%.1f%c", value, units[0])
}

func formatBytes(n int64) string {
	if n < 0 {
		return unknown
	}
	return profile.FormatBytes(float64(n))
}

func formatDuration(d time.Duration) string {
	switch seconds := int64(d.Round(time.Second) / time.Second); {
	case d < 0:
		return unknown
	case seconds >= 3600:
		return fmt.Sprintf("%d h %d min", seconds/3600, seconds/60%60)
	case seconds >= 100:
		return fmt.Sprintf("%d min %d s", seconds/60, seconds%60)
	}
	return profile.FormatDuration(d)
}

func formatTime(t time.Time) string {
	if t.IsZero() {
		return unknown
	}
	return t.UTC().Format("2006-01-02 15:04:05 UTC")
}

// speedup says how after differs from before, or is "" if either is unknown.
func speedup(before, after time.Duration) string {
	const noise = 1.05
	switch ratio := before.Seconds() / after.Seconds(); {
	case before <= 0 || after <= 0:
		return ""
	case ratio >= noise:
		return fmt.Sprintf("%.1f× faster", ratio)
	case ratio <= 1/noise:
		return fmt.Sprintf("%.1f× slower", 1/ratio)
	}
	return "about as fast"
}

func percent(part, whole time.Duration) string {
	return fmt.Sprintf("%.1f%%", 100*float64(max(part, 0))/float64(max(whole, part, 1)))
}

func noun(n int64, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

func plural(n int, one, many string) string {
	return formatCount(int64(n)) + " " + noun(int64(n), one, many)
}

// clip makes text one line of at most limit characters.
func clip(text string, limit int) string {
	var line []rune
	for word := range strings.FieldsSeq(text) {
		if line != nil {
			line = append(line, ' ')
		}
		line = append(line, []rune(word)...)
		if len(line) > limit {
			return string(line[:limit-1]) + "…"
		}
	}
	return string(line)
}

// clipStart keeps the end of a text, which for a path is what tells it from others.
func clipStart(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return "…" + string(runes[len(runes)-limit+1:])
	}
	return text
}

// share writes a count and, unless it is 0, what part of the whole it is.
func share(part, whole int64) string {
	if part <= 0 || whole <= 0 {
		return formatCount(part)
	}
	return fmt.Sprintf("%s (%.1f%%)", formatCount(part), 100*float64(part)/float64(whole))
}
