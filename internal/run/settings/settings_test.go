package settings

import (
	"reflect"
	"strings"
	"testing"
)

func mustSet(t *testing.T, pairs ...string) Settings {
	t.Helper()
	var s Settings
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		if err := s.Set(key, value); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

func TestSet(t *testing.T) {
	for _, c := range []struct{ key, value, want string }{
		{"spark.executor.memory", "4g", ""},
		{"my.own", "x", ""},
		{"spark.sql.groupByOrdinal", " TRUE", ""},
		{"spark.sql.legacy.useV1Command", "true", ""},
		{"spark.sql.legacy.sizeOfNull", "false", ""},
		{"spark.sql.legacy.timeParserPolicy", "corrected", ""},
		{"spark.sql.legacy.bangEqualsNot", "false", ""},
		{"spark.sql.legacy.bangEqualsNot", "true", "[UNSUPPORTED_FEATURE]"},
		{"spark.sql.legacy.timeParserPolicy", "LEGACY", "only CORRECTED"},
		{"spark.sql.groupByOrdinal", "false", "spark.sql.groupByOrdinal=false"},
		{"spark.sql.binaryOutputStyle", "HEX", "[UNSUPPORTED_FEATURE]"},
		{"dovetail.planer", "spark", "did you mean `dovetail.planner`"},
		{"Dovetail.Planner", "spark", "did you mean `dovetail.planner`"},
		{"dovetail.planner", "fast", "[INVALID_CONF_VALUE.OUT_OF_RANGE_OF_OPTIONS]"},
		{"spark.sql.shuffle.partitions", "x", "[INVALID_CONF_VALUE.TYPE_MISMATCH]"},
		{"spark.sql.shuffle.partitions", "0", "[INVALID_CONF_VALUE.REQUIREMENT]"},
		{"spark.sql.autoBroadcastJoinThreshold", "1.5m", "[INVALID_CONF_VALUE.TYPE_MISMATCH]"},
		{"spark.sql.session.timeZone", "Mars/Olympus", "[INVALID_CONF_VALUE.TIME_ZONE]"},
		{"spark.sql.parquet.mergeSchema", "1", "true or false"},
		{"spark.sql.parquet.compression.codec", "lzo", "[UNSUPPORTED_FEATURE]"},
		{"", "x", "needs a name"},
	} {
		var s Settings
		err := s.Set(c.key, c.value)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s=%s: got %v, want %q", c.key, c.value, err, c.want)
		}
		if kept := len(s.List()) == 1; kept != (err == nil) {
			t.Errorf("%s=%s: kept is %t after error %v", c.key, c.value, kept, err)
		}
	}
}

func TestResolve(t *testing.T) {
	for _, c := range []struct {
		set        []string
		threshold  int64
		partitions int
	}{
		{nil, 7, 7},
		{[]string{"dovetail.planner=SPARK"}, 10 << 20, 200},
		{[]string{"spark.sql.shuffle.partitions=3", "dovetail.planner=spark"}, 10 << 20, 3},
		{[]string{"spark.sql.autoBroadcastJoinThreshold=-5MB"}, -1, 7},
		{[]string{"spark.sql.autoBroadcastJoinThreshold=0"}, 0, 7},
	} {
		v := mustSet(t, c.set...).Resolve()
		if v.BroadcastThreshold.Or(7) != c.threshold || v.ShufflePartitions.Or(7) != c.partitions || v.Zone == nil {
			t.Errorf("%v: got %+v", c.set, v)
		}
	}
	v := mustSet(t, "spark.sql.session.timeZone=Asia/Tokyo", "spark.sql.parquet.compression.codec=NONE").Resolve()
	if v.Zone.String() != "Asia/Tokyo" || v.ParquetCodec != "uncompressed" {
		t.Errorf("got %+v", v)
	}
}

func TestDefaultsParse(t *testing.T) {
	for _, row := range table {
		for _, text := range []string{row.defaultFor(PlannerAuto), row.defaultFor(PlannerSpark)} {
			if _, err := row.parse(text); err != nil && text != derived && text != Undefined {
				t.Errorf("%s: default %q: %v", row.name, text, err)
			}
		}
	}
}

func TestCopiesAreIndependent(t *testing.T) {
	original := mustSet(t, "a=1", "b=2")
	changed := original
	if err := changed.Reset("a"); err != nil {
		t.Fatal(err)
	}
	if err := changed.Set("b", "3"); err != nil {
		t.Fatal(err)
	}
	if got := original.List(); !reflect.DeepEqual(got, []Entry{{"a", "1"}, {"b", "2"}}) {
		t.Errorf("the original is %v", got)
	}
	if got := changed.List(); !reflect.DeepEqual(got, []Entry{{"b", "3"}}) {
		t.Errorf("the copy is %v", got)
	}
}

func TestShow(t *testing.T) {
	const hidden = "*********(redacted)"
	s := mustSet(t, "fs.s3a.access.key=a", "db.Password=b", "options=user=me;password=c", "dovetail.planner=spark")
	for key, want := range map[string]string{
		"fs.s3a.access.key": hidden, "db.Password": hidden, "options": hidden, "missing": "<undefined>",
		"spark.sql.ansi.enabled": "true", "spark.sql.shuffle.partitions": "200",
	} {
		if got := s.Show(key).Value; got != want {
			t.Errorf("%s shows as %q, want %q", key, got, want)
		}
	}
	if got, _ := s.Get("db.Password"); got != "b" {
		t.Errorf("Get gives %q", got)
	}
}
