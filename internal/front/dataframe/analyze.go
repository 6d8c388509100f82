package dataframe

import (
	"cmp"
	"context"
	"encoding/binary"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/engine"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// SparkVersion is the version whose answers dovetail gives.
const SparkVersion = "4.1.2"

// Analyze answers a question about a plan. The response has only Result set.
func (s *Session) Analyze(ctx context.Context, request *pb.AnalyzePlanRequest) (_ *pb.AnalyzePlanResponse, err error) {
	var queries []*engine.Query
	for _, plan := range plansOf(request) {
		q, err := s.Query(ctx, plan.GetRoot())
		if err != nil {
			return nil, err
		}
		queries = append(queries, q)
	}
	response := &pb.AnalyzePlanResponse{}
	switch a := request.GetAnalyze().(type) {
	case *pb.AnalyzePlanRequest_Schema_:
		result := &pb.AnalyzePlanResponse_Schema{Schema: Schema(queries[0])}
		response.Result = &pb.AnalyzePlanResponse_Schema_{Schema: result}
	case *pb.AnalyzePlanRequest_Explain_:
		result := &pb.AnalyzePlanResponse_Explain{}
		result.ExplainString, err = s.translator(ctx).explain(a.Explain)
		response.Result = &pb.AnalyzePlanResponse_Explain_{Explain: result}
	case *pb.AnalyzePlanRequest_IsLocal_:
		root := a.IsLocal.GetPlan().GetRoot()
		isLocal := root.GetLocalRelation() != nil || root.GetCachedLocalRelation() != nil ||
			root.GetChunkedCachedLocalRelation() != nil
		response.Result = &pb.AnalyzePlanResponse_IsLocal_{IsLocal: &pb.AnalyzePlanResponse_IsLocal{IsLocal: isLocal}}
	case *pb.AnalyzePlanRequest_IsStreaming_:
		response.Result = &pb.AnalyzePlanResponse_IsStreaming_{IsStreaming: &pb.AnalyzePlanResponse_IsStreaming{}}
	case *pb.AnalyzePlanRequest_InputFiles_:
		result := &pb.AnalyzePlanResponse_InputFiles{Files: inputURIs(queries[0])}
		response.Result = &pb.AnalyzePlanResponse_InputFiles_{InputFiles: result}
	case *pb.AnalyzePlanRequest_SameSemantics_:
		result := &pb.AnalyzePlanResponse_SameSemantics{Result: queries[0].Identity() == queries[1].Identity()}
		response.Result = &pb.AnalyzePlanResponse_SameSemantics_{SameSemantics: result}
	case *pb.AnalyzePlanRequest_SemanticHash_:
		identity := queries[0].Identity()
		result := &pb.AnalyzePlanResponse_SemanticHash{Result: int32(binary.LittleEndian.Uint32(identity[:]))}
		response.Result = &pb.AnalyzePlanResponse_SemanticHash_{SemanticHash: result}
	case *pb.AnalyzePlanRequest_SparkVersion_:
		result := &pb.AnalyzePlanResponse_SparkVersion{Version: SparkVersion}
		response.Result = &pb.AnalyzePlanResponse_SparkVersion_{SparkVersion: result}
	case *pb.AnalyzePlanRequest_DdlParse:
		var t types.Type
		t, err = syntax.ParseSchema(a.DdlParse.GetDdlString())
		response.Result = &pb.AnalyzePlanResponse_DdlParse{DdlParse: &pb.AnalyzePlanResponse_DDLParse{Parsed: ProtoType(t)}}
	case *pb.AnalyzePlanRequest_JsonToDdl:
		var fields []types.Field
		fields, err = schemaFields(a.JsonToDdl.GetJsonString())
		result := &pb.AnalyzePlanResponse_JsonToDDL{DdlString: types.ColumnsDDL(fields)}
		response.Result = &pb.AnalyzePlanResponse_JsonToDdl{JsonToDdl: result}
	default:
		return s.tableAnalysis(ctx, request)
	}
	return response, err
}

// plansOf returns the plans that must be bound for a request to be answered.
func plansOf(request *pb.AnalyzePlanRequest) []*pb.Plan {
	switch a := request.GetAnalyze().(type) {
	case *pb.AnalyzePlanRequest_Schema_:
		return []*pb.Plan{a.Schema.GetPlan()}
	case *pb.AnalyzePlanRequest_IsLocal_:
		return []*pb.Plan{a.IsLocal.GetPlan()}
	case *pb.AnalyzePlanRequest_IsStreaming_:
		return []*pb.Plan{a.IsStreaming.GetPlan()}
	case *pb.AnalyzePlanRequest_InputFiles_:
		return []*pb.Plan{a.InputFiles.GetPlan()}
	case *pb.AnalyzePlanRequest_SemanticHash_:
		return []*pb.Plan{a.SemanticHash.GetPlan()}
	case *pb.AnalyzePlanRequest_SameSemantics_:
		return []*pb.Plan{a.SameSemantics.GetTargetPlan(), a.SameSemantics.GetOtherPlan()}
	}
	return nil
}

// Schema returns the columns of a query with their metadata.
func Schema(q *engine.Query) *pb.DataType {
	schema := ProtoType(types.StructOf(q.Fields()...))
	for i, metadata := range q.Metadata() {
		if metadata != "" {
			schema.GetStruct().GetFields()[i].Metadata = &metadata
		}
	}
	return schema
}

func (t *translator) explain(request *pb.AnalyzePlanRequest_Explain) (explained string, err error) {
	root := request.GetPlan().GetRoot()
	tree, err := t.relation(root)
	if err != nil {
		return "", err
	}
	// No code is generated, so that mode shows the plan.
	mode := map[pb.AnalyzePlanRequest_Explain_ExplainMode]syntax.ExplainMode{
		pb.AnalyzePlanRequest_Explain_EXPLAIN_MODE_EXTENDED:  syntax.ExplainExtended,
		pb.AnalyzePlanRequest_Explain_EXPLAIN_MODE_COST:      syntax.ExplainCost,
		pb.AnalyzePlanRequest_Explain_EXPLAIN_MODE_FORMATTED: syntax.ExplainFormatted,
	}[request.GetExplainMode()]
	statement := &syntax.Explain{Mode: mode, Query: &syntax.Query{Relation: tree}}
	q, err := t.session.engine.PrepareTree(t.ctx, statement, describe(root), engine.Params{})
	if err != nil {
		return "", err
	}
	err = q.Run(t.ctx, func(b *vector.Batch) error {
		columns, err := b.LoadAll(nil)
		if err != nil {
			return err
		}
		explained = strings.Clone(columns[0].Value(0).Str)
		return nil
	})
	return explained, err
}

func inputURIs(q *engine.Query) []string {
	files := q.InputFiles()
	for i, path := range files {
		if !strings.Contains(path, "://") {
			absolute, _ := filepath.Abs(path)
			files[i] = (&url.URL{Scheme: "file", Path: cmp.Or(absolute, path)}).String()
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}
