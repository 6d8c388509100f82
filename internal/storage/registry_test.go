package storage_test

import (
	"context"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/storage/stores"
)

func TestParsePath(t *testing.T) {
	for path, want := range map[string]string{
		"a/b:/c":                "a/b:/c",
		"file:/a":               "/a",
		"FILE:///a":             "/a",
		"file://localhost/a":    "/a",
		"S3A://bucket/key":      "S3A://bucket/key",
		"file://host/a":         "error: on another host",
		"s3:/bucket/key":        "error: an S3 path is s3://BUCKET/KEY",
		"s3://me:secret@bucket": "error: cannot hold credentials",
		"hdfs:/a":               "error: hdfs:// paths; copy the files to a local folder or to S3",
	} {
		got, err := stores.Builtin().ParsePath(path)
		refusal, isRefused := strings.CutPrefix(want, "error: ")
		if isRefused && (err == nil || !strings.Contains(err.Error(), refusal)) {
			t.Errorf("%s gave the error %v, want %s", path, err, refusal)
		}
		if !isRefused && (err != nil || got != want) {
			t.Errorf("%s gave %s and the error %v, want %s", path, got, err, want)
		}
	}
}

// A countedDriver counts the clients that it has made, and those that are still open.
type countedDriver struct {
	storage.Objects
	scheme     string
	made, open int
}

func (d *countedDriver) Name() string      { return d.scheme }
func (d *countedDriver) Schemes() []string { return []string{d.scheme} }
func (d *countedDriver) Close()            { d.open-- }

func (d *countedDriver) NewClient() storage.Client {
	d.made++
	d.open++
	return d
}

func (d *countedDriver) NewStore(context.Context, storage.Options) storage.Objects { return d }

func (*countedDriver) Canonical(url string) (string, error) { return url, nil }

func TestAClientIsMadeAtFirstUseAndClosedWithTheRest(t *testing.T) {
	used := &countedDriver{scheme: "used"}
	idle := &countedDriver{scheme: "idle"}
	var registry storage.Registry
	registry.Add(used)
	registry.Add(idle)

	clients := storage.NewClients(registry)
	for range 2 {
		if _, err := clients.NewStore(t.Context(), storage.Options{}).Canonical("used://b/k"); err != nil {
			t.Fatal(err)
		}
	}
	clients.Close()
	if used.made != 1 || used.open != 0 || idle.made != 0 {
		t.Errorf("the used driver is %+v, and the idle one %+v", used, idle)
	}
}
