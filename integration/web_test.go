//go:build integration

package integration_test

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/dovetail/dovetail/internal/doctor"
	"github.com/dovetail/dovetail/internal/doctor/web"
	"github.com/dovetail/dovetail/internal/doctor/web/webtest"
	"github.com/dovetail/dovetail/internal/run/profile"
)

const markedUpTable = `</textarea><img src=x onerror=alert(1)>`

// A browser is a tab of headless Chromium.
type browser struct {
	t   *testing.T
	ctx context.Context
}

// openBrowser goes to a link. The test fails if a page asks for anything that is not under it, or sends a referrer.
func openBrowser(t *testing.T, link string) browser {
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatalf("%v; run integration/run", err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.WindowSize(1280, 900),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, stopWaiting := context.WithTimeout(context.Background(), 2*time.Minute)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	var lock sync.Mutex
	var requests []*network.Request
	ctx, closeTab := chromedp.NewContext(ctx, chromedp.WithListener(func(event any) {
		if sent, ok := event.(*network.EventRequestWillBeSent); ok {
			lock.Lock()
			defer lock.Unlock()
			requests = append(requests, sent.Request)
		}
	}))
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
		stopWaiting()
		lock.Lock()
		defer lock.Unlock()
		if len(requests) == 0 {
			t.Error("no request was seen")
		}
		for _, r := range requests {
			if referrer, _ := r.Headers["Referer"].(string); referrer != "" || !strings.HasPrefix(r.URL, link) && !strings.HasPrefix(r.URL, "data:") {
				t.Errorf("a page asked for %s, with the referrer %q", r.URL, referrer)
			}
		}
	})
	b := browser{t, ctx}
	b.do(chromedp.Navigate(link))
	return b
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// until waits for an expression to be true, across any loading of pages.
func (b browser) until(expression string) {
	b.t.Helper()
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		ok, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`document.readyState == "complete" && Boolean(`+expression+`)`))
		if ok {
			return
		}
		if time.Now().After(deadline) {
			text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](`location.href + "\n" + document.body.innerText`))
			b.t.Fatalf("never true: %s (%v)\n%.1500s", expression, err, text)
		}
	}
}

// sees waits for visible texts, and checks that none became markup.
func (b browser) sees(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.until(fmt.Sprintf(`document.body.innerText.includes(%q)`, text))
	}
	b.until(`!document.querySelector("img, script")`)
}

// click presses the mouse on the first visible element that matches.
func (b browser) click(selector string) {
	b.t.Helper()
	element := fmt.Sprintf(`[...document.querySelectorAll(%q)].find(e => e.checkVisibility())`, selector)
	b.until(element)
	at, err := chromedp.Run(b.ctx, chromedp.Evaluate[[2]float64](`(e => {
		e.scrollIntoView({block: "center", inline: "center"})
		const box = e.getClientRects()[0]
		return [box.x + box.width/2, box.y + box.height/2]
	})(`+element+`)`))
	if err != nil {
		b.t.Fatal(err)
	}
	b.do(chromedp.MouseClickXY(at[0], at[1]))
}

// tabTo presses Tab until the focus is on an element that matches, and checks that it shows.
func (b browser) tabTo(selector string) {
	b.t.Helper()
	for range 60 {
		b.do(chromedp.KeyEvent(kb.Tab))
		if there, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](fmt.Sprintf(`document.activeElement.matches(%q)`, selector))); there {
			b.until(`(e => [e, e.parentElement, e.firstElementChild].some(e => e && getComputedStyle(e).outlineStyle == "solid"))(document.activeElement)`)
			return
		}
	}
	b.t.Fatalf("Tab does not reach %s", selector)
}

func (b browser) enter(selector string) {
	b.t.Helper()
	b.tabTo(selector)
	b.do(chromedp.KeyEvent(kb.Enter))
}

// tour goes from the overview to every part of a query of webtest.Report and back, using an element with activate.
func (b browser) tour(activate func(selector string)) {
	b.t.Helper()
	b.sees("2 findings in 2 queries", "One key holds 30% of "+markedUpTable)
	activate(".findings a")
	b.sees("Totals of "+markedUpTable, "4.0× faster", "same rows", "'"+markedUpTable+"'", "SortMergeJoin", "max 288.0 MiB")
	b.until(`!document.body.innerText.includes("2 findings in")`)
	activate(".finding header a")
	b.until(`document.activeElement.matches(".node.fault:target")`)
	b.do(chromedp.KeyEvent(kb.Enter))
	b.sees(markedUpTable + " is too large to broadcast")
	activate(".drawer .button")
	b.until(`!document.body.innerText.includes("too large to broadcast")`)
	activate(".node:not(.fault)")
	b.sees("Close")
	activate(".drawer .button")
	activate(".crumb")
	b.sees("logs/"+markedUpTable, "The record is incomplete")
	activate(".brand")
	b.sees("2 findings in 2 queries")
}

func sampleReports() web.Fixed {
	return web.Fixed{webtest.Report("monday", markedUpTable), webtest.Report("tuesday", markedUpTable)}
}

func servePages(t *testing.T, source web.Source) string {
	handler := &web.Handler{Source: source, Token: "token", Live: true}
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL + handler.Path()
}

func TestWebPagesByMouseAndKeyboard(t *testing.T) {
	b := openBrowser(t, servePages(t, sampleReports()))
	b.tour(b.click)
	b.tour(b.enter)

	b.enter(".findings a")
	b.sees("EVIDENCE")
	b.tabTo("textarea")
	b.do(chromedp.KeyEvent("a", chromedp.KeyModifiers(chromedp.ModifierCtrl)))
	b.until(fmt.Sprintf(`(e => e.value.slice(e.selectionStart, e.selectionEnd))(document.activeElement) == %q`, "SELECT /*+ BROADCAST(orders) */ *\nFROM "+markedUpTable))

	b.tabTo("select[name=after]")
	b.do(chromedp.KeyEvent(kb.End))
	b.enter(".picker button")
	b.sees("Comparison", "monday", "tuesday", "ShuffledHashJoin", markedUpTable)
}

func TestWebPagesFitANarrowWindowInLightAndDark(t *testing.T) {
	b := openBrowser(t, servePages(t, sampleReports()))
	b.do(chromedp.EmulateViewport(360, 700))
	for _, next := range []struct{ link, text string }{{".findings a", "EVIDENCE"}, {".crumb", "Read from"}, {".brand", "2 findings"}, {".picker button", "Comparison"}} {
		b.click(next.link)
		b.sees(next.text)
		b.until(`document.documentElement.scrollWidth <= 360`)
	}
	for scheme, test := range map[string]string{"light": "> 200", "dark": "< 50"} {
		if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		}); err != nil {
			t.Fatal(err)
		}
		b.until(`getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] ` + test)
	}
}

func TestWebFileStandsAlone(t *testing.T) {
	reports, path := sampleReports(), filepath.Join(t.TempDir(), "report.html")
	var file bytes.Buffer
	if err := web.WriteFile(&file, reports, doctor.Compare(reports[0], reports[1])); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, file.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	b := openBrowser(t, "file://"+path)
	b.sees("Comparison", "monday", "tuesday")
	b.click(".brand")
	b.tour(b.click)
	b.tour(b.enter)
}

// A liveSource has one query, which runs until it is told to end.
type liveSource struct{ ended atomic.Bool }

func (s *liveSource) Reports(context.Context) ([]*doctor.Report, error) {
	report := webtest.Report("server", "payments")
	if !s.ended.Load() {
		report.Queries[0].Profile.State = profile.Unfinished
	}
	return []*doctor.Report{report}, nil
}

func TestWebPageOfARunningQueryRefreshes(t *testing.T) {
	source := new(liveSource)
	b := openBrowser(t, servePages(t, source))
	b.click(".queries a")
	b.click(".tabs a:nth-child(3)") // An anchor in the address must not stop it.
	b.until(`location.hash && document.querySelector("h1 .running")`)
	source.ended.Store(true)
	b.until(`!document.querySelector(".running, .live")`)
}

func TestWebCommandServesLogsAndStoredRuns(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "dovetail")
	if out, err := exec.Command("go", "build", "-o", binary, "../cmd/dovetail").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	serve := func(t *testing.T, logs ...string) browser {
		server := exec.Command(binary, append([]string{"ui"}, logs...)...)
		server.Stderr = t.Output()
		out, err := server.StdoutPipe()
		if err != nil || server.Start() != nil {
			t.Fatal("dovetail ui did not start", err)
		}
		t.Cleanup(func() {
			if _ = server.Process.Signal(syscall.SIGTERM); server.Wait() != nil {
				t.Errorf("dovetail ui ended with %v", server.ProcessState)
			}
		})
		link, err := bufio.NewReader(out).ReadString('\n')
		if err != nil || !strings.HasPrefix(link, "http://127.0.0.1:") {
			t.Fatalf("the link is %q: %v", link, err)
		}
		return openBrowser(t, strings.TrimSpace(link))
	}

	t.Run("logs", func(t *testing.T) {
		b := serve(t, "../testdata/eventlogs/skew-full-outer.zstd", "../testdata/eventlogs/skew-handled.zstd")
		b.sees("2 applications")
		b.click(".findings li:has(.fault) a")
		b.sees("skew", "FullOuter", "Bytes read")
		b.click(".node.fault")
		b.sees("Close")
		b.click(".drawer .button")
		b.click(".picker button")
		b.sees("Comparison", "SortMergeJoin")
	})
	t.Run("runs", func(t *testing.T) {
		const table = "<img src=x onerror=alert(1)>"
		b := serve(t)
		b.sees("No runs yet")
		folder := filepath.Join(t.TempDir(), table)
		for _, args := range [][]string{
			{"--output", folder, "-e", "SELECT id FROM range(100)"},
			{"-e", "SELECT count(*) FROM parquet.`" + folder + "` a JOIN range(10) b USING (id)"},
		} {
			if out, err := exec.Command(binary, append([]string{"sql", "--warehouse", t.TempDir()}, args...)...).CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
		}
		b.do(chromedp.Reload())
		b.until(`[...document.querySelectorAll(".queries a")].find(a => a.textContent.includes("count")).click() ?? true`)
		b.sees("Nothing found.", "BroadcastHashJoin", table)
	})
}
