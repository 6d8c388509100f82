package dataframe

import (
	"context"

	pb "github.com/dovetail/dovetail/internal/connect/connectpb"
	"github.com/dovetail/dovetail/internal/syntax"
	"github.com/dovetail/dovetail/internal/types"
)

// SparkVersion is the version whose answers dovetail gives.
const SparkVersion = "4.1.2"

// Analyze answers a question about a plan. The response has only Result set.
func (s *Session) Analyze(ctx context.Context, request *pb.AnalyzePlanRequest) (*pb.AnalyzePlanResponse, error) {
	response := &pb.AnalyzePlanResponse{}
	switch a := request.GetAnalyze().(type) {
	case *pb.AnalyzePlanRequest_Schema_:
		q, err := s.Query(ctx, a.Schema.GetPlan().GetRoot())
		if err != nil {
			return nil, err
		}
		response.Result = &pb.AnalyzePlanResponse_Schema_{Schema: &pb.AnalyzePlanResponse_Schema{Schema: ProtoType(types.StructOf(q.Fields()...))}}
	case *pb.AnalyzePlanRequest_SparkVersion_:
		response.Result = &pb.AnalyzePlanResponse_SparkVersion_{SparkVersion: &pb.AnalyzePlanResponse_SparkVersion{Version: SparkVersion}}
	case *pb.AnalyzePlanRequest_DdlParse:
		t, err := syntax.ParseSchema(a.DdlParse.GetDdlString())
		if err != nil {
			return nil, err
		}
		response.Result = &pb.AnalyzePlanResponse_DdlParse{DdlParse: &pb.AnalyzePlanResponse_DDLParse{Parsed: ProtoType(t)}}
	default:
		return s.tableAnalysis(ctx, request)
	}
	return response, nil
}
