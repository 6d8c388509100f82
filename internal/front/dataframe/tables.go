package dataframe

import (
	"context"
	"sync"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
	"github.com/dovetail/dovetail/internal/sql/syntax"
)

// tableState finds the rows that the engine's session holds for the client, and frees when it is closed.
type tableState struct {
	local       sync.Map // *localRows, by what the client sent
	checkpoints sync.Map // *syntax.Kept, by the id that the client was given
	created     sync.Map // the plan ids of the calls of createTable that have been carried out
}

func (s *tableState) close() error {
	s.local.Clear()
	s.checkpoints.Clear()
	return nil
}

// tableRelation translates the relations that read or hold rows, or summarize them.
func (t *translator) tableRelation(r *pb.Relation) (syntax.Relation, error) {
	switch k := r.GetRelType().(type) {
	case *pb.Relation_LocalRelation:
		return t.localRelation(k.LocalRelation)
	case *pb.Relation_CachedLocalRelation:
		return t.cachedLocalRelation(k.CachedLocalRelation)
	case *pb.Relation_ChunkedCachedLocalRelation:
		return t.chunkedLocalRelation(k.ChunkedCachedLocalRelation)
	case *pb.Relation_CachedRemoteRelation:
		return t.checkpointed(k.CachedRemoteRelation)
	case *pb.Relation_Read:
		return t.read(k.Read)
	case *pb.Relation_ShowString:
		return t.showString(k.ShowString)
	case *pb.Relation_HtmlString:
		return t.htmlString(k.HtmlString)
	case *pb.Relation_Catalog:
		return t.catalog(k.Catalog, r.GetCommon())
	case *pb.Relation_FillNa:
		return t.fillNA(k.FillNa)
	case *pb.Relation_DropNa:
		return t.dropNA(k.DropNa)
	case *pb.Relation_Replace:
		return t.replaceValues(k.Replace)
	}
	return t.statRelation(r)
}

// tableCommand carries out any command but SQL.
func (t *translator) tableCommand(c *pb.Command) ([]*pb.ExecutePlanResponse, error) {
	switch k := c.GetCommandType().(type) {
	case *pb.Command_CreateDataframeView:
		return nil, t.createView(k.CreateDataframeView)
	case *pb.Command_WriteOperation:
		return nil, t.write(k.WriteOperation)
	case *pb.Command_WriteOperationV2:
		return nil, t.writeTo(k.WriteOperationV2)
	case *pb.Command_CheckpointCommand:
		return t.checkpoint(k.CheckpointCommand)
	case *pb.Command_RemoveCachedRemoteRelationCommand:
		id := k.RemoveCachedRemoteRelationCommand.GetRelation().GetRelationId()
		if kept, ok := t.session.tables.checkpoints.LoadAndDelete(id); ok {
			t.session.engine.Release(kept.(*syntax.Kept))
		}
		return nil, nil
	}
	if c.GetWriteStreamOperationStart() != nil {
		return nil, sqlerr.Unsupported("streaming: writeStream")
	}
	if f := c.GetRegisterFunction(); f.GetPythonUdf() != nil {
		return nil, sqlerr.Unsupported("Python UDFs: registering the function `%s`", f.GetFunctionName())
	}
	return nil, sqlerr.Unsupported("the command %s", kindOf(c, "command_type"))
}

// tableAnalysis answers the requests about caches, and printSchema.
func (s *Session) tableAnalysis(
	ctx context.Context, request *pb.AnalyzePlanRequest,
) (response *pb.AnalyzePlanResponse, err error) {
	response = &pb.AnalyzePlanResponse{}
	t := s.translator(ctx)
	switch a := request.GetAnalyze().(type) {
	case *pb.AnalyzePlanRequest_TreeString_:
		q, err := s.Query(ctx, a.TreeString.GetPlan().GetRoot())
		if err != nil {
			return nil, err
		}
		tree := &pb.AnalyzePlanResponse_TreeString{TreeString: schemaTree(q.Fields(), int(a.TreeString.GetLevel()))}
		response.Result = &pb.AnalyzePlanResponse_TreeString_{TreeString: tree}
	case *pb.AnalyzePlanRequest_Persist_:
		err = t.persist(a.Persist.GetRelation(), a.Persist.GetStorageLevel())
		response.Result = &pb.AnalyzePlanResponse_Persist_{Persist: &pb.AnalyzePlanResponse_Persist{}}
	case *pb.AnalyzePlanRequest_Unpersist_:
		err = t.unpersist(a.Unpersist.GetRelation())
		response.Result = &pb.AnalyzePlanResponse_Unpersist_{Unpersist: &pb.AnalyzePlanResponse_Unpersist{}}
	case *pb.AnalyzePlanRequest_GetStorageLevel_:
		level := &pb.AnalyzePlanResponse_GetStorageLevel{}
		level.StorageLevel, err = t.storageLevel(a.GetStorageLevel.GetRelation())
		response.Result = &pb.AnalyzePlanResponse_GetStorageLevel_{GetStorageLevel: level}
	default:
		return nil, sqlerr.Unsupported("the analysis %s", kindOf(request, "analyze"))
	}
	return response, err
}

// runStatement runs a statement that gives no rows.
func (t *translator) runStatement(statement syntax.Statement, description string) error {
	_, err := t.session.engine.PrepareTree(t.ctx, statement, description, engine.Params{})
	return err
}
