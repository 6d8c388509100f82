package manual

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// formatNames are what USING calls the file formats and lakes that dovetail has, or is likely to get.
var formatNames = []string{
	"parquet", "csv", "json", "text", "orc", "avro", "xml", "binaryfile", "delta", "iceberg", "hudi", "jdbc",
}

// otherMeanings are the literals that are spelt like one of those names and mean something else, by file.
var otherMeanings = map[string][]string{
	// The values of --format, which say how rows and reports are printed.
	"internal/base/render/render.go": {"csv", "json"},
	"internal/front/cli/doctor.go":   {"text", "json"},
	// The keywords of DESCRIBE ... AS JSON.
	"internal/sql/syntax/parse_statement.go": {"JSON"},
	// SQL's functions, such as from_csv, share these options with the formats. Each table has a title for its
	// errors, and one option has an extension as its default.
	"internal/value/spark/csvtext/options.go":  {"CSV", "csv"},
	"internal/value/spark/jsontext/options.go": {"JSON"},
}

// knowsFormats reports whether a file is in a room that may tell formats and lakes apart.
func knowsFormats(file string) bool {
	room := roomOf(path.Dir(file))
	return room == "table" || room == "format"
}

func isFormatName(text string) bool { return slices.Contains(formatNames, strings.ToLower(text)) }

// formatLiterals returns the string literals of a file that are a format's name, each once.
func formatLiterals(file *ast.File) (literals []string) {
	for node := range ast.Preorder(file) {
		literal, ok := node.(*ast.BasicLit)
		if !ok || literal.Kind != token.STRING {
			continue
		}
		text, _ := strconv.Unquote(literal.Value) // It has been parsed.
		if isFormatName(text) && !slices.Contains(literals, text) {
			literals = append(literals, text)
		}
	}
	return literals
}

func TestOnlyTablesAndFormatsNameAFormat(t *testing.T) {
	found := map[string][]string{}
	for name, file := range sourceFiles(t, parser.SkipObjectResolution) {
		if !knowsFormats(name) {
			found[name] = formatLiterals(file)
		}
	}
	for name, literals := range found {
		for _, literal := range literals {
			if !slices.Contains(otherMeanings[name], literal) {
				t.Errorf("%s has the name %q; ask the format or the provider for the property that is meant", name, literal)
			}
		}
	}
	for name, literals := range otherMeanings {
		for _, literal := range literals {
			if !slices.Contains(found[name], literal) {
				t.Errorf("%s no longer has %q; remove it from the exceptions", name, literal)
			}
		}
	}
}

// isParticular reports whether a package of the module belongs to one format or lake, or to a family of them.
func isParticular(dir string) bool {
	if inner, ok := strings.CutPrefix(dir, "internal/format/"); ok {
		return inner != "builtin" // the list that the engine's registry starts from
	}
	inner, ok := strings.CutPrefix(dir, "internal/table/")
	first, _, _ := strings.Cut(inner, "/")
	return ok && (first == "lake" || isFormatName(first))
}

func TestOnlyTablesAndFormatsImportAFormat(t *testing.T) {
	for name, file := range sourceFiles(t, parser.ImportsOnly) {
		if knowsFormats(name) {
			continue
		}
		for _, spec := range file.Imports {
			dir, isOurs := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module+"/")
			if isOurs && isParticular(dir) {
				t.Errorf("%s imports %s; go through the interfaces of the packages format and table", name, dir)
			}
		}
	}
}
