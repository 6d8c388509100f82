package sqlerr

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
)

func spanOf(text, part string) Span {
	start := strings.LastIndex(text, part)
	return Span{Text: text, Start: start, End: start + len(part)}
}

func TestExcerpt(t *testing.T) {
	pad := strings.Repeat("x", 200)
	for name, tc := range map[string]struct {
		span         Span
		line, column int
		want         string
	}{
		"later line":     {spanOf("a\r\nb cd\r\ne", "cd"), 2, 3, "  2 | b cd\n    |   ^^"},
		"wide and tab":   {spanOf("é\tüü", "üü"), 1, 3, "  1 | é üü\n    |   ^^"},
		"several lines":  {spanOf("a bc\nd", "bc\nd"), 1, 3, "  1 | a bc\n    |   ^^"},
		"end of text":    {spanOf("ab", ""), 1, 3, "  1 | ab\n    |   ^"},
		"very long line": {spanOf(pad+"!"+pad, "!"), 1, 201, "  1 | ..." + pad[:80] + "!" + pad[:79] + "...\n    | " + strings.Repeat(" ", 83) + "^"},
	} {
		line, column := tc.span.Position()
		if got := tc.span.Excerpt(); got != tc.want || line != tc.line || column != tc.column {
			t.Errorf("%s: at %d:%d\n%s\nwant at %d:%d\n%s", name, line, column, got, tc.line, tc.column, tc.want)
		}
	}
}

func TestErrorKeepsItsCauseAndFirstPlace(t *testing.T) {
	plain := Condition{Name: "CLASS.SUB"}.New("reading: %w", io.EOF)
	err := Locate(Locate(plain, spanOf("a b", "b")), spanOf("a b", "a"))
	if want := "[CLASS.SUB] reading: EOF\n  1 | a b\n    |   ^"; err.Error() != want {
		t.Errorf("got\n%v\nwant\n%s", err, want)
	}
	if !errors.Is(err, io.EOF) || !plain.Span.IsZero() {
		t.Error("locating lost the cause or changed the original")
	}
	if Locate(nil, spanOf("a", "a")) != nil {
		t.Error("locating made an error of nil")
	}
}

func TestClass(t *testing.T) {
	for err, want := range map[error]string{
		nil: "", io.EOF: "", Condition{Name: "A.B"}.New("x"): "A", fmt.Errorf("in a file: %w", Unsupported("%d%%", 1)): "UNSUPPORTED_FEATURE",
	} {
		if got := Class(err); got != want {
			t.Errorf("Class(%v) = %q, want %q", err, got, want)
		}
	}
}

func TestDidYouMean(t *testing.T) {
	candidates := []string{"order_ids", "order_id", "Amount", "größe"}
	for name, want := range map[string]string{"oder_id": "order_id", "AMUONT": "Amount", "grösse": "größe", "customer": "", "": ""} {
		if want != "" {
			want = "; did you mean `" + want + "`?"
		}
		if got := DidYouMean(name, candidates); got != want {
			t.Errorf("DidYouMean(%q) = %q, want %q", name, got, want)
		}
	}
}
