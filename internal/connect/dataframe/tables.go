package dataframe

import (
	"context"

	pb "github.com/dovetail/dovetail/internal/connect/connectpb"
	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/syntax"
)

// tableState is the rows that a session holds.
type tableState struct{}

func (*tableState) close() error { return nil }

// tableRelation translates the relations that read or hold rows, or summarize them.
func (t *translator) tableRelation(r *pb.Relation) (syntax.Relation, error) {
	return nil, sqlerr.Unsupported("the relation %s", kindOf(r, "rel_type"))
}

// tableCommand carries out any command but SQL.
func (t *translator) tableCommand(c *pb.Command) ([]*pb.ExecutePlanResponse, error) {
	return nil, sqlerr.Unsupported("the command %s", kindOf(c, "command_type"))
}

// tableAnalysis answers the requests about caches, and printSchema.
func (s *Session) tableAnalysis(_ context.Context, request *pb.AnalyzePlanRequest) (*pb.AnalyzePlanResponse, error) {
	return nil, sqlerr.Unsupported("the analysis %s", kindOf(request, "analyze"))
}
