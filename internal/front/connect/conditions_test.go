package connect

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// Conditions are also kept in variables, so every string that is spelt like one counts, but for these.
const notConditions = `AWS_\w+|XDG_\w+|SPARK_\w+|PYSPARK_\w+|DOVETAIL_\w+|DATA_TYPE|DATE_ADD|DATE_DIFF|ENSURE_REQUIREMENTS|REPARTITION_BY_\w+|` +
	`SHUFFLE_\w+|STOP_AT_DELIMITER|SYSTEM_TIME|SYSTEM_VERSION|TIMESTAMP_[LN]TZ|TRY_CAST|UTF8_BINARY|` +
	`JAVA_TOOL_OPTIONS|JDK_JAVA_OPTIONS|TIMESTAMP_MICROS|REPEATABLE_ORDER|` +
	// Subclasses, which are joined to a condition.
	`DISTINCT_UNSUPPORTED|IS_NEGATIVE|IS_NULL|IS_UNFOLDABLE|MISMATCH_WITH_DISTINCT_INPUT|(NOT_ENOUGH|TOO_MANY)_DATA_COLUMNS|OUT_OF_RANGE_OF_OPTIONS|` +
	`RANGE_FRAME_\w+|SPECIFIED_WINDOW_FRAME_\w+|TIME_ZONE|TYPE_MISMATCH|WITHIN_GROUP_MISSING|WRONG_NUM_ORDERINGS`

func TestEveryConditionHasAClassAndAState(t *testing.T) {
	spelling := regexp.MustCompile(`"([A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+)[".]`)
	other, state := regexp.MustCompile(`^(`+notConditions+`)$`), regexp.MustCompile(`^[0-9A-Z]{5}$`)
	found := map[string]string{}
	must(t, filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || strings.HasSuffix(path, ".pb.go") {
			return err
		}
		source, err := os.ReadFile(path)
		for _, match := range spelling.FindAllSubmatch(source, -1) {
			found[string(match[1])] = path
		}
		return err
	}))
	if found["DIVIDE_BY_ZERO"] == "" {
		t.Fatal("the source was not found")
	}
	for name, path := range found {
		if c, known := conditionOf(name); !other.MatchString(name) && (!known || c.class.hierarchy() == nil || !state.MatchString(c.state)) {
			t.Errorf("%s, in %s, needs a line in conditions.txt, or a place in notConditions", name, path)
		}
	}
}
