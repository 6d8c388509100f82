package engine

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/dovetail/dovetail/internal/bind"
	"github.com/dovetail/dovetail/internal/dataset"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/plan"
)

// frameState is what a session holds for DataFrames. The session's lock guards it.
type frameState struct {
	owned     []*keptRows
	persisted map[string]*persisted      // by the key of a syntax.Cached
	viewHolds map[*bind.View][]*keptRows // what each temporary view reads
	marked    map[string]any             // the level of each table or view that was cached by its name
	inferred  []inferredTable            // the newest last
	closed    bool
}

// persisted is the cache of a DataFrame.
type persisted struct {
	level any
	rows  *keptRows // nil until a query has needed them
	from  provenance
}

// A provenance is what rows were computed from.
type provenance struct {
	meaning []any
	files   [][]dataset.File
}

func provenanceOf(n *plan.Cached) provenance {
	p := provenance{meaning: slices.Clone(n.Meaning)}
	for _, c := range n.Columns {
		p.meaning = append(p.meaning, c.Type.String())
	}
	plan.Walk(n, func(n plan.Node) {
		if scan, ok := n.(*plan.Scan); ok {
			p.files = append(p.files, scan.Table.Files)
		}
	})
	return p
}

func (p provenance) equal(q provenance) bool {
	return slices.Equal(p.meaning, q.meaning) && reflect.DeepEqual(p.files, q.files)
}

// Persist has the rows under each syntax.Cached of the key computed once, when a query first needs them, and
// again when a view or a file under them has changed. The level is only for StorageLevel to return.
func (s *Session) Persist(key string, level any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.frames.persisted[key] == nil && !s.frames.closed {
		s.frames.persisted[key] = &persisted{level: level}
	}
}

// Unpersist undoes Persist.
func (s *Session) Unpersist(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unpersist(key)
}

func (s *Session) unpersist(key string) {
	if entry := s.frames.persisted[key]; entry != nil {
		s.engine.keeper.release(entry.rows)
		delete(s.frames.persisted, key)
	}
}

// StorageLevel returns what Persist was given with a key, if that still holds.
func (s *Session) StorageLevel(key string) (level any, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if entry := s.frames.persisted[key]; entry != nil {
		return entry.level, true
	}
	return nil, false
}

// CacheKeys returns the keys for which Persist holds.
func (s *Session) CacheKeys() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.frames.persisted))
}

// Refresh has every DataFrame that was cached from one of some files computed again.
func (s *Session) Refresh(isUnder func(path string) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, entry := range s.frames.persisted {
		if slices.ContainsFunc(slices.Concat(entry.from.files...), func(f dataset.File) bool { return isUnder(f.Path) }) {
			s.engine.keeper.release(entry.rows)
			entry.rows, entry.from = nil, provenance{}
		}
	}
}

func (s *Session) unpersistAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key := range s.frames.persisted {
		s.unpersist(key)
	}
	clear(s.frames.marked)
}

func (s *Session) closeFrames() {
	s.mu.Lock()
	s.engine.keeper.release(slices.Concat(append(slices.Collect(maps.Values(s.frames.viewHolds)), s.frames.owned)...)...)
	clear(s.frames.viewHolds)
	s.frames.owned, s.frames.inferred, s.frames.closed = nil, nil, true
	s.mu.Unlock()
	s.unpersistAll()
}

// IsCached implements bind.Sources.
func (s *statement) IsCached(key string) bool {
	_, ok := s.session.StorageLevel(key)
	return ok
}

// A cacheReader puts scans of kept rows in place of a plan's Cached nodes, and holds those rows.
type cacheReader struct {
	query *Query
	fills bool // it computes the rows that are missing
	held  []*keptRows
}

// withCaches returns the query without Cached nodes. All the kept rows that it reads stay until release is called.
func (q *Query) withCaches(ctx context.Context, fills bool) (_ *Query, release func(), err error) {
	keeper, r := &q.statement.session.engine.keeper, &cacheReader{query: q, fills: fills}
	if err := keeper.hold(q.statement.keptRead...); err != nil {
		return nil, nil, err
	}
	release = func() { keeper.release(slices.Concat(r.held, q.statement.keptRead)...) }
	changed := *q
	if changed.plan, err = r.replace(ctx, q.plan); err != nil {
		release()
		return nil, nil, err
	}
	return &changed, release, nil
}

func (r *cacheReader) replace(ctx context.Context, n plan.Node) (_ plan.Node, err error) {
	cached, ok := n.(*plan.Cached)
	if !ok {
		return plan.MapInputs(n, func(input plan.Node) plan.Node {
			if err != nil {
				return input
			}
			var replaced plan.Node
			if replaced, err = r.replace(ctx, input); err != nil {
				return input
			}
			return replaced
		}), err
	}
	rows, err := r.rowsOf(ctx, cached)
	switch {
	case err != nil:
		return nil, err
	case rows == nil:
		return r.replace(ctx, cached.Input)
	}
	r.held = append(r.held, rows)
	return withHintOf(cached.Input, plan.ScanAs(rows.table, cached.Output())), nil
}

// withHintOf gives a scan the hint at the top of the plan that it stands for, as that is meant for a join above.
func withHintOf(n, scan plan.Node) plan.Node {
	switch n.(type) {
	case *plan.Hint:
		return n.WithInputs([]plan.Node{scan})
	case *plan.Project, *plan.Filter:
		return withHintOf(n.Inputs()[0], scan)
	}
	return scan
}

// rowsOf returns the rows of a node, held, or nil if they are to be computed with the rest of the query.
func (r *cacheReader) rowsOf(ctx context.Context, n *plan.Cached) (*keptRows, error) {
	source := r.query.statement.newQuery(n.Input)
	if !slices.EqualFunc(n.Columns, n.Output(), func(a, b expr.Column) bool { return a.ID == b.ID }) {
		return nil, nil
	}
	if !CanKeep(source.Fields()) {
		source.state.warn([]string{"a DataFrame is not cached, as Parquet cannot hold its columns"})
		return nil, nil
	}
	session, from := r.query.statement.session, provenanceOf(n)
	rows, isWanted := session.exchangeCached(n.Key, from, nil)
	if rows != nil || !isWanted || !r.fills {
		return rows, nil
	}
	computed, err := source.keep(ctx, "cache")
	if err != nil {
		return nil, err
	}
	if rows, isWanted = session.exchangeCached(n.Key, from, computed); !isWanted {
		return computed, nil
	}
	if rows != computed { // Another query was quicker, and all must see the same rows.
		session.engine.keeper.release(computed)
	}
	return rows, nil
}

// exchangeCached returns a cache's rows, held, if they have the provenance. Otherwise it takes over those offered, if any.
func (s *Session) exchangeCached(key string, from provenance, offered *keptRows) (rows *keptRows, isWanted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	entry := s.frames.persisted[key]
	if entry == nil {
		return nil, false
	}
	if entry.rows == nil || !entry.from.equal(from) {
		if offered == nil {
			return nil, true
		}
		s.engine.keeper.release(entry.rows)
		entry.rows, entry.from = offered, from
	}
	_ = s.engine.keeper.hold(entry.rows) // The entry holds them, so they are not gone.
	return entry.rows, true
}
