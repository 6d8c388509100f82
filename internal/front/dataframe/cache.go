package dataframe

import (
	"crypto/rand"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
	"github.com/dovetail/dovetail/internal/sql/syntax"
)

// cacheMatcher is what a translator has worked out to find the cached parts of its plans.
type cacheMatcher struct {
	keys   []string // of the session's caches; nil until they are needed
	shapes map[*pb.Relation]shape
}

// mayBeCached reports whether a cache has a relation's shape.
func (t *translator) mayBeCached(r *pb.Relation) bool {
	if t.caches.keys == nil {
		t.caches.keys = append([]string{}, t.session.engine.CacheKeys()...)
	}
	if len(t.caches.keys) == 0 || t.outline != nil {
		return false
	}
	s := t.shapeOf(r)
	return slices.ContainsFunc(t.caches.keys, func(key string) bool { return strings.HasPrefix(key, string(s[:])) })
}

// markCached returns the tree of a relation, marked if that may be cached.
func (t *translator) markCached(r *pb.Relation, tree syntax.Relation) syntax.Relation {
	if !t.mayBeCached(r) {
		return tree
	}
	key, err := t.boundKey(r, tree)
	if err != nil { // What does not bind alone is not cached. If it is wrong, binding the whole says so.
		return tree
	}
	return &syntax.Cached{Input: tree, Key: key}
}

// boundKey returns the cache key of a translated relation, which it binds unless that has been done.
func (t *translator) boundKey(r *pb.Relation, tree syntax.Relation) (string, error) {
	if step := t.metStep(r); step == nil || !step.HasIdentity() {
		if _, err := t.prepare(tree, ""); err != nil {
			return "", err
		}
	}
	return t.cacheKey(r), nil
}

// cacheable returns a relation's tree under the mark of its cache, which need not exist.
func (t *translator) cacheable(r *pb.Relation) (*syntax.Cached, error) {
	tree, err := t.relation(r)
	if err != nil {
		return nil, err
	}
	if cached, ok := tree.(*syntax.Cached); ok {
		return cached, nil
	}
	key, err := t.boundKey(r, tree)
	return &syntax.Cached{Input: tree, Key: key}, err
}

func (t *translator) createView(c *pb.CreateDataFrameViewCommand) error {
	name, err := syntax.ParseTableName(c.GetName())
	if err != nil {
		return sqlerr.LegacyError1321.New("%q is not a name for a view", c.GetName())
	}
	if len(name) > 1 {
		return sqlerr.TempViewNameTooManyNameParts.New(
			"the name of a temporary view has one part, and %s has more", c.GetName())
	}
	tree, err := t.cacheable(c.GetInput()) // It may be cached later.
	if err != nil {
		return err
	}
	view := &syntax.CreateView{Name: name[0], Replace: c.GetReplace(), Global: c.GetIsGlobal(), Frozen: true, Query: tree}
	return t.runStatement(view, "createTempView")
}

// wholeTable returns the table or view that a bound relation is, if it is one.
// Caching the relation is then caching that.
func (t *translator) wholeTable(r *pb.Relation) (engine.TableInfo, bool) {
	named := r.GetRead().GetNamedTable()
	if named == nil || len(named.GetOptions()) > 0 {
		return engine.TableInfo{}, false
	}
	table, err := t.findTable(named.GetUnparsedIdentifier(), nil)
	if err != nil {
		return engine.TableInfo{}, false
	}
	step := t.metStep(r)
	return table, step == nil || table.WasFoundBy(step, t.session.engine.Database())
}

func (t *translator) persist(r *pb.Relation, level *pb.StorageLevel) error {
	cached, err := t.cacheable(r)
	if err != nil {
		return err
	}
	if table, ok := t.wholeTable(r); ok {
		return t.session.engine.CacheTable(t.ctx, table, level)
	}
	return t.session.engine.Persist(t.ctx, cached.Key, cached.Input, level)
}

func (t *translator) unpersist(r *pb.Relation) error {
	cached, err := t.cacheable(r)
	if err != nil {
		return nil //nolint:nilerr // What was cached has a key, even if its table has gone since.
	}
	t.session.engine.Unpersist(cached.Key)
	if _, ok := t.wholeTable(r); ok {
		return t.actOnTable(syntax.Uncache, r.GetRead().GetNamedTable().GetUnparsedIdentifier())
	}
	return nil
}

func (t *translator) storageLevel(r *pb.Relation) (*pb.StorageLevel, error) {
	cached, err := t.cacheable(r)
	if err != nil {
		return nil, err
	}
	level, isCached := t.session.engine.StorageLevel(cached.Key)
	if table, ok := t.wholeTable(r); ok && !isCached {
		level, isCached = t.session.engine.TableLevel(table)
	}
	if given, _ := level.(*pb.StorageLevel); given != nil {
		return given, nil
	}
	return &pb.StorageLevel{UseDisk: isCached, UseMemory: isCached, Deserialized: isCached, Replication: 1}, nil
}

func (t *translator) checkpoint(c *pb.CheckpointCommand) ([]*pb.ExecutePlanResponse, error) {
	q, err := t.session.Query(t.ctx, c.GetRelation())
	if err != nil {
		return nil, err
	}
	kept, err := q.Checkpoint(t.ctx)
	if err != nil {
		return nil, err
	}
	id := rand.Text()
	t.session.tables.checkpoints.Store(id, kept)
	return []*pb.ExecutePlanResponse{{ResponseType: &pb.ExecutePlanResponse_CheckpointCommandResult{
		CheckpointCommandResult: &pb.CheckpointCommandResult{Relation: &pb.CachedRemoteRelation{RelationId: id}},
	}}}, nil
}

func (t *translator) checkpointed(r *pb.CachedRemoteRelation) (syntax.Relation, error) {
	kept, ok := t.session.tables.checkpoints.Load(r.GetRelationId())
	if !ok {
		return nil, invalidPlan("the session has no checkpoint with the id %.80q", r.GetRelationId())
	}
	return &syntax.Kept{ID: kept.(*syntax.Kept).ID}, nil
}
