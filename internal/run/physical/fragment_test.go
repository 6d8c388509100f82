package physical

import (
	"reflect"
	"slices"
	"testing"
)

// An operator that compiles has a method in Builder. One that Ops lacked would fail only on a cluster.
func TestOpsHasEveryOperator(t *testing.T) {
	var listed []reflect.Type
	for _, op := range Ops() {
		listed = append(listed, reflect.TypeOf(op))
	}
	for method := range reflect.TypeFor[Builder]().Methods() {
		if op := method.Type.In(0); !slices.Contains(listed, op) {
			t.Errorf("Ops lacks %s", op)
		}
	}
}
