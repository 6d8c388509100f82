package engine_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/engine"
)

// A csvCase is a file, how it is defined (as by --table if empty), and a part of what readText should give.
type csvCase struct{ text, definition, want string }

func checkCSVCases(t *testing.T, cases map[string]csvCase) {
	t.Helper()
	for name, tc := range cases {
		if got := readText(t, "t.csv", tc.text, tc.definition); !strings.Contains(got, tc.want) {
			t.Errorf("%s:\n got %.400s\nwant %s", name, got, tc.want)
		}
	}
}

const (
	detected = "USING csv OPTIONS (detect true, "
	inferred = "USING csv OPTIONS (header true, inferSchema true"
)

func TestSpacesArePaddingOnlyInAFileThatIsPaddedThroughout(t *testing.T) {
	manyPadded := "v, k\n" + strings.Repeat("a , 1\n", 10_000)
	checkCSVCases(t, map[string]csvCase{
		"no padding":        {"k,v\n1,a \n2, a\n3, \n4,\n", "", "k bigint, v string: 1 a ; 2  a; 3  ; 4 NULL"},
		"only the rows":     {"k,v\n1, a \n2, b \n", "", ": 1  a ; 2  b "},
		"only the header":   {"k, v\n1,a \n2,b\n", "", "k bigint, v string: 1 a ; 2 b"},
		"around numbers":    {"k,v\n 1,a\n2 ,b\n ,c\n", "", "k bigint, v string: 1 a; 2 b; NULL c"},
		"around quotes":     {"k,v\n1, \"a,b\" \n2, c\n", "", ": 1 a,b; 2  c"},
		"after separators":  {"k, v\n1, a\n2,\n3, \" b\"\n", "", ": 1 a; 2 NULL; 3  b"},
		"aligned":           {"v   ,k\na   ,1\nnaïf,2\n", "", ": a 1; naïf 2"},
		"one late bare row": {manyPadded + "b,2\n", "", ": a  1; "},
		"no header":         {"1, a\n2, b\n", detected + "header false)", ": 1 a; 2 b"},
		"asked to trim":     {"k,v\n1, a \n2,b\n", detected + "ignoreLeadingWhiteSpace true)", ": 1 a ; 2 b"},
	})
}

func TestARepeatedHeaderChangesNoType(t *testing.T) {
	const joined = "k,v\n1,9\nk,v\n2,20\n"
	checkCSVCases(t, map[string]csvCase{
		"left out":          {joined, "", "k bigint, v bigint: 1 9; 2 20"},
		"spelt otherwise":   {"k,v\n1,9\n\ufeff\"K\", \"V\",\r\n2,20\n", "", "k bigint, v bigint: 1 9; 2 20"},
		"of numbers":        {"k,2024\na,9\nk,2024\nb,20\n", detected + "header true)", "2024 bigint: a 9; b 20"},
		"among text":        {"en,de\nyes,ja\nen,de\n", "", "line 3, column 1: this line repeats the header"},
		"kept as text":      {"en,de\nyes,ja\nen,de\n", detected + "headerRows 1)", ": yes ja; en de"},
		"dropped as text":   {"en,de\nen,de\nyes,ja\n", detected + "mode 'DROPMALFORMED')", "string: yes ja"},
		"with one new name": {"k,v\na,9\nk,w\nb,20\n", "", "line 3, column 1: this row looks like units or another"},
		"with other names":  {"k,v,w\na,9,1\nx,y,z\nb,20,2\n", "", "line 3, column 1: this row looks like units"},
		"in another order":  {"k,v\n1,9\nv,k\n20,2\n", "", "line 3, column 1: this row looks like units or another"},
		"with its title":    {"Jan,,\n\nk,v,w\n1,9,0\nFeb,,\nk,v,w\n2,20,0\n", "", "the header comes again"},
		"one name as value": {"k,v\n1,x\nv,y\n", "", "k string, v string: 1 x; v y"},
		"by default":        {joined, inferred + ")", "which is INT; if this line repeats the header"},
		"with multiLine":    {"k\n1\nk\n", inferred + ", multiLine true)", "line 3, column 1: \"k\" is not a value"},
		"dropped":           {joined, inferred + ", mode 'DROPMALFORMED')", "k int, v int: 1 9; 2 20"},
	})
}

func TestARowOfUnitsIsNotTakenForValues(t *testing.T) {
	const below = "line 2, column 1: this row looks like units or a second row of the header"
	checkCSVCases(t, map[string]csvCase{
		"a sign and a dash":  {"k,paid,n\n,$,-\n1,9.5,3\n", "", below},
		"beside a word":      {"item,weight\nname,(kg)\nnut,2\n", "", below},
		"one column":         {"speed\nm/s\n2\n", "", below},
		"beside a number":    {"k,w,h\n0,kg,cm\n1,2,3\n", "", below},
		"unknown units":      {"k,w\n-,stone\na,2\n", "", below},
		"names":              {"a,b\nfirst,second\n1,2\n", "", below},
		"below a repeat":     {"k,w\na,2\nk,w\n,stone\nb,3\n", "", "line 4, column 1: this row looks like units"},
		"among the records":  {"k,w\na,2\n,kg\nb,3\n", "", "line 3, column 1: this row looks like units"},
		"with Spark's names": {"k,w\n,kg\n1,2\n", inferred + ")", below},
		"skipped":            {"k,w\n,kg\n1,2\n", inferred + ", headerRows 2)", "k int, w int: 1 2"},
		"kept":               {"k,w\n,kg\n1,2\n", detected + "headerRows 1)", "k bigint, w string: NULL kg; 1 2"},
		"a column of units":  {"item,unit\nnut,kg\noil,ml\n", "", ": nut kg; oil ml"},
		"missing values":     {"k,w\nn/a,-\n1,2\n", "", "k string, w string: n/a -; 1 2"},
		"sizes":              {"item,size\ncap,M\ntop,S\nboot,42\n", "", "size string: cap M; top S; boot 42"},
		"Spark's spellings":  {"k,n,t\na,+5,10:30:00\nb,6,11:00:00\n", inferred + ")", "n int, t timestamp: a 5"},
		"a lone word":        {"item,w\nname,stone\nnut,2\n", "", below},
		"with inferSchema":   {"v,w\nfurlong,stone\n1,2\n", inferred + ")", below},
		"names and units":    {"k,v,w\nkey,speed,mass\n,mach,stone\na,1,2\n", "", below},
		"above a long gap":   {"k,w\nname,stone\n" + strings.Repeat("a,\n", 300) + "b,2\n", "", below},
		"a later word":       {"item,w\nnut,2\nbolt,heavy\n", "", "w string: nut 2; bolt heavy"},
		"one mark twice":     {"k,v,w\na,1,2\nb,absent,absent\n", "", "v string, w string: a 1 2; b absent absent"},
		"a code":             {"k,code\n1,A7\n2,15\n", inferred + ")", "k int, code string: 1 A7; 2 15"},
	})
}

func TestCodesInAColumnOfTextAreNotTakenForUnits(t *testing.T) {
	manyNumbers := strings.Repeat("boot,42\n", 10_000)
	for _, using := range []string{"", inferred + ")"} {
		checkCSVCases(t, map[string]csvCase{
			"first":       {"item,size\ncap,m\n" + manyNumbers + "hat,xl\n", using, "size string: cap m; boot 42"},
			"later":       {"item,size\nboot,42\ncap,m\ntop,s\nhat,xl\n", using, ": boot 42; cap m; top s; hat xl"},
			"only in one": {"size,w\nm,kg\n1,2\nxl,3\n", using, "line 2, column 1: this row looks like units"},
			"twice":       {"k,w\na,2\n,kg\nb,3\n,kg\nc,4\n", using, "line 3, column 1: this row looks like units"},
			"a ratio":     {"city,sun\nName,W/m2\nRome,2\n", using, "line 2, column 1: this row looks like units"},
		})
	}
}

func TestRecordsAboveAWiderHeaderAreNotTakenForTitles(t *testing.T) {
	const wider = "k,v,w\n3,4,5\n6,7,8\n"
	const want = "looks like a header with records of its own"
	checkCSVCases(t, map[string]csvCase{
		"two columns": {"k,v\n1,2\n" + wider, "", want},
		"one column":  {"k\n1\n" + wider, "", want},
		"a subtitle":  {"K\nby month\n\n" + wider, "", ": 3 4 5; 6 7 8"},
		"metadata":    {"Report,Sales\nYear,2024\n\n" + wider, "", ": 3 4 5; 6 7 8"},
	})
}

func TestEveryCSVFilesHeaderIsChecked(t *testing.T) {
	const largest = "k,v\n1,100000000000\n"
	for _, tc := range []struct{ other, options, want string }{
		{"k,v,w\n2,3,4\n", "header true", `b.csv, line 1, column 1: the header has ["k" "v" "w"]`},
		{"v,k\n3,2\n", "header true", "to read its columns by position"},
		{"k,w\n2,3\n", "header true, inferSchema true", "to read its columns by position"},
		{"2,x\n3,y\n", "header true", `the header has ["2" "x"]`},
		{"k,w\n2,3\n", "header true", "1\t100000000000 2\t3"},
		{"k,v\n,kg\n2,3\n", "detect true", "b.csv, line 2, column 1: this row looks like units"},
		{"k, v\n2, y\n", "detect true", "1\t100000000000 2\ty"},
	} {
		if got := readTwoFiles(t, largest, tc.other, tc.options); !strings.Contains(got, tc.want) {
			t.Errorf("%q with %s:\n got %s\nwant %s", tc.other, tc.options, got, tc.want)
		}
	}
}

func TestOneFilesTitleHidesNoRowsOfAnother(t *testing.T) {
	got := readTwoFiles(t, "Sales\n\nk,v\n1,2\n", "k,v\n3,4\n", "detect true")
	if !strings.Contains(got, "b.csv: there is no header below line 2") {
		t.Errorf("got %s", got)
	}
}

// readTwoFiles returns the rows of a folder with a.csv and b.csv, or its error.
func readTwoFiles(t *testing.T, a, b, options string) string {
	folder := filepath.Dir(saveText(t, "a.csv", a))
	noError(t, os.WriteFile(filepath.Join(folder, "b.csv"), []byte(b), 0o600))
	c := connect(t, engine.Options{})
	create := "CREATE TEMP VIEW t USING csv OPTIONS (path '" + folder + "', " + options + ")"
	if _, err := c.try(t.Context(), create); err != nil {
		return err.Error()
	}
	r, err := c.try(t.Context(), "SELECT * FROM t ORDER BY k")
	if err != nil {
		return err.Error()
	}
	return strings.Join(r.rows, " ")
}
