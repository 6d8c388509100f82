package connect

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/google/uuid"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/dovetail/dovetail/internal/engine"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
)

const testToken = "open sesame"

type testServer struct {
	*Server
	t       *testing.T
	engine  *engine.Engine
	scratch string
	conn    *grpc.ClientConn
}

// start serves on loopback. When the test ends, the budget must be empty.
func start(t *testing.T, memory int64, o Options) *testServer {
	t.Helper()
	s := &testServer{t: t, scratch: t.TempDir()}
	var err error
	s.engine, err = engine.New(engine.Options{
		Memory: memory, Threads: 2, Scratch: s.scratch, Warehouse: t.TempDir(),
		Testing: engine.Testing{ValidatePlans: true},
	})
	must(t, err)
	o.Token = testToken
	s.Server, err = New(s.engine, o)
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	go func() { _ = s.Serve(listener) }()
	// A fixed window, so that what a reader does not take stays with the server.
	s.conn, err = grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithStaticStreamWindowSize(1<<20), grpc.WithStaticConnWindowSize(1<<26))
	must(t, err)
	t.Cleanup(func() {
		_ = s.conn.Close()
		s.Close()
		must(t, s.engine.Close())
	})
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually waits for what happens in the background. The deadline only turns a hang into a message.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never: %s", what)
		}
	}
}

// A client has a session of its own.
type client struct {
	pb.SparkConnectServiceClient
	ctx context.Context
	id  string
}

func (s *testServer) client() client {
	ctx := metadata.AppendToOutgoingContext(s.t.Context(), "authorization", "Bearer "+testToken)
	return client{pb.NewSparkConnectServiceClient(s.conn), ctx, uuid.NewString()}
}

type results = grpc.ServerStreamingClient[pb.ExecutePlanResponse]

func sqlPlan(sql string) *pb.Plan {
	return &pb.Plan{OpType: &pb.Plan_Root{Root: &pb.Relation{RelType: &pb.Relation_Sql{Sql: &pb.SQL{Query: sql}}}}}
}

// execute starts a reattachable operation. A failure to send shows in the stream.
func (c client) execute(ctx context.Context, plan *pb.Plan) (id string, stream results) {
	id = uuid.NewString()
	reattachable := &pb.ExecutePlanRequest_RequestOption_ReattachOptions{
		ReattachOptions: &pb.ReattachOptions{Reattachable: true},
	}
	stream, err := c.ExecutePlan(ctx, &pb.ExecutePlanRequest{
		SessionId: c.id, OperationId: &id, Plan: plan,
		RequestOptions: []*pb.ExecutePlanRequest_RequestOption{{RequestOption: reattachable}},
	})
	if err != nil {
		return id, failedStream{err: err}
	}
	return id, stream
}

type failedStream struct {
	results
	err error
}

func (f failedStream) Recv() (*pb.ExecutePlanResponse, error) { return nil, f.err }

func (c client) reattach(id, after string) results {
	stream, err := c.ReattachExecute(c.ctx, &pb.ReattachExecuteRequest{
		SessionId: c.id, OperationId: id, LastResponseId: &after,
	})
	if err != nil {
		return failedStream{err: err}
	}
	return stream
}

func (c client) release(id string) error {
	_, err := c.ReleaseExecute(c.ctx, &pb.ReleaseExecuteRequest{
		SessionId: c.id, OperationId: id, Release: &pb.ReleaseExecuteRequest_ReleaseAll_{},
	})
	return err
}

func (c client) interrupt(id string) error {
	_, err := c.Interrupt(c.ctx, &pb.InterruptRequest{
		SessionId: c.id, InterruptType: pb.InterruptRequest_INTERRUPT_TYPE_OPERATION_ID,
		Interrupt: &pb.InterruptRequest_OperationId{OperationId: id},
	})
	return err
}

// run returns the first column, which is a BIGINT.
func (c client) run(plan *pb.Plan) ([]int64, error) {
	id, stream := c.execute(c.ctx, plan)
	values, err := readAll(stream)
	if released := c.release(id); err == nil {
		err = released
	}
	return values, err
}

func (c client) sql(sql string) ([]int64, error) { return c.run(sqlPlan(sql)) }

func readAll(stream results) (values []int64, err error) {
	for isComplete := false; ; {
		response, err := stream.Recv()
		if errors.Is(err, io.EOF) && isComplete {
			return values, nil
		}
		if err == nil {
			values, err = appendValues(values, response)
		}
		if isComplete = response.GetResultComplete() != nil; err != nil {
			return values, err
		}
	}
}

func appendValues(values []int64, response *pb.ExecutePlanResponse) ([]int64, error) {
	if response.GetArrowBatch() == nil {
		return values, nil
	}
	reader, err := ipc.NewReader(bytes.NewReader(response.GetArrowBatch().GetData()))
	if err != nil {
		return nil, err
	}
	defer reader.Release()
	for reader.Next() && reader.RecordBatch().NumCols() > 0 {
		values = append(values, reader.RecordBatch().Column(0).(*array.Int64).Int64Values()...)
	}
	return values, reader.Err()
}

func conditionIn(err error) string {
	for _, detail := range status.Convert(err).Details() {
		if info, ok := detail.(*errdetails.ErrorInfo); ok {
			return info.GetMetadata()["errorClass"]
		}
	}
	return ""
}

func wantCondition(t *testing.T, err error, want string) {
	t.Helper()
	if conditionIn(err) != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func wantSequence(t *testing.T, values []int64, n int) {
	t.Helper()
	for i, value := range values {
		if value != int64(i) {
			t.Fatalf("row %d is %d", i, value)
		}
	}
	if len(values) != n {
		t.Fatalf("got %d rows, want %d", len(values), n)
	}
}
