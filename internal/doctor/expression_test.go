package doctor

import "testing"

func TestOnlyWhatIsUnderstoodBecomesSQL(t *testing.T) {
	columns := map[string]column{"1": {side: 0, name: "order id"}, "2": {side: 1, name: "a`b"}}
	for text, want := range map[string]string{
		"((order id#1L >= -2.5) AND NOT (cast(a`b#2 as bigint) = order id#1L))": "((l.`order id` >= -2.5) AND NOT (cast(r.`a``b` as bigint) = l.`order id`))",
		"substring(a`b#2, 1, 3)":         "substring(r.`a``b`, 1, 3)",
		"(a`b#2 = 2020-01-01)":           "",
		"(a`b#2 = 007)":                  "",
		"(a`b#2 = )":                     "",
		"(a`b#2 = paid)":                 "",
		"(a`b#2 = 1); DROP TABLE t; --)": "",
		"(a`b#2 = 1)) OR ((1 = 1)":       "",
		"(other#3 = 1)":                  "",
	} {
		if got, ok := toSQL(text, columns); ok != (want != "") || ok && got != want {
			t.Errorf("%s gives %s, %t", text, got, ok)
		}
	}
}
