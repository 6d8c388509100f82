package runstore

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/dovetail/dovetail/internal/run/profile"
)

// NewRun returns an application of ours that starts now, with an ID that sorts by time.
func NewRun(name, version string, cores int) profile.Application {
	now := time.Now()
	id := now.Format("20060102-150405-") + strings.ToLower(rand.Text()[:6])
	return profile.Application{ID: id, Name: name, Engine: profile.Dovetail, Version: version, Start: now, Cores: cores}
}

// A Recorder gathers those queries of a run that have a join. It is safe for concurrent use.
type Recorder struct {
	store Store

	mu             sync.Mutex
	run            file[json.RawMessage]
	bytes, dropped int
	isUnsaved      bool
}

// Record returns a recorder, which touches nothing until it has a query to save.
func (s Store) Record(run profile.Application) *Recorder {
	return &Recorder{store: s, run: file[json.RawMessage]{Version: FormatVersion, Application: run}}
}

// Observe takes a query, if it has ended and has a join.
func (r *Recorder) Observe(p *profile.Profile) {
	if p.State == profile.Unfinished || !hasJoin(p) {
		return
	}
	encoded, err := json.Marshal(p)
	if err != nil || len(encoded) > MaxRunBytes {
		encoded, _ = json.Marshal(abridged(p)) // It has no number that JSON lacks.
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.run.Queries = append(r.run.Queries, encoded)
	r.bytes += len(encoded)
	r.isUnsaved = true
	r.run.Elapsed = time.Since(r.run.Start)
	for r.bytes > MaxRunBytes {
		r.bytes -= len(r.run.Queries[0])
		r.run.Queries[0] = nil // The array would keep it alive.
		r.run.Queries = r.run.Queries[1:]
		r.dropped++
	}
}

func hasJoin(p *profile.Profile) (has bool) {
	p.Plan.Walk(func(n *profile.Node) { has = has || n.Join != nil })
	return has
}

func abridged(p *profile.Profile) *profile.Profile {
	const maxFailureBytes = 4 << 10
	return &profile.Profile{
		ID:          p.ID,
		Description: p.Description,
		Start:       p.Start,
		State:       p.State,
		Failure:     p.Failure[:min(len(p.Failure), maxFailureBytes)],
		Elapsed:     p.Elapsed,
		Abridged:    true,
		Plan:        &profile.Node{Name: p.Plan.Name},
	}
}

// Save stores the run as it stands, unless nothing is new.
func (r *Recorder) Save() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.isUnsaved {
		return nil
	}
	r.isUnsaved = false
	if r.dropped > 0 {
		r.run.Damage = fmt.Sprintf("its first %d queries with a join were dropped, to keep it within %d MiB",
			r.dropped, MaxRunBytes>>20)
	}
	content, err := json.Marshal(r.run)
	if err != nil {
		return err
	}
	return r.store.save(r.run.ID, content)
}
