package web

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/doctor"
	"github.com/dovetail/dovetail/internal/doctor/web/webtest"
	"github.com/dovetail/dovetail/internal/run/profile"
)

const markup = `</textarea></title>"'><marquee>`

// get calls the handler as a server on the local address would.
func get(h *Handler, local, method, target string) (*http.Response, string) {
	ctx := context.WithValue(context.Background(), http.LocalAddrContextKey, &net.TCPAddr{IP: net.ParseIP(local)})
	recorder := httptest.NewRecorder()
	h.ServeHTTP(recorder, httptest.NewRequestWithContext(ctx, method, target, nil))
	return recorder.Result(), recorder.Body.String()
}

func getPage(h *Handler, link string) (*http.Response, string) {
	return get(h, "127.0.0.1", "GET", "http://localhost"+h.Path()+link)
}

func TestWhoIsServed(t *testing.T) {
	h := &Handler{Source: Fixed{webtest.Report("nightly", "payments")}, Token: "a/b c", Hosts: []string{"etl.example"}}
	for _, c := range []struct {
		local, method, target string
		status                int
	}{
		{"127.0.0.1", "GET", "http://127.0.0.1:4040/a%2Fb%20c/", 200},
		{"::1", "GET", "http://[::1]:9/a%2Fb%20c/overview", 200},
		{"127.0.0.1", "GET", "http://LOCALHOST/a%2Fb%20c", 302},
		{"127.0.0.1", "GET", "http://localhost/a%2Fb%20c/nothing", 404},
		{"127.0.0.1", "GET", "http://localhost/a%2Fb%20c/comparison?before=x&after=y", 404},
		{"127.0.0.1", "POST", "http://localhost/a%2Fb%20c/", 405},
		{"127.0.0.1", "GET", "http://localhost/", 403},
		{"127.0.0.1", "GET", "http://localhost/a%2Fb/", 403},
		{"127.0.0.1", "GET", "http://localhost/a%2Fb%20cd/", 403},
		{"127.0.0.1", "GET", "http://localhost.example/a%2Fb%20c/", 403},
		{"127.0.0.1", "GET", "http://etl.example/a%2Fb%20c/", 403},
		{"192.0.2.1", "GET", "http://localhost/a%2Fb%20c/", 403},
		{"192.0.2.1", "GET", "https://etl.example:8443/a%2Fb%20c/", 200},
		{"192.0.2.1", "GET", "https://other.example/a%2Fb%20c/", 403},
	} {
		response, body := get(h, c.local, c.method, c.target)
		if response.StatusCode != c.status || strings.Contains(body, "payments") != (c.status == 200) {
			t.Errorf("%v: status %d\n%.200s", c, response.StatusCode, body)
		}
		if response.Header.Get("Referrer-Policy") != "no-referrer" || !strings.HasPrefix(response.Header.Get("Content-Security-Policy"), "default-src 'none';") {
			t.Errorf("%v: headers %v", c, response.Header)
		}
	}
	if response, _ := getPage(&Handler{Source: Fixed{}}, ""); response.StatusCode != 403 {
		t.Errorf("with no token the status is %d", response.StatusCode)
	}
}

// sparse has only what every report has.
func sparse() *doctor.Report {
	join := &doctor.Join{Node: &profile.Node{Join: &profile.Join{}}}
	return &doctor.Report{Application: &profile.Application{}, Queries: []*doctor.Query{
		{Profile: &profile.Profile{State: profile.Failed, Failure: markup}, Findings: []*doctor.Finding{{}}},
		{
			Profile: &profile.Profile{Plan: join.Node, Stages: []*profile.Stage{{}, {Tasks: []profile.Task{{}}}}},
			Joins:   []*doctor.Join{join},
		},
	}}
}

func matches(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func checkDocument(t *testing.T, html string) {
	t.Helper()
	if strings.Contains(html, "<marquee") || strings.Contains(html, "ZgotmplZ") {
		t.Error("text became markup, or the templates refused a value")
	}
	ids := map[string]bool{}
	for _, id := range matches(` id="([^"]*)"`, html) {
		if ids[id] {
			t.Errorf("two elements have the id %s", id)
		}
		ids[id] = true
	}
	for _, anchor := range matches(` href="#([^"]*)"`, html) {
		if !ids[anchor] {
			t.Errorf("no element has the id %s", anchor)
		}
	}
}

func TestEveryLinkLeadsToAPageWhereTextStaysText(t *testing.T) {
	report := webtest.Report(markup, markup)
	h := &Handler{Source: Fixed{report, report, sparse()}, Token: "secret"}
	queries := newSite(h.Source.(Fixed), "", false).Queries
	links, seen := []string{""}, map[string]bool{}
	for _, q := range queries {
		links = append(links, "comparison?before="+queries[0].Page+"&after="+q.Page)
	}
	for ; len(links) > 0; links = links[1:] {
		if seen[links[0]] {
			continue
		}
		seen[links[0]] = true
		response, body := getPage(h, links[0])
		if response.StatusCode != 200 || strings.Contains(body, h.Token) {
			t.Fatalf("%s has the status %d, or the token\n%.300s", links[0], response.StatusCode, body)
		}
		checkDocument(t, body)
		links = append(links, matches(` href="\./([^"]*)"`, body)...)
	}
	if want := 2 + 3 + 4 + 4; len(seen) != want {
		t.Errorf("reached %d pages, want %d", len(seen), want)
	}
}

func TestFileHasPagesForFindingsFirst(t *testing.T) {
	report := webtest.Report("nightly", markup)
	for i := range maxFileQueries + 10 {
		report.Queries = append(report.Queries, &doctor.Query{Profile: &profile.Profile{ID: 2 + i, Elapsed: 1 << 50}})
	}
	var file strings.Builder
	if err := WriteFile(&file, []*doctor.Report{report}, nil); err != nil {
		t.Fatal(err)
	}
	checkDocument(t, file.String())
	if pages := strings.Count(file.String(), `class="page"`); pages != 2+maxFileQueries || !strings.Contains(file.String(), "4.0× faster") {
		t.Errorf("the file has %d pages, or lacks the proof", pages)
	}
	if outside := matches(`(?:href|src|action)="([^#"][^:"]*)`, file.String()); len(outside) != 1 || outside[0] != "data" {
		t.Errorf("the file refers to %q", outside)
	}
}

func TestOnlyRunningQueriesRefresh(t *testing.T) {
	report := webtest.Report("nightly", "payments")
	for _, live := range []bool{false, true} {
		for _, state := range []profile.State{profile.Succeeded, profile.Unfinished} {
			report.Queries[0].Profile.State = state
			h, q := &Handler{Source: Fixed{report}, Token: "t", Live: live}, newSite(Fixed{report}, "", live).Queries[0]
			for _, link := range []string{"", q.Page, q.Application.Page, q.Page + "?paused"} {
				response, _ := getPage(h, link)
				if want := live && state == profile.Unfinished && !strings.HasSuffix(link, "paused"); (response.Header.Get("Refresh") != "") != want {
					t.Errorf("live %v, %s, page %q: refreshing should be %v", live, state, link, want)
				}
			}
		}
	}
}

type failingSource struct{}

func (failingSource) Reports(context.Context) ([]*doctor.Report, error) {
	return nil, errors.New("the disk is gone")
}

func TestErrorsAreReported(t *testing.T) {
	if response, body := getPage(&Handler{Source: failingSource{}, Token: "t"}, ""); response.StatusCode != 500 || !strings.Contains(body, "the disk is gone") {
		t.Errorf("status %d", response.StatusCode)
	}
	reader, writer := io.Pipe()
	_ = reader.Close()
	if err := WriteFile(writer, nil, nil); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("writing to a closed pipe gave %v", err)
	}
}

func TestComparisonShowsWhatDiffers(t *testing.T) {
	before, after := webtest.Report("monday", "payments"), webtest.Report("tuesday", "payments")
	fixed := after.Queries[0]
	fixed.Profile.Elapsed, fixed.Joins[0].Node.Name, fixed.Findings = fixed.Profile.Elapsed/3, "BroadcastHashJoin", nil
	for _, state := range []profile.State{profile.Succeeded, profile.Failed} {
		fixed.Profile.State = state
		var file strings.Builder
		if err := WriteFile(&file, Fixed{after}, doctor.Compare(before, after)); err != nil {
			t.Fatal(err)
		}
		checkDocument(t, file.String())
		if differ := strings.Join(matches(`class="differs"><th scope="row">([^<]*)`, file.String()), ","); differ != "Strategy,Findings" {
			t.Errorf("these differ: %s", differ)
		}
		if strings.Contains(file.String(), "3.0× faster") != (state == profile.Succeeded) {
			t.Errorf("a run that %s is called faster, or not, wrongly", state)
		}
	}
}
