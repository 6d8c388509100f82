package connect

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"unicode/utf8"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/dovetail/dovetail/internal/base/secret"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
)

const (
	// A status travels twice in headers, escaped, and clients may refuse more than 8 KiB of those.
	maxStatusBytes = 1 << 10
	maxDetailBytes = 64 << 10
	// keptErrors is how many of a session's latest errors have details to fetch.
	keptErrors = 64
)

// describe returns an error as Spark's exception.
func describe(err error) *pb.FetchErrorDetailsResponse_Error {
	known, ok := errors.AsType[*sqlerr.Error](err)
	if !ok {
		return &pb.FetchErrorDetailsResponse_Error{
			ErrorTypeHierarchy: hierarchy(sqlerr.SparkException),
			Message:            clip(secret.MaskURLs(err.Error()), maxDetailBytes),
		}
	}
	throwable := &pb.FetchErrorDetailsResponse_SparkThrowable{
		ErrorClass:        &known.Condition,
		MessageParameters: map[string]string{},
	}
	for name, value := range known.Parameters {
		throwable.MessageParameters[name] = clip(value, maxDetailBytes)
	}
	message := "[" + known.Condition + "] " + clip(known.Message, maxDetailBytes)
	if state := sqlerr.ConditionOf(known).State; state != "" {
		throwable.SqlState = &state
		message += " SQLSTATE: " + state
	}
	if span := known.Span; !span.IsZero() {
		text := secret.Mask(span.Text)
		excerpt := strings.ToValidUTF8(span.Excerpt(), "\uFFFD")
		message += "\n" + excerpt
		throwable.QueryContexts = []*pb.FetchErrorDetailsResponse_QueryContext{{
			StartIndex: int32(utf8.RuneCountInString(text[:span.Start])),
			StopIndex:  int32(utf8.RuneCountInString(text[:span.End]) - 1),
			Fragment:   clip(text[span.Start:span.End], maxDetailBytes),
			Summary:    excerpt,
		}}
	}
	return &pb.FetchErrorDetailsResponse_Error{
		ErrorTypeHierarchy: hierarchy(exceptionOf(known)),
		Message:            message,
		SparkThrowable:     throwable,
	}
}

// clip returns valid UTF-8, without which a message cannot be encoded.
func clip(text string, bytes int) string {
	if len(text) > bytes {
		text = text[:bytes] + "..."
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// isStatus reports whether err is nil or ready for the client. One that only wraps a status is not: it
// may be a cluster's UNAVAILABLE, which the client would retry.
func isStatus(err error) bool {
	_, ok := err.(interface{ GRPCStatus() *status.Status })
	return ok || err == nil
}

// statusOf returns the error that the client gets. Its details can be fetched with the ID, if that is not empty.
func statusOf(err error, id string) error {
	if isStatus(err) {
		return err
	}
	described := describe(err)
	classes, _ := json.Marshal(described.GetErrorTypeHierarchy())
	info := &errdetails.ErrorInfo{
		Reason:   described.GetErrorTypeHierarchy()[0],
		Domain:   "org.apache.spark",
		Metadata: map[string]string{"classes": string(classes)},
	}
	throwable := described.GetSparkThrowable()
	optional := map[string]string{
		"errorId":    id,
		"errorClass": throwable.GetErrorClass(),
		"sqlState":   throwable.GetSqlState(),
	}
	for key, value := range optional {
		if value != "" {
			info.Metadata[key] = value
		}
	}
	detailed, err := status.New(codes.Internal, clip(described.GetMessage(), maxStatusBytes)).WithDetails(info)
	if err != nil {
		return err
	}
	return detailed.Err()
}

func (v *service) FetchErrorDetails(
	ctx context.Context, r *pb.FetchErrorDetailsRequest,
) (*pb.FetchErrorDetailsResponse, error) {
	return answer(ctx, v.sessions, r, func(_ context.Context, s *session) (*pb.FetchErrorDetailsResponse, error) {
		response := &pb.FetchErrorDetailsResponse{SessionId: s.key.id, ServerSideSessionId: s.serverID}
		if described, ok := s.errors.Get(r.GetErrorId()); ok {
			response.RootErrorIdx = new(int32(0))
			response.Errors = []*pb.FetchErrorDetailsResponse_Error{described}
		}
		return response, nil
	})
}
