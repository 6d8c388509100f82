package lake_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/dovetail/dovetail/internal/engine"
)

// Every secret of these tests has this in it.
const hush = "hush"

// serveCatalog serves a table as sales.eu.`or/ders`. Its refusals repeat what they were sent, and it is busy at first.
func serveCatalog(t *testing.T, table *icebergTable) (uri string, loads *atomic.Int32) {
	loads = new(atomic.Int32)
	var asked atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, answer := http.StatusOK, object{}
		switch path := r.URL.EscapedPath(); {
		case !asked.Swap(true):
			status = http.StatusServiceUnavailable
		case path == "/v1/oauth/tokens" && r.PostFormValue("client_id") == "me" && r.PostFormValue("client_secret") == "hush+1":
			answer["access_token"] = "hush-token"
		case path == "/v1/oauth/tokens":
			status, answer["error"], answer["error_description"] = http.StatusUnauthorized, "invalid_client", "no "+r.PostFormValue("client_secret")
		case strings.HasPrefix(path, "/moved"):
			w.Header().Set("Location", strings.TrimPrefix(r.URL.String(), "/moved"))
			status = http.StatusFound
		case r.Header.Get("Authorization") != "Bearer hush-token":
			status, answer["error"] = http.StatusForbidden, object{"message": "bad " + r.Header.Get("Authorization")}
		case path == "/v1/config":
			answer["overrides"] = object{"prefix": r.URL.Query().Get("warehouse")}
		case path == "/v1/w/namespaces/sales%1Feu/tables/or%2Fders":
			loads.Add(1)
			answer["metadata"], answer["config"] = table.metadata(), object{"s3.secret-access-key": hush}
		default:
			status = http.StatusNotFound
		}
		w.WriteHeader(status)
		_, _ = fmt.Fprint(w, toJSON(t, answer))
	}))
	t.Cleanup(server.Close)
	return server.URL, loads
}

func TestRESTCatalog(t *testing.T) {
	table := newIceberg(t)
	table.commit(table.data(nil, longs("k", 1, 1)))
	table.commit(table.data(nil, longs("k", 1, 2)))
	uri, loads := serveCatalog(t, table)
	dropping := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		panic(http.ErrAbortHandler)
	}))
	defer dropping.Close()
	withPassword := func(uri string) string { return "uri=" + strings.Replace(uri, "//", "//me:hush@", 1) }
	const name = "lake.sales.eu.`or/ders`"
	for setting, refusal := range map[string]string{
		"token=hush-token":                       "",
		"credential=me:hush+1":                   "",
		"header.Authorization=Bearer hush-token": "",
		"token=hush-old":                         "403 Forbidden: bad Bearer ***",
		"token=hush\nline":                       "cannot ask the catalog",
		"credential=me:hush+2":                   "for a token: it answered 401 Unauthorized: no ***",
		"uri=" + uri + "/moved":                  "302 Found",
		withPassword(dropping.URL):               "cannot ask the catalog `lake`",
		"uri=http://me:hush@bad host":            "not an http:// or https:// URL",
		"uri=":                                   "needs the setting spark.sql.catalog.lake.uri",
		"type=glue":                              "glue catalog",
		"rest.sigv4-enabled=true":                "rest.sigv4-enabled",
		"s3.access-key-id=hush":                  "spark.hadoop.fs.s3a",
	} {
		const prefix = "spark.sql.catalog.lake"
		c := connect(t, engine.Options{}, prefix+"=org.apache.iceberg.spark.SparkCatalog", prefix+".type=rest", prefix+".uri="+uri, prefix+".warehouse=w", prefix+"."+setting)
		if loads.Store(0); refusal != "" {
			c.refuses("SELECT * FROM "+name, refusal)
		} else {
			c.gives("SELECT `or/ders`.k FROM "+name+" JOIN "+name+" b USING (k)", "1 2")
			if loads.Load() != 1 {
				t.Errorf("one query loaded the table %d times", loads.Load())
			}
			c.gives("SELECT k FROM "+name+" VERSION AS OF 1", "1")
			c.refuses("SELECT * FROM lake.sales.other", "TABLE_OR_VIEW_NOT_FOUND")
			c.refuses("SELECT * FROM pond.sales.other", "pond")
			c.refuses("SELECT * FROM lake.`..`.other", "cannot be the name")
		}
		for _, sql := range []string{"SET", "SELECT * FROM " + name, "EXPLAIN FORMATTED SELECT * FROM " + name} {
			if rows, err := c.try(sql); strings.Contains(fmt.Sprint(rows, err, c.plan), hush) {
				t.Errorf("with %s, %s shows a secret: %s %v", setting, sql, rows, err)
			}
		}
	}
}

// catalogOf returns a client whose catalog `lake` has the defaults, and leaves requests for a table to load.
func catalogOf(t *testing.T, defaults object, load http.HandlerFunc) *client {
	mux := http.NewServeMux()
	mux.HandleFunc("/v1/config", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, toJSON(t, object{"defaults": defaults}))
	})
	mux.HandleFunc("/v1/namespaces/", load)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return connect(t, engine.Options{}, "spark.sql.catalog.lake.type=rest", "spark.sql.catalog.lake.uri="+server.URL)
}

func TestRESTCatalogsDemandsAreMetOrRefused(t *testing.T) {
	table := newIceberg(t)
	table.commit(table.data(nil, longs("k", 1, 1)))
	restricted := func(key string, value any) object { return object{"read-restrictions": object{key: value}} }
	onServer, onClient := object{"scan-planning-mode": "server"}, object{"scan-planning-mode": "client"}
	for _, test := range []struct {
		defaults, answer object
		refusal          string
	}{
		{nil, restricted("required-row-filter", object{"type": "eq", "term": "k", "value": 2}), "row filter"},
		{nil, restricted("required-row-filter", false), "row filter"},
		{nil, restricted("required-column-projections", []object{{"field-id": 1, "action": "replace-with-null"}}), "column masks"},
		{nil, restricted("required-row-filter", true), ""},
		{nil, restricted("required-row-filter", object{"type": "true"}), ""},
		{nil, restricted("required-column-projections", []object{}), ""},
		{nil, object{"config": onServer}, "server-side scan planning"},
		{onServer, object{}, "server-side scan planning"},
		{onServer, object{"config": onClient}, ""},
	} {
		test.answer["metadata"] = table.metadata()
		c := catalogOf(t, test.defaults, func(w http.ResponseWriter, _ *http.Request) {
			_, _ = fmt.Fprint(w, toJSON(t, test.answer))
		})
		if test.refusal == "" {
			c.gives("SELECT k FROM lake.db.t", "1")
		} else {
			c.refuses("SELECT k FROM lake.db.t", test.refusal)
		}
	}
}

func TestRESTCatalogRequests(t *testing.T) {
	table := newIceberg(t)
	table.commit(table.data(nil, longs("k", 1, 1)))
	var requests atomic.Int32
	c := catalogOf(t, nil, func(w http.ResponseWriter, r *http.Request) {
		first := requests.Add(1) == 1
		switch name, _ := url.QueryUnescape(path.Base(r.URL.EscapedPath())); {
		case name == "closed":
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusServiceUnavailable)
		case name == "huge":
			w.Header().Set("Content-Length", fmt.Sprint(1<<30))
		case name == "slow" && first:
			w.WriteHeader(http.StatusRequestTimeout)
		case name == "slow" || name == "a+b c":
			_, _ = fmt.Fprint(w, toJSON(t, object{"metadata": table.metadata()}))
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	})
	c.gives("SELECT k FROM lake.db.slow", "1")
	c.gives("SELECT k FROM lake.db.`a+b c`", "1")
	for name, refusal := range map[string]string{"closed": "503", "huge": "over the limit of 256"} {
		requests.Store(0)
		if c.refuses("SELECT k FROM lake.db."+name, refusal); requests.Load() != 1 {
			t.Errorf("%s was asked for %d times", name, requests.Load())
		}
	}
}

func TestHadoopCatalog(t *testing.T) {
	table, warehouse := newIceberg(t), t.TempDir()
	table.dir = warehouse + "/db/t"
	table.commit(table.data(nil, longs("k", 1, 1)))
	connect(t, engine.Options{}, "spark.sql.catalog.h.type=hadoop", "spark.sql.catalog.h.warehouse="+warehouse).gives("SELECT t.k FROM h.db.t", "1")
}
