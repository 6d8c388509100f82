package schedule

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// A sink that SinkSpecs lacked would fail only on a cluster. The method of a SinkSpec is unexported, so this
// package's source declares them all.
func TestSinkSpecsHasEverySink(t *testing.T) {
	var listed []string
	for _, spec := range SinkSpecs() {
		listed = append(listed, strings.Replace(reflect.TypeOf(spec).String(), "schedule.", "", 1))
	}
	slices.Sort(listed)

	declared := receiversOf(t, reflect.TypeFor[SinkSpec]().Method(0).Name)
	if !slices.Equal(listed, declared) {
		t.Errorf("SinkSpecs has %v, and the package declares %v", listed, declared)
	}
}

// receiversOf returns the types that have a method in this package's source, sorted.
func receiversOf(t *testing.T, method string) (receivers []string) {
	t.Helper()
	paths, err := filepath.Glob("*.go")
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for _, declaration := range file.Decls {
			function, ok := declaration.(*ast.FuncDecl)
			if ok && function.Recv != nil && function.Name.Name == method {
				receivers = append(receivers, types.ExprString(function.Recv.List[0].Type))
			}
		}
	}
	slices.Sort(receivers)
	return receivers
}
