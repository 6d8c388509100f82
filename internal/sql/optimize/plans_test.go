package optimize_test

import (
	"testing"

	"github.com/dovetail/dovetail/internal/testkit/plantest"
)

func TestPlans(t *testing.T) { plantest.Run(t, "testdata") }
