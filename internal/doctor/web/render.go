package web

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"strings"
	"sync"
)

//go:embed assets/*.html
var templateFiles embed.FS

//go:embed assets/style.css
var styleSheet string

// A document is one page on the server, or all of them in a file.
type document struct {
	Title  string
	Pages  []page
	Single bool
	// Pause and Resume are links that stop and start a page's refreshing. At most one is set.
	Pause, Resume string
}

// A page has one of the views.
type page struct {
	ID, Title string
	Home      string
	Parent    *application
	running   bool

	Overview    *overview
	Application *applicationView
	Query       *queryView
	Comparison  *comparisonView
	Problem     string
}

// policy allows the style sheet, the icon and the comparison's form, and nothing else.
func policy() string {
	sum := sha256.Sum256([]byte(styleSheet))
	return "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) +
		"'; img-src data:; form-action 'self'; base-uri 'none'"
}

// templates are parsed on first use, so that other commands do not pay for them.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"style":    func() template.CSS { return template.CSS(styleSheet) },
		"policy":   policy,
		"count":    formatCount,
		"bytes":    formatBytes,
		"duration": formatDuration,
		"time":     formatTime,
		"speedup":  speedup,
		"percent":  percent,
		"plural":   plural,
		"share":    share,
		"clip":     clip,
		"tone":     tone,
		"side":     sideName,
		"table":    shortPath,
		"size":     sideSize,
		"join":     strings.Join,
		"add":      func(a, b int) int { return a + b },
		"sub":      func(a, b int) int { return a - b },
		"snippet":  newSnippet,
	}).ParseFS(templateFiles, "assets/*.html"))
})

func (d document) write(w io.Writer) error { return templates().ExecuteTemplate(w, "document", d) }

// A snippet is code to copy. It goes in a text area, the one element whose text a keyboard can select.
type snippet struct {
	Language, Code string
	Lines          int
}

func newSnippet(language, code string) snippet {
	return snippet{language, code, min(strings.Count(code, "\n")+1, 24)}
}
