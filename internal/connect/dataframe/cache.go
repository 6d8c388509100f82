package dataframe

import (
	"crypto/rand"
	"slices"
	"strings"

	pb "github.com/dovetail/dovetail/internal/connect/connectpb"
	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/syntax"
)

// cacheMatcher is what a translator has worked out to find the cached parts of its plans.
type cacheMatcher struct {
	keys   []string // of the session's caches; nil until they are needed
	shapes map[*pb.Relation]shape
}

// markCached returns the tree of a relation, marked if that is cached.
func (t *translator) markCached(r *pb.Relation, tree syntax.Relation) syntax.Relation {
	if t.caches.keys == nil {
		t.caches.keys = append([]string{}, t.session.engine.CacheKeys()...)
	}
	if len(t.caches.keys) == 0 {
		return tree
	}
	s := t.shapeOf(r)
	if !slices.ContainsFunc(t.caches.keys, func(key string) bool { return strings.HasPrefix(key, string(s[:])) }) {
		return tree
	}
	return &syntax.Cached{Input: tree, Key: t.cacheKey(r)}
}

func (t *translator) createView(c *pb.CreateDataFrameViewCommand) error {
	name, err := syntax.ParseTableName(c.GetName())
	if err != nil {
		return sqlerr.New("_LEGACY_ERROR_TEMP_1321", "%q is not a name for a view", c.GetName())
	}
	if len(name) > 1 {
		return sqlerr.New("TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS", "the name of a temporary view has one part, and %s has more", c.GetName())
	}
	tree, err := t.relation(c.GetInput())
	if err != nil {
		return err
	}
	if _, ok := tree.(*syntax.Cached); !ok { // It may be cached later.
		tree = &syntax.Cached{Input: tree, Key: t.cacheKey(c.GetInput())}
	}
	return t.carryOut(&syntax.CreateView{Name: name[0], Replace: c.GetReplace(), Global: c.GetIsGlobal(), Frozen: true, Query: tree}, "createTempView")
}

// wholeTable returns the table or view that a relation is, if it is one. Caching the relation is then caching that.
func (t *translator) wholeTable(r *pb.Relation) (engine.TableInfo, bool) {
	named := r.GetRead().GetNamedTable()
	if named == nil || len(named.GetOptions()) > 0 {
		return engine.TableInfo{}, false
	}
	table, err := t.findTable(named.GetUnparsedIdentifier(), nil)
	return table, err == nil
}

func (t *translator) persist(r *pb.Relation, level *pb.StorageLevel) error {
	if table, ok := t.wholeTable(r); ok {
		return t.session.engine.CacheTable(t.ctx, table, level)
	}
	if _, err := t.session.Query(t.ctx, r); err != nil {
		return err
	}
	t.session.engine.Persist(t.cacheKey(r), level)
	return nil
}

func (t *translator) unpersist(r *pb.Relation) error {
	if _, ok := t.wholeTable(r); ok {
		return t.actOnTable(syntax.Uncache, r.GetRead().GetNamedTable().GetUnparsedIdentifier())
	}
	t.session.engine.Unpersist(t.cacheKey(r))
	return nil
}

func (t *translator) storageLevel(r *pb.Relation) *pb.StorageLevel {
	level, isCached := t.session.engine.StorageLevel(t.cacheKey(r))
	if table, ok := t.wholeTable(r); ok {
		level, isCached = t.session.engine.TableLevel(table)
	}
	if given, _ := level.(*pb.StorageLevel); given != nil {
		return given
	}
	return &pb.StorageLevel{UseDisk: isCached, UseMemory: isCached, Deserialized: isCached, Replication: 1}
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
