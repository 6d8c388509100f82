package printer

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/dovetail/dovetail/internal/doctor"
	"github.com/dovetail/dovetail/internal/run/profile"
)

// fullReport has every part that a report can have, with the text wherever a log or a table could put one.
func fullReport(text string) *doctor.Report {
	keys := []doctor.Key{{Value: text, Rows: [2]int64{6_000_000, 1}, Placeholder: true}}
	join := &doctor.Join{
		Node:  &profile.Node{Join: &profile.Join{Strategy: text, Type: text, Keys: [2][]string{{text + "#1L"}, {text}}, Condition: text}},
		Sides: [2]doctor.Side{{Tables: []string{text}, Rows: -1, Bytes: -1}, {Tables: []string{text, text}}},
		Data:  &doctor.Data{Relationship: "many-to-one", HotKeys: keys, Multipliers: keys, NearMisses: []string{text}, Notes: []string{text}},
	}
	proof := &doctor.Proof{Verdict: doctor.SameRows, Before: doctor.Run{Strategy: text, Checksum: "c0ffee"}}
	fixes := []*doctor.Fix{{Title: text, SQL: "SELECT\r\n\t" + text, PySpark: text, Proof: proof}, {ChangesRows: true, Proof: &doctor.Proof{Failure: text}}}
	return &doctor.Report{
		Application: &profile.Application{Name: text, Engine: profile.Spark, Version: text, Source: text, Damage: text},
		Queries: []*doctor.Query{
			{Profile: &profile.Profile{ID: 1}, Findings: []*doctor.Finding{{Cause: doctor.Spill, Cost: time.Second}}},
			{
				Profile: &profile.Profile{ID: 2, Description: text, State: profile.Failed, Failure: text},
				Joins:   []*doctor.Join{join}, NotChecked: []string{text},
				Findings: []*doctor.Finding{
					{Cause: doctor.Skew, Cost: time.Minute, Join: join, Summary: text, Evidence: []string{text}, Fixes: fixes},
				},
			},
		},
	}
}

func TestTextShowsAllPartsAndStaysText(t *testing.T) {
	report := fullReport("a\x1b[2J\u009b\rb")
	report.Queries[1].Findings[0].Summary += "\n9. forged"
	var out strings.Builder
	if err := Text(&out, []*doctor.Report{report}, doctor.Compare(report, report)); err != nil {
		t.Fatal(err)
	}
	inOrder := `(?s)2 findings.*Query 2 failed.*\n1\. skew.*SELECT\n {10}a.*the rows are the same.*c0ffee.*changes the rows.*Not tried.*\n2\. spill` +
		`.*many-to-one.*hot key.*6,000,000 left.*placeholder.*Not checked.*Comparison`
	if text := out.String(); strings.ContainsAny(text, "\x1b\u009b\r") || strings.Contains(text, "\n9.") || !regexp.MustCompile(inOrder).MatchString(text) {
		t.Errorf("got\n%s", text)
	}
}

func TestJSONHasEmptyListsNotNulls(t *testing.T) {
	var out strings.Builder
	report := &doctor.Report{Application: &profile.Application{}, Queries: []*doctor.Query{{Profile: &profile.Profile{}}}}
	for _, reports := range [][]*doctor.Report{nil, {report, report}} {
		if err := JSON(&out, reports, nil); err != nil {
			t.Fatal(err)
		}
	}
	for want, times := range map[string]int{`"queries": []`: 1, `"joins": []`: 2, `"findings": []`: 2, `"notChecked": []`: 2, `"settings": {}`: 4, `"application": 1`: 1} {
		if got := strings.Count(out.String(), want); got != times {
			t.Errorf("%s is there %d times in\n%s", want, got, out.String())
		}
	}
}

func TestEveryJSONKeyIsDocumented(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/doctor-json.md")
	var out strings.Builder
	report := fullReport("text")
	if err != nil || JSON(&out, []*doctor.Report{report}, doctor.Compare(report, report)) != nil ||
		!json.Valid([]byte(out.String())) {
		t.Fatal(err, out.String())
	}
	for _, key := range regexp.MustCompile(`"(\w+)":`).FindAllStringSubmatch(out.String(), -1) {
		if !strings.Contains(string(manual), "`"+key[1]+"`") {
			t.Errorf("docs/doctor-json.md lacks `%s`", key[1])
		}
	}
}

func TestTextSaysEachThingOnce(t *testing.T) {
	join := &doctor.Join{
		Node:  &profile.Node{Join: &profile.Join{Keys: [2][]string{{"knownfloatingpointnormalized(normalizenanandzero(x#1))"}, {"y#2"}}}},
		Sides: [2]doctor.Side{{Tables: []string{"s3://lake/sales", "spark_catalog.db.days"}}, {Generated: []string{"range(0, 9)"}}},
	}
	finding := &doctor.Finding{Join: join, Fixes: []*doctor.Fix{{SQL: "best"}, {SQL: "second", PySpark: "python"}}}
	query := &doctor.Query{Profile: &profile.Profile{}, Findings: []*doctor.Finding{finding, finding}}
	var out strings.Builder
	if err := Text(&out, []*doctor.Report{{Application: &profile.Application{}, Queries: []*doctor.Query{query}}},
		nil); err != nil {
		t.Fatal(err)
	}
	for want, times := range map[string]int{"(sales, db.days) with range(0, 9) on x = y": 2, "best": 1, "as for finding 1": 1, "python": 0, "as PySpark too": 1} {
		if got := strings.Count(out.String(), want); got != times {
			t.Errorf("%s is there %d times in\n%s", want, got, out.String())
		}
	}
}
