package textfile_test

import (
	"bytes"
	"context"
	"strings"
	"testing"
	"time"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/format/csv"
	"github.com/dovetail/dovetail/internal/format/json"
	"github.com/dovetail/dovetail/internal/format/textfile"
	"github.com/dovetail/dovetail/internal/testkit/fuzztest"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
	"github.com/dovetail/dovetail/internal/value/vector/vectortest"
)

// A textFormat is CSV or JSON.
type textFormat struct {
	dialect textfile.Dialect
	fields  []types.Field // to declare
}

func scalarFields() (fields []types.Field) {
	for i, kind := range []types.Kind{types.String, types.Long, types.Double, types.Boolean, types.Date, types.Timestamp} {
		fields = append(fields, types.Field{Name: string(rune('a' + i)), Type: types.Of(kind), Nullable: true})
	}
	return append(fields, types.Field{Name: "g", Type: types.DecimalOf(25, 2), Nullable: true})
}

func FuzzCSV(f *testing.F) {
	format := textFormat{csv.Format{}, scalarFields()}
	format.addWritten(f, "header=true&inferschema=true", "multiline=true&escape=\"", "sep=||&mode=permissive", "encoding=utf-16&mode=dropmalformed",
		"dateformat=d MMM yy&timestampformat=yyyy/MM/dd HH:mm XXX&nullvalue=NA", "comment=#&linesep=;&quote='")
	for _, text := range []string{
		"\xef\xbb\xbfReport\r\n\r\nid;price;day\r\n1;1.234,50;31.12.2020\r\n2;-7,25;01.02.2021\r\nTotal;1.227,25;\r\n",
		"sep=\t\nid\tat\tnote\n007\t12/31/2020 1:02 PM\t\"a \"\"b\"\"\nc\"\n8\t1/2/2021 13:00\t caf\xe9 \n",
		"\xff\xfea\x00,\x00b\x00\n\x001\x00,\x002\x00\n\x00",
		"x,,y\np,q,r\n\"1,000\",1e3,true\n99999999999999999999,NaN,FALSE",
	} {
		f.Add([]byte(text), "detect=true", false)
		f.Add([]byte(text), "detect=true&headerrows=2&skiprows=1&mode=permissive", false)
	}
	format.fuzz(f)
}

func FuzzJSON(f *testing.F) {
	format := textFormat{json.Format{}, scalarFields()}
	format.addWritten(f, "infertimestamp=true&prefersdecimal=true", "mode=permissive", "mode=dropmalformed&primitivesasstring=true")
	format.fields = append(format.fields,
		types.Field{Name: "h", Type: types.ArrayOf(types.StructOf(format.fields[:2]...), true), Nullable: true},
		types.Field{Name: "_corrupt_record", Type: types.Of(types.String), Nullable: true})
	const record = `{"a":"\ud83d\ude00\n",'b':-1,"c":NaN,"h":[{"a":null,"b":2},{}],"i":{"j":[[1.5e3],[]]}}`
	for _, declared := range []bool{false, true} {
		f.Add([]byte(record+"\n"+record), "mode=permissive&dropfieldifallnull=true", declared)
		f.Add([]byte("[\n"+record+",\n"+record+"]"), "multiline=true", declared)
		f.Add([]byte("["+record+"]\n"), "detect=true", declared)
	}
	format.fuzz(f)
}

func parseOptions(text string) map[string]string {
	options := map[string]string{}
	for pair := range strings.SplitSeq(text, "&") {
		key, value, _ := strings.Cut(pair, "=")
		options[key] = value
	}
	return options
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// addWritten adds a file from the format's writer for each set of options.
func (format textFormat) addWritten(f *testing.F, optionSets ...string) {
	batch, budget := &vector.Batch{Len: 3}, memory.NewBudget(16<<20)
	defer budget.Trim()
	for _, field := range format.fields {
		value := types.Value{Str: "a,\"b\" é", Int: 1, Float: -1.5e-9}
		batch.Columns = append(batch.Columns, vector.FromValues(field.Type, value, types.Value{Null: true}, types.Value{}))
	}
	for _, options := range optionSets {
		o, err := textfile.WriteOptions(format.dialect, parseOptions(options), time.UTC)
		check(f, err)
		encoder, err := format.dialect.NewEncoder(o, format.fields)
		check(f, err)
		var out bytes.Buffer
		w, err := textfile.NewWriter(&out, o, encoder, budget.NewAccount("the seed"))
		check(f, err)
		check(f, w.Write(batch))
		check(f, w.Close())
		f.Add(out.Bytes(), options, false)
		f.Add(out.Bytes(), options, true)
	}
}

// fuzz checks that a file gives the same rows in batches of any size, or an error with a condition.
func (format textFormat) fuzz(f *testing.F) {
	budget := memory.NewBudget(16 << 20)
	f.Cleanup(budget.Trim)
	f.Fuzz(func(t *testing.T, data []byte, options string, declare bool) {
		fuzztest.LimitHeap(t, 64<<20+uint64(len(data))<<12)
		err := format.compareBatchSizes(t, &textfile.Site{
			Store: fuzztest.OneFile(data), Budget: budget, Files: []textfile.File{{Path: "file", Size: int64(len(data))}},
		}, options, declare)
		if err != nil && sqlerr.Class(err) == "" {
			t.Errorf("%v has no condition", err)
		}
		if budget.Used() != 0 {
			t.Errorf("%d bytes are still charged", budget.Used())
		}
	})
}

func (format textFormat) compareBatchSizes(t *testing.T, site *textfile.Site, options string, declare bool) error {
	o, err := textfile.ReadOptions(format.dialect, parseOptions(options), time.UTC)
	if err != nil {
		return err
	}
	if !declare {
		format.fields = nil
	}
	opened, err := format.dialect.Open(t.Context(), site, o, format.fields)
	if err != nil {
		return err
	}
	var rows [2][]vectortest.Row
	for i, batchRows := range []int{2, 64} {
		if rows[i], err = format.scan(t.Context(), site, opened, batchRows); err != nil {
			return err
		}
	}
	vectortest.RequireRows(t, rows[0], rows[1])
	return nil
}

func (format textFormat) scan(
	ctx context.Context, site *textfile.Site, opened *textfile.Spec, batchRows int,
) (rows []vectortest.Row, err error) {
	var fields []int
	var sources []textfile.Source
	for i := range min(len(opened.Fields), 20) {
		fields, sources = append(fields, i), append(sources, textfile.Source{Field: i})
	}
	decoder, err := format.dialect.NewDecoder(opened, fields)
	if err != nil {
		return nil, err
	}
	scanner := textfile.NewScanner(site.Store, opened, decoder, site.Budget.NewAccount("the scan"), batchRows)
	defer scanner.Close()
	for _, r := range opened.Ranges(site.Files[0]) {
		if err := scanner.Scan(ctx, site.Files[0], r, sources, func(b *vector.Batch) (err error) {
			rows, err = vectortest.AppendRows(rows, b)
			return err
		}); err != nil {
			return nil, err
		}
	}
	return rows, nil
}
