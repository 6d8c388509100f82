// Package s3test is a small S3 on loopback, which fails on demand.
package s3test

import (
	"bytes"
	"crypto/sha256"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// The one bucket, and the credentials that Configure gives.
const (
	Bucket    = "bucket"
	AccessKey = "test-access-key-id"
	SecretKey = "test-secret-value"
)

// PageKeys is the most keys in a page of a listing.
const PageKeys = 50

// Configure points the standard AWS configuration at an endpoint for the length of a test, and at nothing of
// the machine's.
func Configure(t *testing.T, endpoint string) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
		"AWS_ENDPOINT_URL": endpoint, "AWS_ACCESS_KEY_ID": AccessKey, "AWS_SECRET_ACCESS_KEY": SecretKey,
	} {
		t.Setenv(name, value)
	}
}

// A Request is what the server was asked.
type Request struct {
	Op     string // List, Head, Get, Put, Delete, Create, Part, Complete, Abort or Uploads
	Key    string
	Header http.Header
}

// A Fault is a way to fail a request.
type Fault int

// The faults.
const (
	None       Fault = iota
	Deny             // 403, quoting the credentials
	SlowDown         // 503
	LoseAnswer       // do the work, and drop the connection
	CutAnswer        // do the work, and drop the connection halfway through the body
	Moved            // 301 to the region "elsewhere"
	Blank            // 200 and white space, without doing the work
	WebPage          // 200 and a page of HTML, as from a proxy
	LateError        // 200, and then an error in the body
)

// A Server holds one bucket. It is safe for concurrent use.
type Server struct {
	URL string

	mu       sync.Mutex
	fault    func(Request) Fault
	requests []Request
	objects  map[string]object
	uploads  map[string]*upload // by ID
}

type object struct {
	data     []byte
	etag     string
	modified time.Time
}

func newObject(data []byte) object {
	return object{data, fmt.Sprintf(`"%x"`, sha256.Sum256(data)), time.Now().UTC()}
}

type upload struct {
	key   string
	parts map[int]object
}

// Start returns a server that lasts for the test, and calls Configure for it.
func Start(t *testing.T) *Server {
	s := &Server{objects: map[string]object{}, uploads: map[string]*upload{}}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.URL = server.URL
	Configure(t, s.URL)
	return s
}

// Fail makes the server ask fault about each request, one at a time. It may be nil.
func (s *Server) Fail(fault func(Request) Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = fault
}

// Put stores an object.
func (s *Server) Put(key string, data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.objects[key] = newObject(data)
}

// Get returns an object's bytes.
func (s *Server) Get(key string) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.objects[key].data
}

// Keys returns the objects' keys in order.
func (s *Server) Keys() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.objects))
}

// OpenUploads returns how many uploads are neither complete nor aborted.
func (s *Server) OpenUploads() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.uploads)
}

// Requests returns the requests of a kind so far.
func (s *Server) Requests(op string) []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.requests), func(r Request) bool { return r.Op != op })
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	answer := httptest.NewRecorder()
	fault := s.answer(answer, r, body)
	if fault == LoseAnswer || fault == CutAnswer && answer.Body.Len() == 0 {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), answer.Header())
	if r.Method != http.MethodHead {
		w.Header().Set("Content-Length", strconv.Itoa(answer.Body.Len()))
	}
	w.WriteHeader(answer.Code)
	if fault == CutAnswer {
		answer.Body.Truncate(answer.Body.Len() / 2) // The server closes a connection whose body falls short.
	}
	_, _ = answer.Body.WriteTo(w)
}

func (s *Server) answer(w http.ResponseWriter, r *http.Request, body []byte) (fault Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	bucket, key, _ := strings.Cut(r.URL.Path[1:], "/")
	request := Request{operation(r, key), key, r.Header}
	s.requests = append(s.requests, request)
	if s.fault != nil {
		fault = s.fault(request)
	}
	switch {
	case fault == Deny:
		refuse(w, http.StatusForbidden, "AccessDenied", "not for "+AccessKey+r.Header.Get("X-Amz-Security-Token"))
	case fault == SlowDown:
		refuse(w, http.StatusServiceUnavailable, "SlowDown", "")
	case fault == Blank:
		say(w, " \n")
	case fault == WebPage:
		say(w, "<html><body>Please wait</body></html>")
	case fault == LateError:
		refuse(w, http.StatusOK, "InternalError", "")
	case fault == Moved:
		w.Header().Set("X-Amz-Bucket-Region", "elsewhere")
		refuse(w, http.StatusMovedPermanently, "PermanentRedirect", "")
	case bucket != Bucket:
		refuse(w, http.StatusNotFound, "NoSuchBucket", "")
	case r.URL.Query().Has("uploadId") || r.URL.Query().Has("uploads"):
		s.serveUpload(w, r.URL.Query(), request, body)
	default:
		s.serveObject(w, r, request, body)
	}
	return fault
}

func operation(r *http.Request, key string) string {
	switch query := r.URL.Query(); {
	case query.Has("uploadId"):
		return map[string]string{http.MethodPut: "Part", http.MethodPost: "Complete", http.MethodDelete: "Abort"}[r.Method]
	case query.Has("uploads"):
		return map[string]string{http.MethodPost: "Create", http.MethodGet: "Uploads"}[r.Method]
	case key == "":
		return "List"
	}
	return r.Method[:1] + strings.ToLower(r.Method[1:])
}

func refuse(w http.ResponseWriter, status int, code, message string) {
	w.WriteHeader(status)
	say(w, "<Error><Code>%s</Code><Message>%s</Message></Error>", code, message)
}

// say writes to a recorder, which cannot fail.
func say(w io.Writer, format string, args ...any) { _, _ = fmt.Fprintf(w, format, args...) }

func (s *Server) serveObject(w http.ResponseWriter, r *http.Request, request Request, body []byte) {
	switch stored, exists := s.objects[request.Key]; {
	case request.Op == "List":
		s.list(w, r.URL.Query())
	case request.Op == "Put" && exists && r.Header.Get("If-None-Match") == "*":
		refuse(w, http.StatusPreconditionFailed, "PreconditionFailed", "")
	case request.Op != "Get" && exists && !slices.Contains([]string{"", stored.etag}, r.Header.Get("If-Match")):
		refuse(w, http.StatusPreconditionFailed, "PreconditionFailed", "")
	case request.Op == "Put" && (exists || r.Header.Get("If-Match") == ""):
		s.objects[request.Key] = newObject(body)
		w.Header().Set("ETag", s.objects[request.Key].etag)
	case request.Op == "Delete":
		delete(s.objects, request.Key)
	case !exists:
		refuse(w, http.StatusNotFound, "NoSuchKey", "")
	default:
		w.Header().Set("ETag", stored.etag)
		http.ServeContent(w, r, "", stored.modified, bytes.NewReader(stored.data))
	}
}

func (s *Server) list(w io.Writer, query url.Values) {
	prefix := query.Get("prefix")
	limit := PageKeys
	if n, err := strconv.Atoi(query.Get("max-keys")); err == nil {
		limit = min(n, limit)
	}
	var entries []string
	for _, key := range slices.Sorted(maps.Keys(s.objects)) {
		rest, ok := strings.CutPrefix(key, prefix)
		if folder, _, inFolder := strings.Cut(rest, "/"); inFolder && query.Has("delimiter") {
			key = prefix + folder + "/"
		}
		if ok {
			entries = append(entries, key)
		}
	}
	// The token is the next key, so objects may come and go between two pages.
	from, _ := url.QueryUnescape(query.Get("continuation-token"))
	start, _ := slices.BinarySearch(entries, from)
	entries = slices.Compact(entries[start:])
	next := ""
	if len(entries) > limit {
		next = url.QueryEscape(entries[limit])
	}
	say(w, "<ListBucketResult><EncodingType>url</EncodingType><IsTruncated>%t</IsTruncated>", next != "")
	say(w, "<NextContinuationToken>%s</NextContinuationToken>", next)
	for _, key := range entries[:min(limit, len(entries))] {
		if o, ok := s.objects[key]; ok {
			say(w, "<Contents><Key>%s</Key><Size>%d</Size><ETag>%s</ETag><LastModified>%s</LastModified></Contents>",
				url.QueryEscape(key), len(o.data), o.etag, o.modified.Format(time.RFC3339Nano))
		} else {
			say(w, "<CommonPrefixes><Prefix>%s</Prefix></CommonPrefixes>", url.QueryEscape(key))
		}
	}
	say(w, "</ListBucketResult>")
}

func (s *Server) serveUpload(w http.ResponseWriter, query url.Values, request Request, body []byte) {
	switch id := query.Get("uploadId"); {
	case request.Op == "Create":
		id = strconv.Itoa(len(s.requests))
		s.uploads[id] = &upload{request.Key, map[int]object{}}
		say(w, "<InitiateMultipartUploadResult><UploadId>%s</UploadId></InitiateMultipartUploadResult>", id)
	case request.Op == "Uploads":
		s.listUploads(w, query)
	case s.uploads[id] == nil:
		refuse(w, http.StatusNotFound, "NoSuchUpload", "")
	case request.Op == "Part":
		number, _ := strconv.Atoi(query.Get("partNumber"))
		if source, _ := url.PathUnescape(request.Header.Get("X-Amz-Copy-Source")); source != "" {
			stored := s.objects[strings.TrimPrefix(source, Bucket+"/")]
			if wanted := request.Header.Get("X-Amz-Copy-Source-If-Match"); wanted != "" && wanted != stored.etag {
				refuse(w, http.StatusPreconditionFailed, "PreconditionFailed", "")
				return
			}
			var first, last int
			_, _ = fmt.Sscanf(request.Header.Get("X-Amz-Copy-Source-Range"), "bytes=%d-%d", &first, &last)
			body = stored.data[first : last+1]
			say(w, "<CopyPartResult><ETag>%s</ETag></CopyPartResult>", newObject(body).etag)
		}
		s.uploads[id].parts[number] = newObject(body)
		w.Header().Set("ETag", s.uploads[id].parts[number].etag)
	case request.Op == "Abort":
		delete(s.uploads, id)
	default:
		s.complete(w, id, body)
	}
}

// listUploads has PageKeys keys in a page and, like a directory bucket, marks its end by a key alone.
// It ignores the prefix.
func (s *Server) listUploads(w io.Writer, query url.Values) {
	ids := map[string][]string{}
	for id, u := range s.uploads {
		if u.key > query.Get("key-marker") {
			ids[u.key] = append(ids[u.key], id)
		}
	}
	keys := slices.Sorted(maps.Keys(ids))
	last := ""
	say(w, "<ListMultipartUploadsResult><EncodingType>url</EncodingType><IsTruncated>%t</IsTruncated>",
		len(keys) > PageKeys)
	for _, last = range keys[:min(PageKeys, len(keys))] {
		for _, id := range ids[last] {
			say(w, "<Upload><Key>%s</Key><UploadId>%s</UploadId></Upload>", url.QueryEscape(last), id)
		}
	}
	say(w, "<NextKeyMarker>%s</NextKeyMarker></ListMultipartUploadsResult>", url.QueryEscape(last))
}

func (s *Server) complete(w http.ResponseWriter, id string, body []byte) {
	const minPartBytes = 5 << 20
	var listed struct {
		Part []struct {
			PartNumber int
			ETag       string
		}
	}
	valid := xml.Unmarshal(body, &listed) == nil && len(listed.Part) > 0
	var data []byte
	for i, p := range listed.Part {
		part := s.uploads[id].parts[i+1]
		isLargeEnough := len(part.data) >= minPartBytes || i == len(listed.Part)-1
		valid = valid && p.PartNumber == i+1 && p.ETag == part.etag && isLargeEnough
		data = append(data, part.data...)
	}
	if !valid {
		refuse(w, http.StatusBadRequest, "InvalidPart", "")
		return
	}
	s.objects[s.uploads[id].key] = newObject(data)
	delete(s.uploads, id)
	say(w, "<CompleteMultipartUploadResult><ETag>done</ETag></CompleteMultipartUploadResult>")
}
