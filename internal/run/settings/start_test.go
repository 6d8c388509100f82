package settings

import (
	"maps"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

func mustStart(t *testing.T, pairs ...string) Settings {
	t.Helper()
	var s Settings
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		if err := s.Start(key, value); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

func TestEverySettingIsTreatedAsItsClassSays(t *testing.T) {
	for _, spark := range SparkSettings() {
		if found, _ := FindSpark(spark.Key); found.Key != spark.Key || found.Class != spark.Class {
			t.Errorf("%s is found as %v", spark.Key, found)
		}
		if _, isActedOn := lookup(spark.Key); isActedOn != (spark.Class == Honoured) {
			t.Errorf("%s is %s, and its being in the table is %t", spark.Key, spark.Class, isActedOn)
		}
		var s Settings
		if spark.Default != Undefined && spark.Default != System {
			if err := s.Start(spark.Key, spark.Default); err != nil {
				t.Errorf("the default of %s: %v", spark.Key, err)
			}
		}
		if spark.Class == Honoured {
			continue
		}
		err := s.Start(spark.Key, "other")
		if isRefused := sqlerr.Class(err) == "UNSUPPORTED_FEATURE"; isRefused != (spark.Class == Refused) {
			t.Errorf("%s is %s, and another value gives %v", spark.Key, spark.Class, err)
		}
	}
	for _, name := range Names() {
		if _, ok := FindSpark(name); !ok && strings.HasPrefix(name, "spark.sql.") {
			t.Errorf("Spark has no setting %s", name)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		key, value string
		isRefused  bool
	}{
		{"spark.sql.extensions", "io.delta.sql.DeltaSparkSessionExtension, org.apache.iceberg.spark.Extensions", false},
		{"spark.sql.extensions", "io.delta.sql.DeltaSparkSessionExtension,com.example.RowFilters", true},
		{"spark.sql.extensions", "", false},
		{"spark.hadoop.fs.permissions.umask-mode", "0022", false},
		{"spark.hadoop.fs.permissions.umask-mode", "077", true},
		{"spark.hadoop.parquet.encryption.key.list", "k:hunter2", true},
		{"parquet.encryption.footer.key", "hunter2", true},
		{"spark.hadoop.parquet.block.size", "1", false},
		{"spark.driver.extraJavaOptions", "-Dspark.sql.caseSensitive=true -Dpw=hunter2", true},
	} {
		var s Settings
		err := s.Start(c.key, c.value)
		if (err != nil) != c.isRefused || err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s=%s: %v", c.key, c.value, err)
		}
	}
}

func TestResetGoesBackToTheStart(t *testing.T) {
	const key = "spark.sql.sources.partitionOverwriteMode"
	for name, c := range map[string]struct {
		undo func(*Settings) error
		want string
	}{
		"RESET key": {func(s *Settings) error { return s.Reset(key) }, "dynamic"},
		"RESET":     {func(s *Settings) error { return s.Reset("") }, "dynamic"},
		"unset":     {func(s *Settings) error { return s.Unset(key) }, "static"},
	} {
		s := mustStart(t, key+"=dynamic")
		if err := s.Set(key, "static"); err != nil {
			t.Fatal(err)
		}
		if err := c.undo(&s); err != nil || s.Resolve().OverwriteMode != c.want {
			t.Errorf("after %s the mode is %s, with the error %v", name, s.Resolve().OverwriteMode, err)
		}
	}
}

func TestStaticSettingsStay(t *testing.T) {
	s := mustStart(t, WarehouseKey+"=a")
	for _, err := range []error{s.Set(WarehouseKey, "b"), s.Unset(WarehouseKey), s.Reset(WarehouseKey)} {
		if sqlerr.Class(err) != "CANNOT_MODIFY_STATIC_CONFIG" {
			t.Errorf("got %v", err)
		}
	}
	if err := s.Set(WarehouseKey, "a"); err != nil || s.AskedWarehouse() != "a" {
		t.Errorf("the warehouse is %q, with the error %v", s.AskedWarehouse(), err)
	}
}

func TestJavaOptions(t *testing.T) {
	const options = extraJavaOptionsKey + `=-Xss4m "-Duser.timezone=Asia/Tokyo" -Dspark.sql.ansi.enabled='false'`
	if v := mustStart(t, options).Resolve(); v.Zone.String() != "Asia/Tokyo" || v.ANSI {
		t.Errorf("the zone is %s, and ANSI %t", v.Zone, v.ANSI)
	}
	s := mustStart(t, ZoneKey+"=Europe/Oslo", options)
	if zone := s.Resolve().Zone.String(); zone != "Europe/Oslo" {
		t.Errorf("the session's zone lost to the JVM's, and is %s", zone)
	}
	if err := s.Unset(ZoneKey); err != nil || s.Resolve().Zone.String() != "Asia/Tokyo" {
		t.Errorf("the local zone is %s, with the error %v", s.Resolve().Zone, err)
	}
}

func TestUsersOwnRedaction(t *testing.T) {
	s := mustStart(t, "my.pin=1234", "my.name=x", redactionKey+"=(?i)PIN$")
	if s.Show("my.pin").Value == "1234" || s.Show("my.name").Value != "x" {
		t.Errorf("the listing is %v", s.List())
	}
}

func TestParseProperties(t *testing.T) {
	got, err := ParseProperties(strings.Join([]string{
		`# a comment is not continued \`,
		`a 1`,
		"  ! another\r",
		"b=2\rc : 3  ",
		"d\t = = x # y",
		`e one, \`,
		`    two\\`,
		`f\ g\:h=\u00e9\uD83D\uDE00\tz\q`,
		`bare`,
		`a again`,
		`last \`,
	}, "\n"))
	want := map[string]string{
		"a": "again", "b": "2", "c": "3", "d": "= x # y", "e": `one, two\`, "f g:h": "é😀\tzq", "bare": "", "last": "",
	}
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	for _, text := range []string{`key=hunter2\u12`, `key=hunter2\uXYZW`} {
		if _, err := ParseProperties(text); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", text, err)
		}
	}
}
