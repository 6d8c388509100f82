package sparkconnect

import (
	"reflect"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

func TestConnectionStrings(t *testing.T) {
	t.Setenv(tokenVariable, "")
	bearer := map[string]string{"authorization": "Bearer a=b;c"}
	for text, want := range map[string]address{
		"sc://spark":                                              {endpoint: "spark:15002", userAgent: "dovetail", headers: map[string]string{}},
		"sc://[::1]:7/;use_ssl=TRUE;x-cluster=9":                  {endpoint: "[::1]:7", useTLS: true, userAgent: "dovetail", headers: map[string]string{"x-cluster": "9"}},
		"sc://spark:443/;token=a%3Db%3Bc":                         {endpoint: "spark:443", useTLS: true, userAgent: "dovetail", headers: bearer},
		"sc://localhost/;token=a=b%3Bc;user_id=me;user_agent=etl": {endpoint: "localhost:15002", user: "me", userAgent: "etl", headers: bearer},
	} {
		if got, err := parseAddress(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %#v, %v", text, got, err)
		}
	}
	for _, text := range []string{"spark://host:7077", "yarn", "sc://", "sc://host/SECRET", "sc://me:SECRET@host", "sc://host/;SECRET", "sc://host/;use_ssl=SECRET"} {
		if _, err := parseAddress(text); sqlerr.Class(err) != "INVALID_CONNECT_URL" || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s: got the error %v", text, err)
		}
	}
}

func TestAnotherProgramIsNoWorker(t *testing.T) {
	for _, path := range []string{"", "address.go", "missing"} { // The first is this test.
		if _, err := findProgram(path); sqlerr.Class(err) != "CLUSTER_WORKER_MISMATCH" {
			t.Errorf("%q: got the error %v", path, err)
		}
	}
}
