package connect

import (
	"context"
	"slices"

	"github.com/google/uuid"
	"google.golang.org/grpc"

	"github.com/dovetail/dovetail/internal/front/dataframe"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
)

type responseStream = grpc.ServerStreamingServer[pb.ExecutePlanResponse]

// A sender passes on one of an operation's responses.
type sender func(*pb.ExecutePlanResponse) error

func (v *service) AnalyzePlan(ctx context.Context, r *pb.AnalyzePlanRequest) (*pb.AnalyzePlanResponse, error) {
	return answer(ctx, v.sessions, r, func(ctx context.Context, s *session) (*pb.AnalyzePlanResponse, error) {
		if err := expandPlans(r); err != nil {
			return nil, err
		}
		response, err := s.frames.Analyze(ctx, r)
		if err != nil {
			return nil, err
		}
		response.SessionId = s.key.id
		response.ServerSideSessionId = s.serverID
		return response, nil
	})
}

func (v *service) ExecutePlan(r *pb.ExecutePlanRequest, stream responseStream) error {
	return v.sessions.call(stream.Context(), r, func(ctx context.Context, s *session) error {
		o := &operation{id: r.GetOperationId(), tags: r.GetTags()}
		if o.id == "" {
			o.id = uuid.NewString()
		}
		var chunking *pb.ResultChunkingOptions
		for _, option := range r.GetRequestOptions() {
			o.reattachable = o.reattachable || option.GetReattachOptions().GetReattachable()
			if option.GetResultChunkingOptions() != nil {
				chunking = option.GetResultChunkingOptions()
			}
		}
		if err := checkHandle(o.id); err != nil {
			return err
		}
		err := s.start(o, func(ctx context.Context) error {
			send := func(message *pb.ExecutePlanResponse) error { return o.send(ctx, message) }
			return s.execute(ctx, r.GetPlan(), chunking, send)
		})
		if err != nil {
			return err
		}
		return o.stream(ctx, "", stream.Send)
	})
}

// execute runs a plan, and sends its responses and then the metrics that it observed.
func (s *session) execute(ctx context.Context, plan *pb.Plan, chunking *pb.ResultChunkingOptions, send sender) error {
	if err := expand(plan); err != nil {
		return err
	}
	observed, err := s.frames.Observe(ctx, plan, func() error { return s.runPlan(ctx, plan, chunking, send) })
	if err != nil || observed == nil {
		return err
	}
	return send(&pb.ExecutePlanResponse{ObservedMetrics: observed})
}

func (s *session) runPlan(ctx context.Context, plan *pb.Plan, chunking *pb.ResultChunkingOptions, send sender) error {
	if command := plan.GetCommand(); command != nil {
		messages, err := s.frames.Command(ctx, command)
		if err != nil {
			return err
		}
		for _, message := range messages {
			if err := send(message); err != nil {
				return err
			}
		}
		return nil
	}
	if plan.GetRoot() == nil {
		return invalidRequest("the plan is neither a relation nor a command")
	}
	q, err := s.frames.Query(ctx, plan.GetRoot())
	if err != nil {
		return err
	}
	if err := send(&pb.ExecutePlanResponse{Schema: dataframe.Schema(q)}); err != nil {
		return err
	}
	zone, _ := s.engine.Settings().Get("spark.sql.session.timeZone")
	writer := resultWriter{send: send, chunking: chunking}
	return writer.write(ctx, q, zone)
}

func (v *service) ReattachExecute(r *pb.ReattachExecuteRequest, stream responseStream) error {
	return v.sessions.call(stream.Context(), r, func(ctx context.Context, s *session) error {
		o, err := s.operation(r.GetOperationId())
		if err != nil {
			return err
		}
		if !o.reattachable {
			return errNotReattachable()
		}
		return o.stream(ctx, r.GetLastResponseId(), stream.Send)
	})
}

// ReleaseExecute succeeds for what is gone already: clients send it in the background, in any order.
func (v *service) ReleaseExecute(_ context.Context, r *pb.ReleaseExecuteRequest) (*pb.ReleaseExecuteResponse, error) {
	response := &pb.ReleaseExecuteResponse{SessionId: r.GetSessionId()}
	s := v.sessions.find(sessionKey{r.GetUserContext().GetUserId(), r.GetSessionId()})
	if s == nil {
		return response, nil
	}
	response.ServerSideSessionId = s.serverID
	o, _ := s.operation(r.GetOperationId())
	if o == nil {
		return response, nil
	}
	response.OperationId = &o.id
	if until := r.GetReleaseUntil(); until != nil {
		return response, o.responses.release(until.GetResponseId())
	}
	o.end(errAbandoned())
	return response, nil
}

func (v *service) Interrupt(ctx context.Context, r *pb.InterruptRequest) (*pb.InterruptResponse, error) {
	return answer(ctx, v.sessions, r, func(_ context.Context, s *session) (*pb.InterruptResponse, error) {
		var matches func(*operation) bool
		switch r.GetInterruptType() {
		case pb.InterruptRequest_INTERRUPT_TYPE_ALL:
			matches = func(*operation) bool { return true }
		case pb.InterruptRequest_INTERRUPT_TYPE_TAG:
			matches = func(o *operation) bool { return slices.Contains(o.tags, r.GetOperationTag()) }
		case pb.InterruptRequest_INTERRUPT_TYPE_OPERATION_ID:
			matches = func(o *operation) bool { return o.id == r.GetOperationId() }
		default:
			return nil, invalidRequest("the request does not say what to interrupt")
		}
		response := &pb.InterruptResponse{SessionId: s.key.id, ServerSideSessionId: s.serverID}
		for _, o := range s.allOperations() {
			if matches(o) && o.interrupt() {
				response.InterruptedIds = append(response.InterruptedIds, o.id)
			}
		}
		return response, nil
	})
}
