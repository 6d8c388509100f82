package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/base/secret"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/run/profile"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
)

// An Observer is told of each query, also one within a command, when it has a plan and starts, and
// again when it ends. The first profile is Unfinished, and the second has its ID, which no other
// query of the engine has. It is called on the query's goroutine, and may keep the profiles.
type Observer func(*profile.Profile)

// Observe sets the session's observer, or removes it if that is nil.
func (s *Session) Observe(observer Observer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.observer = observer
}

// noteSecret keeps a value out of later profiles, if its name suggests a secret.
func (s *Session) noteSecret(name, value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.settings.IsSecret(name) && !slices.Contains(s.secrets, value) {
		s.secrets = append(s.secrets, value)
	}
}

// noteSecrets is noteSecret for each of some options.
func (s *Session) noteSecrets(options map[string]string) {
	for key, value := range options {
		s.noteSecret(key, value)
	}
}

// secrets returns the values that the statement's profiles leave out.
func (s *statement) secrets() []string {
	s.session.mu.Lock()
	defer s.session.mu.Unlock()
	secrets := slices.Clone(s.session.secrets)
	for key, value := range s.settings.All() {
		if s.settings.IsSecret(key) {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

// A record makes the profiles of one run of a query.
type record struct {
	query    *Query
	id       int
	start    time.Time
	observer Observer
	secrets  []string
}

// startRecord numbers a run of the query, and shows its plan to the observer.
func (q *Query) startRecord(start time.Time, planner *physical.Planner) *record {
	session := q.statement.session
	r := &record{query: q, id: int(session.engine.queries.Add(1)) - 1, start: start}
	session.mu.Lock()
	r.observer = session.observer
	if session.keptQueries != nil {
		session.keptQueries[r.id] = q
	}
	session.mu.Unlock()
	r.secrets = q.statement.secrets()
	if r.observer != nil {
		p := planner.Profile(nil)
		p.State = profile.Unfinished
		r.observer(r.complete(p))
	}
	return r
}

func (r *record) end(p *profile.Profile, err error) {
	p.State = profile.Succeeded
	if err != nil {
		p.State = profile.Failed
		p.Failure = secret.Mask(err.Error())
	}
	r.publish(p)
}

// publish makes a finished profile the query's, and shows it to the observer.
func (r *record) publish(p *profile.Profile) {
	r.complete(p)
	state := r.query.state
	state.mu.Lock()
	state.profile = p
	state.mu.Unlock()
	if r.observer != nil {
		r.observer(p)
	}
}

// complete adds what only the statement knows, and takes out secrets.
func (r *record) complete(p *profile.Profile) *profile.Profile {
	s := r.query.statement
	p.ID = r.id
	p.Start = r.start
	p.SQL = secret.Mask(strings.TrimSpace(s.text))
	given := maps.Collect(s.settings.All())
	given[plannerKey] = string(s.values.Planner)
	p.Settings = profile.Allowed(given)
	p.AddNotes(r.query.Warnings())
	hide := secret.Hider(r.secrets)
	p.Rewrite(hide)
	p.Description = firstWords(cmp.Or(p.SQL, hide(secret.Mask(s.description))))
	return p
}

const plannerKey = "dovetail.planner"

// firstWords returns the start of a statement, on one line.
func firstWords(sql string) string {
	const most = 100
	var line []rune
	for word := range strings.FieldsSeq(sql) {
		line = append(line, []rune(word)...)
		line = append(line, ' ')
		if len(line) > most+1 {
			return string(line[:most]) + "..."
		}
	}
	return strings.TrimSpace(string(line))
}

// KeepQueries has the session keep each query that gets a profile from now on, and no earlier one, for Kept.
func (s *Session) KeepQueries() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.keptQueries = map[int]*Query{}
}

// Kept returns the query whose profile has the ID, or nil.
func (s *Session) Kept(id int) *Query {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.keptQueries[id]
}

// Plan is Prepare for a statement that has a query, and is not to be carried out. The query is planned and gets
// a profile, and the result has no rows.
func (s *Session) Plan(ctx context.Context, text sqlerr.Span) (q *Query, err error) {
	err = s.withParsed(text, Params{}, func(statement *statement, parsed syntax.Statement) error {
		query := syntax.QueryOf(parsed)
		if query == nil {
			return sqlerr.Unsupported("planning a statement that has no query")
		}
		q = statement.newQuery(&plan.Values{})
		return statement.publishPlan(ctx, query)
	})
	return q, err
}

func (s *statement) publishPlan(ctx context.Context, query *syntax.Query) error {
	q, err := s.bind(ctx, query)
	if err != nil {
		return err
	}
	planned, err := q.planOnly(ctx)
	if err != nil {
		return err
	}
	p := planned.planner.Profile(nil)
	p.State = profile.Planned
	q.startRecord(time.Now(), planned.planner).publish(p)
	return nil
}
