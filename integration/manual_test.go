//go:build integration

package integration_test

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/testkit/manual"
)

var updateManual = flag.Bool("update-manual", false, "rewrite the outputs in the manual that are stale")

func TestManualWithSpark(t *testing.T) {
	pages, err := manual.Pages("..")
	pages = slices.DeleteFunc(pages, func(p *manual.Page) bool { return !p.NeedsSpark() })
	if len(pages) == 0 {
		t.Fatalf("no page needs Spark (%v)", err)
	}
	python := clientPython(t)
	bin := filepath.Dir(python)
	env := []string{
		"PATH=" + strings.Join([]string{filepath.Dir(buildDovetail(t)), bin, os.Getenv("PATH")}, ":"),
		"PYSPARK_PYTHON=" + python, "JAVA_HOME=" + filepath.Join(bin, "../lib/jvm"), "SPARK_LOCAL_IP=127.0.0.1",
		"SPARK_SUBMIT_OPTS=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
	}
	for _, page := range pages {
		page.Run(t, manual.Options{Env: env, Spark: true, Update: *updateManual})
	}
}
