//go:build integration

package integration_test

import (
	"encoding/json"
	"testing"
)

func TestPySparkDocstrings(t *testing.T) {
	s := startServer(t, buildDovetail(t), "--threads", "4", "--conf", "spark.sql.session.timeZone=UTC")
	var results []struct{ Group, Name, Verdict, Reason, Differences string }
	if err := json.Unmarshal([]byte(stdoutOf(t, s.python(t, "-B", "run_docstrings.py", "--json"))), &results); err != nil {
		t.Fatal(err)
	}
	verdicts := map[string]map[string]int{}
	for _, r := range results {
		if verdicts[r.Group] == nil {
			verdicts[r.Group] = map[string]int{}
		}
		verdicts[r.Group][r.Verdict]++
		if r.Verdict == "wrong" {
			t.Errorf("%s is wrong:\n%s", r.Name, r.Differences)
		} else if r.Verdict != "passes" {
			t.Logf("%s is %s: %s", r.Name, r.Verdict, r.Reason)
		}
	}
	least := map[string]float64{"DataFrame": 0.9, "Column": 0.9, "functions": 2.0 / 3}
	for _, group := range []string{"DataFrame", "Column", "GroupedData", "Window", "readwriter", "functions", "Catalog", "SparkSession"} {
		counts := verdicts[group]
		passes := counts["passes"]
		eligible := passes + counts["undefined"] + counts["differs"] + counts["unsupported"] + counts["wrong"]
		t.Logf("%s: %d of %d pass: %v", group, passes, eligible, counts)
		if passes == 0 || float64(passes) < least[group]*float64(eligible) {
			t.Errorf("too few docstrings of %s pass", group)
		}
	}
}
