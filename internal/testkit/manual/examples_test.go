package manual

import (
	"os"
	"path/filepath"
	"testing"
)

func TestMatches(t *testing.T) {
	for _, c := range []struct {
		shown, printed string
		want           bool
	}{
		{"", "", true},
		{"", "warning\n", false},
		{"a\n", "a\nb\n", false},
		{"time: 1.05 s; 3 B\n", "time: 20.1 ms; 1.5 GiB\n", true},
		{"time: 1.05 s\n", "time: 3 B\n", false},
		{"10 rows\n", "11 rows\n", false},
		{"left   6\n", "left 6 \n", true},
		{":  +- Scan\n", ":     +- Scan\n", false},
		{"a ... z\n", "a b c z\n", true},
		{"a ... z\n", "a b\nc z\n", false},
		{"a\n  ...\nz\n", "a\nb\nc\nz\n", true},
		{"a\n...\nz\n", "a\nb\n", false},
	} {
		if got := matches(c.shown, c.printed); got != c.want {
			t.Errorf("%q and %q: got %v", c.shown, c.printed, got)
		}
	}
}

func TestUpdatesKeepLinesCutShort(t *testing.T) {
	if got := elideAs("old\n...\nScan ...\n", "new\nScan /tmp/a\n"); got != "new\nScan ...\n" {
		t.Errorf("got %q", got)
	}
}

type failures struct {
	testing.TB
	count int
}

func (f *failures) Errorf(string, ...any) { f.count++ }

func TestRunFindsAndUpdatesStaleOutput(t *testing.T) {
	page := func(output string) string {
		return "```text file=a\nb\n```\n\n```console\n$ cat \\\n  a\n" + output + "$ echo 'c\nd'\nc\nd\n$ false\n$ echo error:; false\nerror:\n```\n" +
			"\n```console spark\n$ false\n```\n"
	}
	path := filepath.Join(t.TempDir(), "page.md")
	if err := os.WriteFile(path, []byte(page("stale\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		options  Options
		failures int
		output   string
	}{{Options{}, 2, "stale\n"}, {Options{Update: true}, 1, "b\n"}, {Options{Spark: true}, 2, "b\n"}} {
		p, err := read(path)
		if err != nil {
			t.Fatal(err)
		}
		got := &failures{TB: t}
		p.Run(got, c.options)
		if after, err := os.ReadFile(path); got.count != c.failures || string(after) != page(c.output) {
			t.Errorf("%+v: %d failures, and the page is (%v):\n%s", c.options, got.count, err, after)
		}
	}
}
