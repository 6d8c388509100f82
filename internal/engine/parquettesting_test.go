package engine_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/testkit/slt"
)

// parquetTesting is where, from this package's testdata, the files of Apache's parquet-testing may be.
const parquetTesting = "../../../../shared/parquet-testing/"

func TestFilesOfOtherWriters(t *testing.T) {
	t.Chdir("testdata")
	files, err := filepath.Glob(parquetTesting + "*.parquet")
	noError(t, err)
	if len(files) == 0 {
		t.Skip("shared/parquet-testing is not beside the checkout")
	}
	text, err := os.ReadFile("parquet-testing.slt")
	noError(t, err)
	records, err := slt.Parse(string(text), ".")
	noError(t, err)
	run := fileRun{seen: facts{}}
	for _, batchRows := range []int{3, 0} {
		run.client = connect(t, engine.Options{Testing: engine.Testing{BatchRows: batchRows}})
		for _, record := range records {
			if problem := run.judge(t.Context(), record); problem != "" {
				t.Errorf("%s\n%s", problem, record.SQL)
			}
		}
	}
	tested := checkFilesThatSparkRefuses(run.client)
	for _, file := range files {
		if !strings.Contains(string(text), file) && !slices.Contains(tested, file) {
			t.Errorf("%s has no case", file)
		}
	}
}

// checkFilesThatSparkRefuses returns the files that it has checked.
func checkFilesThatSparkRefuses(c *client) (files []string) {
	table := func(name string) string {
		files = append(files, parquetTesting+name+".parquet")
		return parquetAt(files[len(files)-1])
	}
	for name, feature := range map[string]string{
		"byte_stream_split_extended.gzip": "FLOAT16", "float16_nonzeros_and_nans": "FLOAT16",
		"float16_zeros_and_nans":    "FLOAT16",
		"floating_orders_nan_count": "FLOAT16", "map_no_value": "(MAP) without a repeated key and value",
	} {
		_, err := c.try(c.t.Context(), "SELECT * FROM "+table(name))
		if sqlerr.Class(err) != "PARQUET_TYPE_ILLEGAL" || !strings.Contains(err.Error(), feature) {
			c.t.Errorf("%s: got %v, want an error that names %s", name, err, feature)
		}
	}
	// Each of these has a twin: a file, or the columns beside it.
	var plain, split []string
	for _, name := range strings.Fields("float double int32 int64 flba5 decimal") {
		plain, split = append(plain, name+"_plain"), append(split, name+"_byte_stream_split")
	}
	extended := " FROM " + table("byte_stream_split_extended.gzip")
	for sql, twin := range map[string]string{
		"SELECT * FROM " + table("non_hadoop_lz4_compressed"): "SELECT * FROM " + table("hadoop_lz4_compressed"),
		"SELECT " + strings.Join(split, ", ") + extended:      "SELECT " + strings.Join(plain, ", ") + extended,
	} {
		if got := c.run(sql).rows; len(got) == 0 || !slices.Equal(got, c.run(twin).rows) {
			c.t.Errorf("%s differs from %s", sql, twin)
		}
	}
	// An annotation of the future leaves the physical type. The answer is DuckDB's.
	const want = "3\tbinary\t1b125d03f4fcbfd8d6488f2b67ed56d1\t64fa77aa24021fc2b058ca6f8257ee08\t" +
		"9138b5078e2f050399e046fe19a9d2d9"
	sql := "SELECT count(*), max(typeof(b)), min(md5(a)), min(md5(b)), max(md5(b)) FROM " + table("unknown-logical-type") +
		" t(a, b)"
	if got := c.run(sql).rows[0]; got != want {
		c.t.Errorf("%s: got %s", sql, got)
	}
	return files
}
