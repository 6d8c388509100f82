package web

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/doctor"
)

// A Source has the reports to show.
type Source interface {
	// Reports is called for each request, by several goroutines. What it returns must not change afterwards.
	Reports(ctx context.Context) ([]*doctor.Report, error)
}

// Fixed is a Source that never changes.
type Fixed []*doctor.Report

// Reports returns them all.
func (f Fixed) Reports(context.Context) ([]*doctor.Report, error) { return f, nil }

// A Handler serves the pages under /TOKEN/. The token is in the path and not in a cookie, which a
// browser would send to every port of the host. Links are relative, so no page contains it.
type Handler struct {
	Source Source
	Token  string // with none, every request is refused
	// Hosts are the names that the server goes by, besides those of loopback. They are served only over TLS.
	Hosts []string
	// Live says that unfinished queries are running. Pages that show one refresh themselves.
	Live bool
}

const refreshSeconds = "3"

// Path returns the path of the first page, to put after a scheme and a host.
func (h *Handler) Path() string { return "/" + url.PathEscape(h.Token) + "/" }

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", policy()+"; frame-ancestors 'none'")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
	token, id, complete := strings.Cut(strings.TrimPrefix(r.URL.EscapedPath(), "/"), "/")
	switch {
	case !h.answersTo(r):
		http.Error(w, "This server does not answer to that host name, or not without TLS.", http.StatusForbidden)
	case !h.accepts(token):
		http.Error(w, "Open the whole link that dovetail printed: it has the token.", http.StatusForbidden)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		header.Set("Allow", "GET, HEAD")
		http.Error(w, "The pages can only be read.", http.StatusMethodNotAllowed)
	case !complete:
		http.Redirect(w, r, h.Path(), http.StatusFound)
	case strings.Contains(id, "/"): // Relative links would not work from there.
		http.NotFound(w, r)
	default:
		h.servePage(w, r, id)
	}
}

// answersTo keeps out a web site that points a name of its own at this address.
// Any port will do, as a tunnel changes it.
func (h *Handler) answersTo(r *http.Request) bool {
	name := (&url.URL{Host: r.Host}).Hostname()
	loopback := strings.EqualFold(name, "localhost") || net.ParseIP(name).IsLoopback()
	if r.TLS != nil {
		return loopback || slices.ContainsFunc(h.Hosts, func(host string) bool { return strings.EqualFold(host, name) })
	}
	local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return loopback && ok && local.IP.IsLoopback()
}

// accepts compares digests, so that the time it takes tells nothing of the token, not even its length.
func (h *Handler) accepts(escaped string) bool {
	token, err := url.PathUnescape(escaped)
	got := sha256.Sum256([]byte(token))
	want := sha256.Sum256([]byte(h.Token))
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1 && err == nil && h.Token != ""
}

func (h *Handler) servePage(w http.ResponseWriter, r *http.Request, id string) {
	reports, err := h.Source.Reports(r.Context())
	s := newSite(reports, "./", h.Live)
	parameters := r.URL.Query()
	p, found := s.page(id, parameters)
	status := http.StatusOK
	if err != nil {
		p = s.problemPage("The reports could not be read", err.Error())
		status = http.StatusInternalServerError
	} else if !found {
		p = s.problemPage("No such page", "The run may have made way for newer ones.")
		status = http.StatusNotFound
	}
	d := document{Title: p.Title, Pages: []page{p}}
	if p.running && parameters.Has("paused") {
		d.Resume = "./" + p.ID
	} else if p.running {
		d.Pause = "./" + p.ID + "?paused"
		w.Header().Set("Refresh", refreshSeconds)
	}
	var body bytes.Buffer
	if err := d.write(&body); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = body.WriteTo(w) // It fails only if the browser has gone.
}

func (s *site) page(id string, parameters url.Values) (p page, found bool) {
	switch id {
	case "", overviewID:
		return s.overviewPage(s.picker("", ""), ""), true
	case comparisonID:
		return s.pickedComparison(parameters.Get("before"), parameters.Get("after"))
	}
	if a := s.application(id); a != nil {
		return s.applicationPage(a), true
	}
	if q := s.query(id); q != nil {
		return s.queryPage(q, s.picker(q.Page, "")), true
	}
	return page{}, false
}

func (s *site) problemPage(title, message string) page {
	return page{ID: "problem", Title: title, Home: s.home(), Problem: message}
}
