//go:build integration

package integration_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/dovetail/dovetail"
	"github.com/dovetail/dovetail/internal/storage/s3/s3test"
)

// A weed is a SeaweedFS server on loopback, with one bucket.
type weed struct {
	t       *testing.T
	address string
	client  *s3.Client
}

func (w weed) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w weed) listen() net.Listener {
	listener, err := new(net.ListenConfig).Listen(w.t.Context(), "tcp", "127.0.0.1:0")
	w.must(err)
	return listener
}

func startWeed(t *testing.T) weed {
	w, dir, env := weed{t: t}, t.TempDir(), os.Getenv("DOVETAIL_LAKE_ENV")
	if env == "" {
		t.Fatal("DOVETAIL_LAKE_ENV is not set; use integration/run")
	}
	identities := fmt.Sprintf(`{"identities": [{"name": "test", "actions": ["Admin", "Read", "Write", "List"],
		"credentials": [{"accessKey": %q, "secretKey": %q}]}]}`, s3test.AccessKey, s3test.SecretKey)
	w.must(os.WriteFile(filepath.Join(dir, "s3.json"), []byte(identities), 0o600))
	args := []string{"server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.volumeSizeLimitMB=256",
		"-volume.max=32", "-volume.minFreeSpace=0", "-filer.localSocket=filer.sock", "-s3", "-s3.config=s3.json", "-s3.localSocket=s3.sock", "-s3.port.iceberg=0"}
	var reserved []net.Listener // All are held until the last is chosen, so that they differ.
	for _, service := range []string{"master", "volume", "filer", "s3"} {
		http, grpc := w.listen(), w.listen()
		args = append(args, fmt.Sprintf("-%s.port=%d", service, portOf(http)), fmt.Sprintf("-%s.port.grpc=%d", service, portOf(grpc)))
		reserved, w.address = append(reserved, http, grpc), http.Addr().String()
	}
	for _, listener := range reserved {
		w.must(listener.Close())
	}
	s3test.Configure(t, "http://"+w.address)
	var log strings.Builder
	server := exec.CommandContext(t.Context(), filepath.Join(env, "bin", "weed"), args...)
	server.Dir, server.Stderr = dir, &log
	w.must(server.Start())
	t.Cleanup(func() {
		if _ = server.Wait(); t.Failed() { // The end of the test's context has killed it.
			t.Log(log.String()[max(0, log.Len()-4000):])
		}
	})
	w.client = s3.New(s3.Options{
		BaseEndpoint: new("http://" + w.address), UsePathStyle: true, Region: "us-east-1", RetryMaxAttempts: 1,
		Credentials: credentials.NewStaticCredentialsProvider(s3test.AccessKey, s3test.SecretKey, ""),
	})
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(200 * time.Millisecond) {
		if _, err := w.client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: new(s3test.Bucket)}); err == nil ||
			time.Now().After(deadline) {
			w.must(err)
			return w
		}
	}
}

func portOf(listener net.Listener) int { return listener.Addr().(*net.TCPAddr).Port }

// flakyProxy returns the address of a proxy to the server, and a count of the connections that it has
// dropped. Each may carry only so many bytes, which ends it amid a request, a header or a body.
func (w weed) flakyProxy() (address string, drops *atomic.Int64) {
	listener, drops := w.listen(), new(atomic.Int64)
	var running sync.WaitGroup
	w.t.Cleanup(func() {
		_ = listener.Close()
		running.Wait()
	})
	relay := func(to, from net.Conn, limit int64) {
		if _, err := io.CopyN(to, from, limit); err == nil {
			drops.Add(1)
		}
		_ = errors.Join(to.Close(), from.Close()) // The other direction may have closed them.
	}
	running.Go(func() {
		up, down := []int64{12 << 20, 100 << 10, 12 << 20}, []int64{100, 300 << 10, 2000, 3 << 20, 1 << 20}
		for i := 0; ; i++ {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := new(net.Dialer).DialContext(w.t.Context(), "tcp", w.address)
			if err != nil {
				_ = client.Close()
				continue
			}
			running.Go(func() { relay(server, client, up[i%len(up)]) })
			running.Go(func() { relay(client, server, down[i%len(down)]) })
		}
	})
	return listener.Addr().String(), drops
}

// session returns a session in 64 MB, with settings given as keys and values.
func (w weed) session(settings ...string) *dovetail.Session {
	session, err := dovetail.Open(dovetail.Options{
		Memory: 64 << 20, Threads: 2, Scratch: w.t.TempDir(), Warehouse: w.t.TempDir(),
	})
	w.must(err)
	w.t.Cleanup(func() { w.must(session.Close()) })
	for i := 0; i < len(settings); i += 2 {
		w.must(session.Set("spark.hadoop.fs.s3a."+settings[i], settings[i+1]))
	}
	return session
}

func (w weed) write(session *dovetail.Session, sql, dir string) error {
	result, err := session.SQL(w.t.Context(), sql)
	if err == nil {
		_, err = result.WriteParquet(w.t.Context(), dir, dovetail.WriteOptions{Overwrite: true})
	}
	return err
}

// digest counts and hashes the rows of a folder.
func (w weed) digest(session *dovetail.Session, dir string) (digest string) {
	w.t.Helper()
	result, err := session.SQL(w.t.Context(), "SELECT concat(count(*), ' ', bit_xor(xxhash64(*))) FROM parquet.`"+dir+"`")
	w.must(err)
	for batch, err := range result.Batches(w.t.Context()) {
		w.must(err)
		digest = strings.Clone(batch.Column(0).ValueStr(0))
	}
	return digest
}

// star writes a star of tables under a folder, joins them there, and returns the digest of the result.
func (w weed) star(session *dovetail.Session, dir string) string {
	for name, sql := range map[string]string{
		"transactions": "SELECT /*+ COALESCE(2) */ id, id % 1100 AS store_id, xxhash64(id) AS amount FROM range(1500000)",
		"stores":       "SELECT id AS store_id, id % 20 AS country_id, concat('store ', id) AS store FROM range(1000)",
		"countries":    "SELECT id AS country_id, concat('country ', id) AS country FROM range(18)",
	} {
		w.must(w.write(session, sql, dir+"/"+name))
		w.must(session.AddTable(w.t.Context(), name, dir+"/"+name))
	}
	w.must(w.write(session, "SELECT * FROM transactions LEFT JOIN stores USING (store_id) LEFT JOIN countries USING (country_id)", dir+"/joined"))
	return w.digest(session, dir+"/joined")
}

func TestS3(t *testing.T) {
	w := startWeed(t)
	const bucket = "s3://" + s3test.Bucket
	direct, want := w.session(), w.star(w.session(), t.TempDir())
	if got := w.star(direct, bucket+"/a star+%"); got != want || !strings.HasPrefix(want, "1500000 ") {
		t.Errorf("the store gave %s, and local files %s", got, want)
	}

	// This replaces the first run's folders, whose views then no longer work.
	proxy, drops := w.flakyProxy()
	flaky := w.session("endpoint", proxy, "connection.ssl.enabled", "false", "access.key", s3test.AccessKey, "secret.key", s3test.SecretKey)
	if got := w.star(flaky, "s3a://"+s3test.Bucket+"/a star+%"); got != want || drops.Load() < 10 {
		t.Errorf("with %d dropped connections it gave %s, not %s", drops.Load(), got, want)
	}
	for _, c := range []struct {
		session        *dovetail.Session
		sql, dir, want string
	}{
		{direct, "SELECT * FROM stores", "/out", "FILE_NOT_EXIST"},
		{flaky, "SELECT * FROM stores", "/a star+%/stores", "which the query reads"},
		{direct, "SELECT 1", "/a star+%", "not part of a result"},
		{direct, "SELECT xxhash64(id), 1 / (id - 2900000) FROM range(3000000)", "/a star+%/joined", "DIVIDE_BY_ZERO"},
		{w.session("access.key", s3test.AccessKey, "secret.key", "wrong"), "SELECT 1", "/out", "SignatureDoesNotMatch"},
	} {
		if err := w.write(c.session, c.sql, bucket+c.dir); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
	if got := w.digest(direct, bucket+"/a star+%/j*/part-*"); got != want {
		t.Errorf("after a failed overwrite it gave %s, not %s", got, want)
	}
	open, err := w.client.ListMultipartUploads(t.Context(), &s3.ListMultipartUploadsInput{Bucket: new(s3test.Bucket)})
	if w.must(err); len(open.Uploads) > 0 {
		t.Errorf("%d uploads are open, the first of %s", len(open.Uploads), *open.Uploads[0].Key)
	}
}
