package sparkconnect

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/dovetail/dovetail/internal/run/connectpb"
)

const tasks = 3

// A step is what the server does with one call of a job: it sends some responses, and ends the stream with an error
// or nil.
type step struct {
	responses int
	err       error
}

// A scriptedSpark has one response for each task and a last that says so, and notes the calls that it gets.
type scriptedSpark struct {
	pb.UnimplementedSparkConnectServiceServer
	mu           sync.Mutex
	steps        []step // the last repeats
	shipFailures int
	calls        []string
}

func (s *scriptedSpark) note(call string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, call)
}

func (s *scriptedSpark) AddArtifacts(stream pb.SparkConnectService_AddArtifactsServer) (err error) {
	for s.note("ship"); err == nil; {
		_, err = stream.Recv()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.shipFailures--; s.shipFailures >= 0 || !errors.Is(err, io.EOF) {
		return status.Error(codes.Unavailable, "gone")
	}
	return stream.SendAndClose(&pb.AddArtifactsResponse{
		Artifacts: []*pb.AddArtifactsResponse_ArtifactSummary{{IsCrcSuccessful: true}},
	})
}

func (s *scriptedSpark) ExecutePlan(
	request *pb.ExecutePlanRequest, stream pb.SparkConnectService_ExecutePlanServer,
) error {
	if options := request.GetRequestOptions(); len(options) == 0 || !options[0].GetReattachOptions().GetReattachable() {
		return errors.New("the job is not reattachable")
	}
	s.note("execute")
	return s.send(stream, 0)
}

func (s *scriptedSpark) ReattachExecute(
	request *pb.ReattachExecuteRequest, stream pb.SparkConnectService_ReattachExecuteServer,
) error {
	s.note("reattach" + request.GetLastResponseId())
	last, _ := strconv.Atoi(request.GetLastResponseId())
	return s.send(stream, last)
}

func (s *scriptedSpark) ReleaseExecute(
	_ context.Context, request *pb.ReleaseExecuteRequest,
) (*pb.ReleaseExecuteResponse, error) {
	if request.GetReleaseAll() != nil {
		s.note("release")
	}
	return &pb.ReleaseExecuteResponse{}, nil
}

func (s *scriptedSpark) send(stream pb.SparkConnectService_ExecutePlanServer, last int) error {
	s.mu.Lock()
	next := s.steps[0]
	s.steps = s.steps[min(1, len(s.steps)-1):]
	s.mu.Unlock()
	complete := &pb.ExecutePlanResponse_ResultComplete_{ResultComplete: &pb.ExecutePlanResponse_ResultComplete{}}
	for id := last + 1; id <= last+next.responses; id++ {
		response := &pb.ExecutePlanResponse{ResponseId: strconv.Itoa(id), ResponseType: complete}
		if id <= tasks {
			data, err := batchOf(strconv.Itoa(id))
			if err != nil {
				return err
			}
			response.ResponseType = &pb.ExecutePlanResponse_ArrowBatch_{
				ArrowBatch: &pb.ExecutePlanResponse_ArrowBatch{RowCount: 1, Data: data},
			}
		}
		if err := stream.Send(response); err != nil {
			return err
		}
	}
	return next.err
}

func batchOf(line string) ([]byte, error) {
	schema := arrow.NewSchema([]arrow.Field{{Name: "line", Type: arrow.BinaryTypes.String}}, nil)
	builder := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	builder.Field(0).(*array.StringBuilder).Append(line)
	var data bytes.Buffer
	w := ipc.NewWriter(&data, ipc.WithSchema(schema))
	err := errors.Join(w.Write(builder.NewRecordBatch()), w.Close())
	return data.Bytes(), err
}

func connectTo(t *testing.T, scripted *scriptedSpark) *Spark {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	path := filepath.Join(t.TempDir(), "program")
	if err := errors.Join(err, os.WriteFile(path, []byte("program"), 0o600)); err != nil {
		t.Fatal(err)
	}
	server := grpc.NewServer()
	pb.RegisterSparkConnectServiceServer(server, scripted)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	s := &Spark{address: address{endpoint: listener.Addr().String()}, program: program(path), session: &session{id: "first"}, patience: 4 * firstWait}
	if s.conn, err = s.address.dial(); err != nil {
		t.Fatal(err)
	}
	s.service = pb.NewSparkConnectServiceClient(s.conn)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func TestAJobOutlastsItsStreams(t *testing.T) {
	internal := func(class string) error { return status.Error(codes.Internal, "["+class+"] It failed.") }
	busy := func(delay time.Duration) error {
		failure, err := status.New(codes.ResourceExhausted, "busy").WithDetails(&errdetails.RetryInfo{RetryDelay: durationpb.New(delay)})
		return cmp.Or(err, failure.Err())
	}
	gone, unknown, whole := status.Error(codes.Unavailable, "gone"), internal("INVALID_HANDLE.OPERATION_NOT_FOUND"), step{tasks + 1, nil}
	for _, test := range []struct {
		name         string
		shipFailures int
		steps        []step
		calls, want  string
	}{
		{"streams that end early", 0, []step{{0, nil}, {2, nil}, {2, nil}}, "ship execute reattach reattach2 release", "123"},
		{"more breaks than one patience allows", 0, []step{{1, gone}}, "ship execute reattach1 reattach2 reattach3 release", "123"},
		{"a displaced stream", 0, []step{{1, internal("INVALID_CURSOR.DISCONNECTED")}, {3, nil}}, "ship execute reattach1 release", "123"},
		{"a request that never arrived", 0, []step{{0, gone}, {0, unknown}, whole}, "ship execute reattach execute release", "123"},
		{"a busy server", 0, []step{{0, busy(time.Millisecond)}, whole}, "ship execute reattach release", "123"},
		{"a broken upload", 1, []step{whole}, "ship ship execute release", "123"},
		{"an expired session", 0, []step{{0, internal("INVALID_HANDLE.SESSION_CLOSED")}, whole}, "ship execute release ship execute release", "123"},

		{"a server that stays away", 0, []step{{0, gone}}, "ship execute reattach reattach release", "CLUSTER_UNAVAILABLE"},
		{"a server that is busy for long", 0, []step{{0, busy(time.Hour)}}, "ship execute release", "busy"},
		{"a job lost after it answered", 0, []step{{1, gone}, {0, unknown}}, "ship execute reattach1 release", "OPERATION_NOT_FOUND"},
		{"a failed job", 0, []step{{0, internal("TASK_FAILED")}}, "ship execute release", "TASK_FAILED"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			server, got := &scriptedSpark{steps: test.steps, shipFailures: test.shipFailures}, ""
			err := connectTo(t, server).Run(t.Context(), "ticket", 0, tasks, func(line string) error { got += line; return nil })
			if err == nil && got != test.want || err != nil && (test.want == "123" || !strings.Contains(err.Error(), test.want)) {
				t.Errorf("got %s, %v; want %s", got, err, test.want)
			}
			server.mu.Lock()
			defer server.mu.Unlock()
			if calls := fmt.Sprint(server.calls); calls != "["+test.calls+"]" {
				t.Errorf("the calls were %s, not %s", calls, test.calls)
			}
		})
	}
}
