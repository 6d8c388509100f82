package fileoption

import (
	"fmt"
	"strings"
	"testing"
)

func TestKeep(t *testing.T) {
	type options = map[string]string
	for _, c := range []struct {
		format string
		use    Use
		given  options
		want   string // what is kept, or part of the error
	}{
		{"csv", Reading, options{"delimiter": "|", "maxcolumns": "9", "quoteall": "true"}, "map[sep:|]"},
		{"csv", Function, options{"delimiter": "|", "sep": ";", "header": "true"}, "map[sep:;]"},
		{"csv", Writing, options{"extension": "CSV", "header": "true"}, "map[header:true]"},
		{"csv", Writing, options{"extension": "tsv"}, "the option extension with a value other than csv"},
		{"csv", Reading, options{"heder": "true"}, "the CSV option heder; did you mean `header`?"},
		{"parquet", Writing, options{"parquet.compression": "gzip", "header": "true"}, "map[compression:gzip]"},
		{"parquet", Reading, options{"modifiedafter": ""}, "the Parquet option modifiedafter"},
		{"parquet", Reading, options{"": "x"}, "the Parquet option "},
		{"iceberg", Reading, options{"tag": "v1", "split-size": "1"}, "map[tag:v1]"},
		{"delta", Reading, options{"readchangefeed": "true"}, "readchangefeed with a value other than false"},
	} {
		kept, err := Keep(c.format, c.use, c.given)
		got := fmt.Sprint(kept)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s %v: got %s, want %s", c.format, c.given, got, c.want)
		}
	}
}
