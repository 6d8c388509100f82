package lake_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/format/parquet/parquettest"
	"github.com/dovetail/dovetail/internal/storage/s3/s3test"
)

// A breakage is a way for a request to get no true answer.
type breakage string

const (
	beforeHeaders breakage = "closed before the headers"
	inBody        breakage = "closed in the body"
	inUnsizedBody breakage = "closed in a body that has no length"
)

// A flakyStore stands before an S3, and breaks one request and all that would make up for it.
type flakyStore struct {
	*s3test.Server

	mu     sync.Mutex
	seen   map[string]int // how often each request was made
	target string
	turn   int // of the target's requests, the first to break
	how    breakage
	broken string // what has been out of reach since
}

func startFlakyStore(t *testing.T) *flakyStore {
	s := &flakyStore{Server: s3test.Start(t), seen: map[string]int{}}
	front := httptest.NewServer(s)
	t.Cleanup(front.Close)
	s3test.Configure(t, front.URL)
	t.Setenv("AWS_MAX_ATTEMPTS", "1")
	return s
}

// aim makes the store break a request from a turn on. It returns the requests since it was last called.
func (s *flakyStore) aim(target string, turn int, how breakage) (seen map[string]int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	seen = s.seen
	s.seen = map[string]int{}
	s.target, s.turn, s.how = target, turn, how
	s.broken = ""
	return seen
}

func (s *flakyStore) fateOf(r *http.Request) breakage {
	s.mu.Lock()
	defer s.mu.Unlock()
	subject := r.Method + " " + r.URL.String()
	request := subject + " " + r.Header.Get("Range")
	s.seen[request]++
	switch {
	case subject == s.broken:
		return beforeHeaders
	case request == s.target && s.seen[request] == s.turn:
		s.broken = subject
		return s.how
	}
	return ""
}

func (s *flakyStore) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	how := s.fateOf(r)
	if how == "" {
		s.Server.ServeHTTP(w, r)
		return
	}
	answer := httptest.NewRecorder()
	s.Server.ServeHTTP(answer, r)
	connection, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		panic(err)
	}
	defer func() { _ = connection.Close() }()
	if how == beforeHeaders || answer.Body.Len() == 0 {
		return
	}
	if how == inUnsizedBody {
		answer.Header().Del("Content-Length")
	}
	// Where it can, the cut leaves whole lines, which are the most likely to pass for a whole file.
	body := answer.Body.Bytes()[:answer.Body.Len()/2]
	if end := bytes.LastIndexByte(body, '\n'); end > 0 {
		body = body[:end+1]
	}
	cut := bytes.NewBufferString(fmt.Sprintf("HTTP/1.1 %d Cut\r\nConnection: close\r\n", answer.Code))
	_ = answer.Header().Write(cut)
	_, _ = connection.Write(slices.Concat(cut.Bytes(), []byte("\r\n"), body))
}

// upload copies a folder to a prefix of the bucket, and returns its URL.
func upload(t *testing.T, server *s3test.Server, dir, prefix string) string {
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		contents, err := os.ReadFile(path)
		server.Put(prefix+strings.TrimPrefix(path, dir), contents)
		return err
	}))
	return "s3a://" + s3test.Bucket + "/" + prefix
}

func outageDelta(t *testing.T) string {
	d, vector := newDelta(t), framedVector(t, 0)
	write(t, filepath.Join(d.dir, "v"), append([]byte{1}, vector...))
	first := d.add("a", object{}, longs("id", 0, 1))
	d.start(first)
	d.checkpoint(0, first)
	write(t, filepath.Join(d.dir, "_delta_log", "_last_checkpoint"), []byte(`{"version": 0, "numOfAddFiles": 1}`))
	stored := object{"storageType": "p", "pathOrInlineDv": "v", "sizeInBytes": len(vector) - 8, "cardinality": 1}
	// It takes more than one request, and its last lines count.
	padding := slices.Repeat([]object{{"txn": object{"appId": strings.Repeat("x", 1000)}}}, 300)
	d.commit(append(padding, d.add("b", object{"deletionVector": stored}, longs("id", 0, 20, 300)))...)
	d.commit(d.add("c", object{}, longs("id", 0, 4000)), remove("a", nil))
	return d.dir
}

func outageIceberg(t *testing.T) string {
	i := newIceberg(t, column(1, "id", long))
	file := i.data(nil, longs("id", 1, 1, 20, 300))
	i.commit(file, i.deletePositions(nil, file, 0))
	i.commit(i.deleteKeys(nil, []int{1}, longs("id", 1, 20)), i.data(nil, longs("id", 1, 4000)))
	write(t, filepath.Join(i.dir, "metadata", "version-hint.text"), []byte(filepath.Base(i.publish())))
	return i.dir
}

func outageParquet(t *testing.T) string {
	dir := t.TempDir()
	zeros := slices.Repeat([]any{0}, 10_000) // They lie outside the request that fetches the footer.
	groups := [][]parquettest.Chunk{{longs("id", 0, append(zeros, 100)...)}, {longs("id", 0, 200)}}
	parquettest.File{Groups: groups}.Write(t, filepath.Join(dir, "p=1", "a.parquet"))
	parquettest.Of(longs("id", 0, 4000)).Write(t, filepath.Join(dir, "p=2", "b.parquet"))
	for n := range s3test.PageKeys { // The last file is on the listing's second page.
		write(t, filepath.Join(dir, "p=1", fmt.Sprint("_", n)), nil)
	}
	return dir
}

// outageText returns a folder of plain and compressed files, whose lines a format makes of a number.
func outageText(t *testing.T, line string) string {
	dir := t.TempDir()
	text := func(last int) []byte { return fmt.Appendf(bytes.Repeat(fmt.Appendf(nil, line, 0), 100), line, last) }
	var zipped bytes.Buffer
	for _, last := range []int{0, 200} { // A cut between two members leaves a valid file.
		w := gzip.NewWriter(&zipped)
		_, err := w.Write(text(last))
		must(t, err)
		must(t, w.Close())
	}
	write(t, filepath.Join(dir, "a"), text(100))
	write(t, filepath.Join(dir, "b.gz"), zipped.Bytes())
	write(t, filepath.Join(dir, "c.zst"), zstd.EncodeTo(nil, text(4000)))
	return dir
}

func TestEveryBrokenConnectionGivesAnErrorOrTheRightRows(t *testing.T) {
	store := startFlakyStore(t)
	c := connect(t, engine.Options{})
	for _, table := range []struct{ format, column, dir, glob string }{
		{"delta", "id", outageDelta(t), ""},
		{"iceberg", "id", outageIceberg(t), ""},
		{"parquet", "id", outageParquet(t), "/p=*"},
		{"csv", "int(_c0)", outageText(t, "%d\n"), ""},
		{"json", "id", outageText(t, "{\"id\": %d}\n"), ""},
	} {
		url := upload(t, store.Server, table.dir, table.format)
		sql := fmt.Sprintf("SELECT sum(%s) FROM %s.`%s%s`", table.column, table.format, url, table.glob)
		const want = "4300"
		store.aim("", 0, "")
		c.gives(sql, want)
		requests := store.aim("", 0, "")
		failures := 0
		for _, request := range slices.Sorted(maps.Keys(requests)) {
			for turn := 1; turn <= requests[request]; turn++ {
				for _, how := range []breakage{beforeHeaders, inBody, inUnsizedBody} {
					store.aim(request, turn, how)
					got, err := c.try(sql)
					switch {
					case err == nil && got != want:
						t.Errorf("%s, turn %d, %s: got %s", request, turn, how, got)
					case err == nil:
					case strings.Contains(err.Error(), "damaged") || strings.Contains(err.Error(), "not exist"):
						t.Errorf("%s, turn %d, %s: the table got the blame: %v", request, turn, how, err)
					default:
						failures++
					}
				}
			}
		}
		t.Logf("%s: %d requests, %d failed queries", table.format, len(requests), failures)
		if failures < len(requests) {
			t.Errorf("%s: only %d queries failed for %d requests", table.format, failures, len(requests))
		}
	}
}
