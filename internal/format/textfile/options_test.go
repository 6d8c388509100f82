package textfile

import (
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/value/spark/csvtext"
	"github.com/dovetail/dovetail/internal/value/spark/fileoption"
	"github.com/dovetail/dovetail/internal/value/spark/jsontext"
)

func TestEveryHonouredOptionGoesSomewhere(t *testing.T) {
	targets := new(Options).targets()
	// What all files have is for the caller to act on.
	general := fileoption.OfFiles("", nil).Options
	for _, table := range []fileoption.Table{csvtext.Options(), jsontext.Options(), Lines{}.Options()} {
		for _, option := range table.Options {
			isHonoured := slices.Contains(option.Classes[:], fileoption.Honoured)
			if isHonoured && !slices.Contains(general, option) && targets[strings.ToLower(option.Name)] == nil {
				t.Errorf("the %s option %s is classed as honoured, and is ignored", table.Title, option.Name)
			}
		}
	}
}
