package manual

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark/ast"
)

// Options say how to run a page's examples.
type Options struct {
	Env    []string // added to the environment, whose PATH must have dovetail
	Spark  bool     // also run the blocks that need PySpark or Spark
	Update bool     // replace an output that differs, instead of failing
}

// An example is a file to write, or a command and its output.
type example struct {
	file       string // or empty, for a command
	text       string
	spark      bool
	start, end int // of the output, in the page
}

func (p *Page) examples() (all []example) {
	for _, block := range find[*ast.FencedCodeBlock](p.tree) {
		if block.Info == nil {
			continue
		}
		info := string(block.Info.Value(p.source))
		if _, name, ok := strings.Cut(info, " file="); ok {
			all = append(all, example{file: name, text: string(block.Lines().Value(p.source))})
		} else if strings.HasPrefix(info, "console") {
			all = append(all, p.commands(block, info == "console spark")...)
		}
	}
	return all
}

// wholeCommand matches lines of shell that close their quotes and do not end in a backslash.
var wholeCommand = regexp.MustCompile(`(?s)^(?:[^'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")*\n$`)

func (p *Page) commands(block *ast.FencedCodeBlock, spark bool) (all []example) {
	for _, segment := range block.Lines().Sliced(0, block.Lines().Len()) {
		line := string(segment.Value(p.source))
		if len(all) == 0 || strings.HasPrefix(line, "$ ") {
			all = append(all, example{spark: spark})
			line = strings.TrimPrefix(line, "$ ")
		}
		last := &all[len(all)-1]
		if !wholeCommand.MatchString(last.text) {
			last.text += line
			last.start = segment.Stop
		}
		last.end = segment.Stop
	}
	return all
}

// NeedsSpark reports whether some example of the page needs PySpark or Spark.
func (p *Page) NeedsSpark() bool {
	return slices.ContainsFunc(p.examples(), func(e example) bool { return e.spark })
}

// Run runs the page's examples, and fails the test for each that does not do what the page shows.
func (p *Page) Run(t testing.TB, o Options) {
	dir := t.TempDir()
	home := t.TempDir()
	// Plans depend on the number of cores.
	env := slices.Concat(os.Environ(),
		[]string{"GOMAXPROCS=2", "TZ=UTC", "DOVETAIL_KEEP_RUNS=", "HOME=" + home, "XDG_STATE_HOME=", "XDG_CACHE_HOME="},
		o.Env)
	var updated []byte
	kept := 0
	for _, e := range p.examples() {
		if e.file != "" {
			if err := os.WriteFile(filepath.Join(dir, e.file), []byte(e.text), 0o600); err != nil {
				t.Fatal(err)
			}
			continue
		}
		if e.spark && !o.Spark {
			continue
		}
		cmd := exec.CommandContext(t.Context(), "bash", "-o", "pipefail", "-c", e.text)
		cmd.Dir = dir
		cmd.Env = env
		got, err := cmd.CombinedOutput()
		shown := string(p.source[e.start:e.end])
		switch {
		case (err != nil) != strings.Contains("\n"+shown, "\nerror:"):
			t.Errorf("%s: $ %sended with error %v, and printed:\n%s", p.Path, e.text, err, got)
		case matches(shown, string(got)):
		case o.Update:
			updated = slices.Concat(updated, p.source[kept:e.start], []byte(elideAs(shown, string(got))))
			kept = e.end
		default:
			t.Errorf("%s: $ %sprinted:\n%s\nbut the page has:\n%s\nIf the page is stale, run the test with -update.",
				p.Path, e.text, got, shown)
		}
	}
	if updated != nil {
		if err := os.WriteFile(p.Path, append(updated, p.source[kept:]...), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}
