package expr

import "testing"

func TestOperatorsCanBeEvaluated(t *testing.T) {
	for _, f := range Operators() {
		if f.Kernel != nil && f.form != nil || f.Kernel == nil && f.form == nil && f.Expand == nil {
			t.Errorf("%s needs one of a kernel and a form, or an expand", f.Name)
		}
	}
}
