package textfile

import (
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/value/spark/fileoption"
)

func TestEveryHonouredOptionGoesSomewhere(t *testing.T) {
	targets := new(Options).targets()
	// What Parquet has too is for the caller to act on.
	general := fileoption.Of("parquet")
	for _, format := range []string{CSV, JSON, Text} {
		for _, option := range fileoption.Of(format) {
			isHonoured := slices.Contains(option.Classes[:], fileoption.Honoured)
			if isHonoured && !slices.Contains(general, option) && targets[strings.ToLower(option.Name)] == nil {
				t.Errorf("the %s option %s is classed as honoured, and is ignored", format, option.Name)
			}
		}
	}
}
