package manual

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark/ast"
)

const root = "../../.."

func (p *Page) textOf(n ast.Node) (text string) {
	for _, part := range find[*ast.Text](n) {
		text += string(part.Value(p.source))
	}
	return text
}

// anchors returns the names that GitHub gives the page's headings.
func (p *Page) anchors() (names []string) {
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	for _, heading := range find[*ast.Heading](p.tree) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(p.textOf(heading)), ""), " ", "-"))
	}
	return names
}

func (p *Page) links() (targets []string) {
	for _, link := range find[*ast.Link](p.tree) {
		targets = append(targets, string(link.Destination))
	}
	for _, image := range find[*ast.Image](p.tree) {
		targets = append(targets, string(image.Destination))
	}
	return targets
}

func TestLinksResolve(t *testing.T) {
	pages, err := Pages(root)
	if err != nil {
		t.Fatal(err)
	}
	byPath := map[string]*Page{}
	for _, p := range pages {
		byPath[p.Path] = p
	}
	for _, p := range pages {
		for _, link := range p.links() {
			target, err := url.Parse(link)
			if err != nil {
				t.Fatalf("%s: %v", p.Path, err)
			} else if target.IsAbs() {
				continue
			}
			path := p.Path
			if target.Path != "" {
				path = filepath.Join(filepath.Dir(p.Path), target.Path)
			}
			if _, err := os.Stat(path); err != nil {
				t.Errorf("%s: %v", p.Path, err)
			} else if to := byPath[path]; target.Fragment != "" && (to == nil || !slices.Contains(to.anchors(), target.Fragment)) {
				t.Errorf("%s: no heading for %s", p.Path, link)
			}
		}
	}
}
