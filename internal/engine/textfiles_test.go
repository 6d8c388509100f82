package engine_test

import (
	"compress/zlib"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/engine"
)

func saveText(t *testing.T, name, text string) (path string) {
	path = filepath.Join(t.TempDir(), name)
	noError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// readText returns a file's types and rows on one line, or its error.
// Without a definition it is read as --table reads it.
func readText(t *testing.T, name, text, definition string) string {
	c, path := connect(t, engine.Options{}, "spark.sql.session.timeZone=UTC"), saveText(t, name, text)
	var err error
	if definition == "" {
		err = c.session.AddTable(t.Context(), "t", path)
	} else {
		_, err = c.try(t.Context(),
			"CREATE TEMP VIEW t "+strings.Replace(definition, "OPTIONS (", "OPTIONS (path '"+path+"', ", 1))
	}
	var r result
	if err == nil {
		r, err = c.try(t.Context(), "SELECT * FROM t")
	}
	c.checkIdle(definition)
	if err != nil {
		return strings.ReplaceAll(err.Error(), path, name)
	}
	schema := strings.ReplaceAll(strings.Join(c.run("DESCRIBE t").rows, ", "), "\tNULL", "")
	return strings.ReplaceAll(schema+": "+strings.Join(r.rows, "; "), "\t", " ")
}

func TestSavedFilesGiveTheCleanFilesRows(t *testing.T) {
	const want = "id bigint, name string, paid double, day date: 7 é, b 1234.5 2024-01-31; 8 c -2.0 2024-02-01"
	clean := "id,name,paid,day\n7,\"é, b\",1234.5,2024-01-31\n8,c,-2,2024-02-01\n"
	changed := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	utf16 := "\xff\xfe"
	for _, r := range clean {
		utf16 += string([]byte{byte(r), 0})
	}
	for name, text := range map[string]string{
		"clean": clean, "crlf": changed("\n", "\r\n"), "cr": changed("\n", "\r"),
		"no last line end": strings.TrimSpace(clean),
		"byte-order mark":  "\ufeff" + clean, "UTF-16": utf16, "empty rows": changed("\n", "\n\n  \n,,,\n"),
		"semicolons": changed(", ", ", ", ",", ";"), "tabs": changed(", ", ", ", ",", "\t"),
		"bars":   changed(", ", ", ", ",", "|"),
		"spaces": changed(", ", ", ", ",", " , "), "trailing separator": changed("\n", ",\n"),
		"title": "Sales\n\n" + clean, "padded titles": "Sales,,,\r\nBy,me,,\r\n" + clean,
		"sep line":      "sep=;\n" + changed(", ", ", ", ",", ";"),
		"decimal comma": changed(", ", ", ", ",", ";", "1234.5", "1.234,5"),
		"thousands":     changed("1234.5", `"1,234.5"`, "-2,", "\u22122,"),
		"day first":     changed("2024-01-31", "31/01/2024", "2024-02-01", "01/02/2024"),
		"dots":          changed("2024-01-31", "31.1.2024", "2024-02-01", "1.2.2024"),
		"month first":   changed("2024-01-31", "1/31/2024", "2024-02-01", "2/1/2024"),
		"names":         changed("2024-01-31", "31-Jan-2024", "2024-02-01", `"February 1, 2024"`),
	} {
		if got := readText(t, "t.csv", text, ""); got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestTextFilesGiveTheirValuesOrNameTheCause(t *testing.T) {
	const detect = "USING csv OPTIONS (detect true, "
	late := "k,v\n" + strings.Repeat("1,2\n", 50_000)
	for _, tc := range []struct{ name, text, definition, want string }{
		{
			"t.csv", "a,b,c,d\n007,12345678901234567890,+4930,1234567890123456.78\n1,2,3,4\n", "",
			"a string, b decimal(20,0), c string, d decimal(18,2): 007 12345678901234567890 +4930 1234567890123456.78; 1 2 3 " +
				"4.00",
		},
		{
			"t.csv", "a,b,c\n0.30000000000000004,1e400,2024-01-02 03:04:05.1234567\n1e3,1,\n", "",
			"a double, b string, c string: 0.30000000000000004 1e400 2024-01-02 03:04:05.1234567; 1000.0 1 NULL",
		},
		{
			"t.csv", "a,b\n1/31/2024 1:05 PM,2024-01-02T03:04:05+01:00\n", "",
			"a timestamp_ntz, b timestamp: 2024-01-31 13:05:00 2024-01-02 02:04:05",
		},
		{"t.csv", late + "1,n/a\n", "", "k bigint, v string: 1 2; "},
		{"t.csv", "k,v\r\n\"1\",\"a\r\n\"\"b\"\"\"\r\n\"\",\x1b[0m\r\n", "", "k bigint, v string: 1 a\n\"b\"; NULL \x1b[0m"},
		{"t.csv", "k,v\n", "", "k string, v string: "},
		{"t.csv", "", "", "t.csv is empty"},
		{"t.csv", strings.Repeat("a,", 100_000) + "a\n", "", "t.csv has more than 100000 columns"},
		{"t.csv", strings.Repeat("a,", 200_000), "USING csv OPTIONS (header false)", "t.csv has more than 100000 columns"},
		{"t.csv", "k,v\n1,x" + strings.Repeat(";", 200_000) + "\n", "", "k bigint, v string: 1 x;;"},
		{"t.csv", late + "1,2,3\n", "", "t.csv, line 50002, column 5: the record \"1,2,3\" should have 2 fields and has 3"},
		{"t.csv", "k,v\r\n1,caf\xe9\r\n", "", "line 2, column 6: the byte 0xE9 is not UTF-8; set the option encoding"},
		{"t.csv", "k,v\n1,caf\xe9\n", detect + "encoding 'windows-1252')", "1 café"},
		{"t.csv", "k,v\n1,\"a\n2,b\n", "", "line 2, column 3: this quote is not closed"},
		{"t.csv", "k,v\n1,\"a\\\"b\"\n", "", "set the option escape"},
		{
			"t.csv", "k,v\n1,01/02/2024\n", "",
			"line 2, column 3: \"01/02/2024\" in `v` may have the day or the month first; set the option dateFormat",
		},
		{"t.csv", "k,v\n1,01/02/2024\n", detect + "dateFormat 'M/d/yyyy')", "v date: 1 2024-01-02"},
		{"t.csv", "k,v\n1,01/02/2024\n", "(k INT, v STRING) " + detect + "header true)", "1 01/02/2024"},
		{"t.csv", "k,v\n1,31/01/24\n", "", "has a year of two digits"},
		{"t.csv", "k,v\n1,\"1,234\"\n", "", "set the option decimalMark"},
		{"t.csv", "k;v\n1,5;1.234\n", "", "\"1.234\" in `v` depends on the decimal mark"},
		{"t.csv", "k;v\n1,5;1.234\n", detect + "decimalMark ',')", "k double, v bigint: 1.5 1234"},
		{"t.csv", "k,v\n1,2\n2,(3)\n", "", "line 3, column 3: \"(3)\" in `v` may be a negative number"},
		{"t.csv", "1,a\n2,b\n", "", "set the option header"},
		{"t.csv", "1,a\n2,b\n", detect + "header false)", "_c0 bigint, _c1 string: 1 a; 2 b"},
		{"t.csv", "name\nLee, Ann\nWu, Bo\n", "", "set the option skipRows"},
		{"t.csv", "k,v\n,kg\n1,2\n", "", "set the option headerRows"},
		{"t.csv", "k,v\n,kg\n1,2\n", detect + "headerRows 2)", "k bigint, v bigint: 1 2"},
		{"t.csv", "k,v\n1,2\n3,4\nTotal,6\n", "", "line 4, column 1: the last row looks like totals"},
		{"t.csv", "k,v\n1,2\n3,4\nTotal,6\n", detect + "footer true)", "k bigint, v bigint: 1 2; 3 4"},
		{"t.csv", "1,é\n2,é,x\n", "(k INT, v STRING) USING csv OPTIONS (sep ',')", "t.csv, line 2, column 5: "},
		{
			"t.csv", "k\n1\n", "(k INT) USING csv OPTIONS (sep ',')",
			"line 1, column 1: \"k\" is not a value of `k`, which is INT; if this line is a header",
		},
		{"t.csv", "\"a\nb\"\n", "USING csv OPTIONS (sep ',')", "set the option multiLine"},
		{"t.csv", "a\xff\n", "USING csv OPTIONS (mode 'PERMISSIVE')", "a\ufffd"},
		{"t.csv", "a\n", "USING csv OPTIONS (heder true)", "the CSV option heder; did you mean `header`?"},
		{"t.csv", "a\n", "USING csv OPTIONS (locale 'de')", "the option locale with a value other than en-US"},
		{"t.csv.gz", "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03\x4b\xe4", "", "cannot read t.csv.gz: unexpected EOF"},
		{
			"t.json", "[\n {\"k\": 1},\n {\"k\": 9007199254740993, \"v\": [0.5]}\n]", "",
			"k bigint, v array<double>: 1 NULL; 9007199254740993 [0.5]",
		},
		{"t.jsonl", "{\"k\":9007199254740993}\r\n\r\n{\"k\":0.5}", "", "k decimal(17,1): 9007199254740993.0; 0.5"},
		{"t.json", "{\n\"k\":1}\n{\n\"k\":\"x\"}", "", "k string: 1; x"},
		{"t.json", "[{\"k\":1},\n{\"k\":2}", "", "line 2, column 8: the file ends inside an array"},
		{"t.json", "{\"k\":1}\n{\"k\":tru}\n", "", "line 2, column 6: "},
		{
			"t.json", "{\"k\":1}\n{\"k\": \"x\"}\n", "(k INT) USING json OPTIONS (lineSep '\\n')",
			"line 2, column 7: \"x\" is not a value of `k`",
		},
		{"t.json", "{\"k\":1} {\"k\":2}\n", "USING json OPTIONS (multiLine false)", "text follows the line's value"},
		{"t.json", "[\n{\"k\":1}\n]\n", "USING json OPTIONS (multiLine false)", "set the option multiLine to true"},
	} {
		if got := readText(t, tc.name, tc.text, tc.definition); !strings.Contains(got, tc.want) {
			t.Errorf("%.80q %s:\n got %.400s\nwant %s", tc.text, tc.definition, got, tc.want)
		}
	}
}

func TestLargeTextFilesAreReadInRangesWithinTheBudget(t *testing.T) {
	const rows = 90_000
	padding := strings.Repeat("x", 100)
	for name, form := range map[string][3]string{
		"quoted.csv": {"k,v\n", "%d,\"a\n1,%s\"\r\n", ""}, "lines.jsonl": {"", "{\"k\":%d,\"v\":\"a\\n1,%s\"}\n", ""},
		"array.json": {"[", "{\"k\":%d,\"v\":\"a\\n1,%s\"},", "{}]"},
	} {
		text := []byte(form[0])
		for k := range rows {
			text = fmt.Appendf(text, form[1], k, padding)
		}
		c := connect(t, engine.Options{Memory: 64 << 20})
		noError(t, c.session.AddTable(t.Context(), "t", saveText(t, name, string(text)+form[2])))
		r := c.run("SELECT count(k), sum(k), min(length(v)), max(length(v)) FROM t")
		sameRows(t, r.rows, []string{fmt.Sprintf("%d\t%d\t104\t104", rows, rows*(rows-1)/2)})
		plan := strings.Join(c.run("EXPLAIN SELECT k FROM t").rows, "\n")
		if name == "quoted.csv" && (!strings.Contains(plan, "FileScan csv") || !strings.Contains(plan, "Ranges: 2")) {
			t.Errorf("got %s", plan)
		}
	}
}

func TestATextFileThatHasChangedIsNotRead(t *testing.T) {
	for _, text := range []string{"k\n1\n23\n", "k\n"} {
		c, path := connect(t, engine.Options{}), saveText(t, "t.csv", "k\n1\n2")
		noError(t, c.session.AddTable(t.Context(), "t", path))
		noError(t, os.WriteFile(path, []byte(text), 0o600))
		_, err := c.try(t.Context(), "SELECT k FROM t")
		if err == nil || !strings.Contains(err.Error(), "replaced or rewritten") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestJSONIsReadWithNarrowedStructs(t *testing.T) {
	c := connect(t, engine.Options{})
	noError(t, c.session.AddTable(t.Context(), "t", saveText(t, "t.json", `{"s":{"a":"x","b":[{"c":1,"d":2}]}}`)))
	sameRows(t, c.run("SELECT s.b.d FROM t").rows, []string{"[2]"})
}

func TestEveryStreamOfADeflateFileIsRead(t *testing.T) {
	var joined strings.Builder
	for _, part := range []string{"k\n1\n", "", "2\n"} {
		stream := zlib.NewWriter(&joined)
		_, err := stream.Write([]byte(part))
		noError(t, errors.Join(err, stream.Close()))
	}
	whole := joined.String()
	for stored, want := range map[string]string{whole: "k bigint: 1; 2", whole + whole[:1]: "unexpected EOF"} {
		if got := readText(t, "t.csv.deflate", stored, ""); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
