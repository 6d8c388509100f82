package expr

import (
	"slices"
	"testing"
)

func TestRegistryIsConsistent(t *testing.T) {
	seen := map[string]bool{}
	for _, f := range slices.Concat(families(ANSI)...) {
		for _, name := range append([]string{f.name}, f.aliases...) {
			if seen[name] {
				t.Errorf("%s is registered twice", name)
			}
			seen[name] = true
		}
		if f.kernel != nil && f.form != nil || f.kernel == nil && f.form == nil && f.expand == nil {
			t.Errorf("%s needs one of a kernel and a form, or an expand", f.name)
		}
	}
}
