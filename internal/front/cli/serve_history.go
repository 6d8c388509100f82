package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/dovetail/dovetail/internal/doctor"
	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/run/profile"
)

// The bounds of the finished queries that a server remembers, for those with a join and again for those without.
const maxKeptQueries, maxKeptBytes = 500, 8 << 20

// A history is a server's running and latest queries. Each session is an application of its own.
type history struct {
	server   profile.Application
	recorder runRecorder

	mu            sync.Mutex
	sessions      int
	running       map[int]keptQuery
	joins, others keptQueries // apart, so that small queries do not push out the findings
}

type keptQuery struct {
	profile *profile.Profile
	session *profile.Application // without queries
	bytes   int                  // as JSON
}

type keptQueries struct {
	queries []keptQuery // the oldest first
	bytes   int
}

func (k *keptQueries) add(q keptQuery) {
	k.queries = append(k.queries, q)
	k.bytes += q.bytes
	for len(k.queries) > maxKeptQueries || k.bytes > maxKeptBytes {
		k.bytes -= k.queries[0].bytes
		k.queries[0] = keptQuery{} // Or the slice's array would keep the profile alive.
		k.queries = k.queries[1:]
	}
}

func newHistory(server profile.Application, recorder runRecorder) *history {
	return &history{server: server, recorder: recorder, running: map[int]keptQuery{}}
}

// observer returns the observer of a new session's queries.
func (h *history) observer(session *engine.Session) engine.Observer {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.sessions++
	app := h.server
	app.ID = fmt.Sprintf("%s-%d", app.ID, h.sessions)
	app.Start = time.Now()
	return func(p *profile.Profile) {
		h.recorder.observe(p)
		q := keptQuery{profile: p, session: &app}
		kept := &h.others
		if p.State != profile.Unfinished {
			encoded, _ := json.Marshal(p)
			q.bytes = len(encoded)
			p.Plan.Walk(func(n *profile.Node) {
				if n.Join != nil {
					kept = &h.joins
				}
			})
		}
		name, _ := session.Settings().Get("spark.app.name")
		h.mu.Lock()
		defer h.mu.Unlock()
		app.Name = cmp.Or(name, app.Name)
		app.Elapsed = time.Since(app.Start)
		h.running[p.ID] = q
		if p.State != profile.Unfinished {
			delete(h.running, p.ID)
			kept.add(q)
		}
	}
}

// Reports returns one for each session, the newest first.
func (h *history) Reports(context.Context) (reports []*doctor.Report, err error) {
	sessions := map[string]*profile.Application{}
	for _, q := range h.snapshot() {
		if sessions[q.session.ID] == nil {
			sessions[q.session.ID] = q.session
		}
		app := sessions[q.session.ID]
		app.Queries = append(app.Queries, q.profile)
	}
	for _, app := range sessions {
		reports = append(reports, doctor.Diagnose(app))
	}
	slices.SortFunc(reports, func(a, b *doctor.Report) int { return b.Application.Start.Compare(a.Application.Start) })
	return reports, nil
}

// whole returns the queries of all sessions as one application.
func (h *history) whole() *profile.Application {
	app := h.server
	app.Elapsed = time.Since(app.Start)
	for _, q := range h.snapshot() {
		app.Queries = append(app.Queries, q.profile)
	}
	return &app
}

// snapshot returns the queries in the order in which they started, each with a copy of its session.
func (h *history) snapshot() []keptQuery {
	h.mu.Lock()
	defer h.mu.Unlock()
	all := slices.AppendSeq(slices.Concat(h.joins.queries, h.others.queries), maps.Values(h.running))
	for i, q := range all {
		all[i].session = new(*q.session)
	}
	slices.SortFunc(all, func(a, b keptQuery) int { return cmp.Compare(a.profile.ID, b.profile.ID) })
	return all
}
