package engine_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/run/schedule"
	"github.com/dovetail/dovetail/internal/storage/s3/s3test"
)

const bucketURL = "s3://" + s3test.Bucket + "/"

func (c *client) upload(sql, key string) {
	c.t.Helper()
	_, err := c.tryWrite(c.t.Context(), sql, bucketURL+key)
	noError(c.t, err)
}

func (c *client) failsWith(sql, want string) string {
	c.t.Helper()
	_, err := c.try(c.t.Context(), sql)
	if !strings.Contains(fmt.Sprint(err), want) {
		c.t.Errorf("got %v, want %s\n%s", err, want, sql)
	}
	return fmt.Sprint(err)
}

// oneFile returns a Parquet file of the row id = 7.
func oneFile(c *client, server *s3test.Server) []byte {
	c.upload("SELECT 7 AS id", "one")
	return server.Get(server.Keys()[1])
}

func TestPathsInAnObjectStore(t *testing.T) {
	server, c := s3test.Start(t), connect(t, engine.Options{})
	file := oneFile(c, server)
	const folders = 2 * s3test.PageKeys
	for i := range folders {
		server.Put(fmt.Sprintf("t/a=%d/b=x y%%2F/part.parquet", i), file)
	}
	for _, key := range []string{"t/", "t/a=1/", "t/_SUCCESS", "t/_temporary/x", "t2/x", "delta/_delta_log/0.json",
		"busy/_COMMITTING"} {
		server.Put(key, nil)
	}
	server.Put("delta/k=1/part.parquet", file)
	server.Put("busy/k=1/part.parquet", file)
	for path, want := range map[string]int{
		"t": folders, "t/": folders, "t/a=1": 1, "t/a=1?/*": 10, "t/*/*/*.parquet": folders, "t/{a=1,a=2*}/*": 12,
		"t/a=3/b=x y%2F/part.parquet": 1,
	} {
		before := len(server.Requests("List"))
		sameRows(t, c.run("SELECT sum(id) FROM "+parquetAt(bucketURL+path)).rows, []string{fmt.Sprint(7 * want)})
		if lists := len(server.Requests("List")) - before; lists > 20 {
			t.Errorf("%s took %d listings", path, lists)
		}
	}
	sameRows(t, c.run("SELECT *, input_file_name() FROM "+parquetAt("s3a://bucket/t")+" WHERE a = 5").rows,
		[]string{"7\t5\tx y/\ts3a://bucket/t/a=5/b=x%20y%252F/part.parquet"})
	for path, want := range map[string]string{
		"t/a": "PATH_NOT_FOUND", "none/*": "PATH_NOT_FOUND", "delta": "Delta Lake", "delta/k=1": "Delta Lake",
		"delta/*/*": "Delta Lake",
		"busy":      "CONCURRENT_WRITE", "busy/k=1": "CONCURRENT_WRITE", "busy/*": "CONCURRENT_WRITE",
	} {
		c.failsWith("SELECT * FROM "+parquetAt(bucketURL+path), want)
	}
	c.failsWith("SELECT * FROM "+parquetAt("s3://other/t"), "NoSuchBucket")
}

func TestPlanningSparesTheFootersOfOtherFolders(t *testing.T) {
	server, c := s3test.Start(t), connect(t, engine.Options{})
	const files = 300
	file := oneFile(c, server)
	for i := range files {
		server.Put(fmt.Sprintf("t/a=%d/part.parquet", i), file)
	}
	noError(t, c.session.AddTable(t.Context(), "t", bucketURL+"t"))
	sameRows(t, c.run("SELECT x.id FROM t x JOIN t y USING (id) WHERE x.a = 5 AND y.a = 6").rows, []string{"7"})
	if gets := len(server.Requests("Get")); gets > files/4 {
		t.Errorf("reading two files took %d requests", gets)
	}
	if rows := c.run("SELECT id FROM t").profile.Initial.Estimate.Rows; rows != files {
		t.Errorf("estimated %v rows", rows)
	}
}

func TestAnExternalTableInAnObjectStore(t *testing.T) {
	server, c := s3test.Start(t), connect(t, engine.Options{Warehouse: t.TempDir()})
	for _, step := range []struct{ sql, want string }{
		{
			"CREATE TABLE t (id INT, p STRING) PARTITIONED BY (p) CLUSTERED BY (id) INTO 2 BUCKETS LOCATION '" + bucketURL +
				"t'", "",
		},
		{"INSERT INTO t VALUES (1, 'a'), (2, 'b/c')", "1a 2b/c"},
		{"INSERT INTO t SELECT id + 2, p FROM t", "1a 2b/c 3a 4b/c"},
		{"INSERT OVERWRITE t PARTITION (p = 'b/c') VALUES (5)", "1a 3a 5b/c"},
		{"SET spark.sql.sources.partitionOverwriteMode=dynamic", "1a 3a 5b/c"},
		{"INSERT OVERWRITE t VALUES (6, 'a'), (7, 'd')", "5b/c 6a 7d"},
		{"RESET", "5b/c 6a 7d"},
		{"INSERT OVERWRITE t SELECT id, 'e' FROM t WHERE id > 5", "6e 7e"},
		{"CREATE TABLE u LOCATION '" + bucketURL + "u' AS SELECT * FROM t", "6e 7e"},
		{"INSERT OVERWRITE t SELECT * FROM u WHERE id = 0", ""},
	} {
		c.run(step.sql)
		if got := strings.Join(sorted(c.run("SELECT concat(id, p) FROM t").rows), " "); got != step.want {
			t.Errorf("after %s: got %s", step.sql, got)
		}
	}
	c.failsWith("CREATE TABLE v LOCATION '"+bucketURL+"u' AS SELECT 1", "LOCATION_ALREADY_EXISTS")
	c.run("DROP TABLE u")
	sameRows(t, c.run("SELECT sum(id) FROM "+parquetAt(bucketURL+"u")).rows, []string{"13"})
	if _, err := engine.New(engine.Options{Warehouse: bucketURL + "w"}); err == nil || server.OpenUploads() > 0 {
		t.Errorf("got %v for a warehouse in the store, and %d open uploads", err, server.OpenUploads())
	}
}

func TestADeltaTableInAnObjectStore(t *testing.T) {
	server, c := s3test.Start(t), connect(t, engine.Options{})
	file := oneFile(c, server)
	server.Put("t/live one.parquet", file)
	server.Put("t/unlisted.parquet", file)
	const schema = `{"type":"struct","fields":[{"name":"id","type":"integer","nullable":true,"metadata":{}}]}`
	server.Put("t/_delta_log/00000000000000000000.json",
		fmt.Appendf(nil, `{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}
{"metaData":{"id":"t","format":{"provider":"parquet"},"schemaString":%q,"partitionColumns":[],"configuration":{}}}
{"add":{"path":"live%%20one.parquet","partitionValues":{},"size":%d,"modificationTime":0,"dataChange":true}}
`, schema, len(file)))
	sameRows(t, c.run("SELECT * FROM delta.`"+bucketURL+"t`").rows, []string{"7"})
}

func TestTextFilesInAnObjectStore(t *testing.T) {
	server, c := s3test.Start(t), connect(t, engine.Options{})
	const rows = 200_000
	for _, format := range []string{"csv", "json"} {
		c.run(fmt.Sprintf("INSERT OVERWRITE DIRECTORY '%s' USING %s SELECT /*+ COALESCE(1) */ id, xxhash64(id) h "+
			"FROM range(%d)", bucketURL+"out", format, rows))
		c.run(fmt.Sprintf("CREATE OR REPLACE TEMP VIEW t (id BIGINT, h BIGINT) USING %s OPTIONS (path '%s')", format,
			bucketURL+"out"))
		before := len(server.Requests("Get"))
		sameRows(t, c.run("SELECT count(*) FROM t WHERE h = xxhash64(id)").rows, []string{fmt.Sprint(rows)})
		if gets := len(server.Requests("Get")) - before; gets > 12 {
			t.Errorf("%s took %d requests", format, gets)
		}
	}
}

func TestAViewNoticesAReplacedObject(t *testing.T) {
	server, c := s3test.Start(t), connect(t, engine.Options{})
	file := slices.Clone(oneFile(c, server))
	noError(t, c.session.AddTable(t.Context(), "t", bucketURL+"one"))
	file[0] = 'p' // It has the same size and rows.
	server.Put(server.Keys()[1], file)
	c.failsWith("SELECT * FROM t", "it was replaced")
}

func TestAJoinInTheLeastBudgetSurvivesAFlakyStore(t *testing.T) {
	server, c := s3test.Start(t), connect(t, engine.Options{Memory: schedule.MinMemory})
	const facts = "SELECT /*+ COALESCE(1) */ id, id % 100 AS k, xxhash64(id) AS a, array(id) " +
		"AS list, CAST(xxhash64(id, 1) AS STRING) AS s FROM range(200000)"
	join := func(left, right string) string { return "SELECT * FROM " + left + " LEFT JOIN " + right + " USING (k)" }
	digest := func(from string) []string {
		return c.run("SELECT count(*), sum(hash(id, k, a, list, s, name)) FROM " + from).rows
	}
	counts := map[string]int{}
	server.Fail(func(r s3test.Request) s3test.Fault {
		counts[r.Op]++
		return []s3test.Fault{s3test.None, s3test.CutAnswer, s3test.None, s3test.LoseAnswer, s3test.None}[counts[r.Op]%5]
	})
	const names = "SELECT id AS k, concat('n', id) AS name FROM range(90)"
	c.upload(facts, "facts")
	c.upload(names, "names")
	c.upload(join(parquetAt(bucketURL+"facts"), parquetAt(bucketURL+"names")), "out")
	sameRows(t, digest(parquetAt(bucketURL+"out")), digest("("+join("("+facts+")", "("+names+")")+")"))
	if open := server.OpenUploads(); open > 0 {
		t.Errorf("%d uploads are open", open)
	}
}

func TestAFailedWriteLeavesNoUpload(t *testing.T) {
	server, c := s3test.Start(t), connect(t, engine.Options{})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, fault := range []s3test.Fault{s3test.Deny, s3test.None} {
		parts := 0
		server.Fail(func(r s3test.Request) s3test.Fault {
			if r.Op != "Part" {
				return s3test.None
			}
			parts++
			if parts < 3 {
				return s3test.None
			}
			if fault == s3test.None {
				cancel()
			}
			return fault
		})
		_, err := c.tryWrite(ctx, "SELECT /*+ REPARTITION(8) */ * FROM range(1000)", bucketURL+"out")
		if err == nil || len(server.Keys())+server.OpenUploads() > 0 {
			t.Errorf("got %v, %v and %d open uploads", err, server.Keys(), server.OpenUploads())
		}
	}
}

func TestEachStatementTakesTheSessionsStore(t *testing.T) {
	other, standard, c := s3test.Start(t), s3test.Start(t), connect(t, engine.Options{})
	c.upload("SELECT 1", "t")
	c.run("SET spark.hadoop.fs.s3a.bucket.bucket.endpoint=" + other.URL)
	c.upload("SELECT 2", "t")
	query := "SELECT * FROM " + parquetAt(bucketURL+"t")
	sameRows(t, c.run(query).rows, []string{"2"})
	c.run("RESET")
	sameRows(t, c.run(query).rows, []string{"1"})

	before := len(standard.Requests("List"))
	c.run("SET spark.hadoop.fs.s3a.encryption.algorithm=SSE-KMS")
	c.failsWith(query, "fs.s3a.encryption.algorithm")
	if len(standard.Requests("List")) != before {
		t.Error("a request was made without the setting")
	}
	sameRows(t, c.run("SELECT * FROM "+c.write("SELECT 3")).rows, []string{"3"})
}

func TestNoSecretIsShown(t *testing.T) {
	server := s3test.Start(t)
	c := connect(t, engine.Options{}, "fs.s3a.access.key=hidden-1", "fs.s3a.secret.key=hidden-2",
		"fs.s3a.session.token=hidden-3",
		"fs.s3a.bucket.other.endpoint="+strings.Replace(server.URL, "//", "//me:hidden-4@", 1))
	oneFile(c, server)
	shown := slices.Concat(c.run("SET").rows, c.run("EXPLAIN ANALYZE SELECT * FROM "+parquetAt(bucketURL+"one")).rows)
	server.Fail(func(s3test.Request) s3test.Fault { return s3test.Deny })
	for path, want := range map[string]string{
		bucketURL + "one": "AccessDenied", "s3://other/t": "endpoint must be",
		"s3a://me:hid/hidden@bucket/t": "cannot hold credentials",
		"s3://hidden@bucket/t":         "cannot hold credentials", "file://me:hidden@host/t": "another host",
	} {
		shown = append(shown, c.failsWith("/* SET fs.s3a.secret.key=hidden; */ SELECT * FROM "+parquetAt(path), want))
	}
	if text := strings.Join(shown, "\n"); strings.Contains(text, "hidden") {
		t.Error(text)
	}
}
