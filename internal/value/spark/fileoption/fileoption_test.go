package fileoption_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/format/parquetfile"
	"github.com/dovetail/dovetail/internal/table/delta"
	"github.com/dovetail/dovetail/internal/table/iceberg"
	"github.com/dovetail/dovetail/internal/value/spark/csvtext"
	"github.com/dovetail/dovetail/internal/value/spark/fileoption"
)

func TestKeep(t *testing.T) {
	type options = map[string]string
	tables := map[string]fileoption.Table{
		"csv":     csvtext.Options(),
		"parquet": parquetfile.Format{}.Options(),
		"iceberg": iceberg.Options(),
		"delta":   delta.Options(),
	}
	for _, c := range []struct {
		format string
		use    fileoption.Use
		given  options
		want   string // what is kept, or part of the error
	}{
		{"csv", fileoption.Reading, options{"delimiter": "|", "maxcolumns": "9", "quoteall": "true"}, "map[sep:|]"},
		{"csv", fileoption.Function, options{"delimiter": "|", "sep": ";", "header": "true"}, "map[sep:;]"},
		{"csv", fileoption.Writing, options{"extension": "CSV", "header": "true"}, "map[header:true]"},
		{"csv", fileoption.Writing, options{"extension": "tsv"}, "the option extension with a value other than csv"},
		{"csv", fileoption.Reading, options{"heder": "true"}, "the CSV option heder; did you mean `header`?"},
		{"parquet", fileoption.Writing, options{"parquet.compression": "gzip", "header": "true"}, "map[compression:gzip]"},
		{"parquet", fileoption.Reading, options{"modifiedafter": ""}, "the Parquet option modifiedafter"},
		{"parquet", fileoption.Reading, options{"": "x"}, "the Parquet option "},
		{"iceberg", fileoption.Reading, options{"tag": "v1", "split-size": "1"}, "map[tag:v1]"},
		{"delta", fileoption.Reading, options{"readchangefeed": "true"}, "readchangefeed with a value other than false"},
	} {
		kept, err := tables[c.format].Keep(c.use, c.given)
		got := fmt.Sprint(kept)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s %v: got %s, want %s", c.format, c.given, got, c.want)
		}
	}
}
