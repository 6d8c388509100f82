package connect

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
	"github.com/dovetail/dovetail/internal/run/profile"
)

const (
	small   = 64 << 20 // one query at a time
	endless = "SELECT count(*) FROM range(100000000000000) WHERE hash(id) = id % 7"
	// many is rows that are several times what the buffers hold.
	many    = 3_000_000
	manySQL = "SELECT id FROM range(3000000)"
)

func TestEveryCallNeedsTheToken(t *testing.T) {
	s, service := start(t, small, Options{}), pb.SparkConnectService_ServiceDesc
	var methods []string
	for _, method := range service.Methods {
		methods = append(methods, method.MethodName)
	}
	for _, method := range service.Streams {
		methods = append(methods, method.StreamName)
	}
	const right = "Bearer " + testToken
	for _, method := range methods {
		for _, headers := range [][]string{nil, {""}, {"Bearer "}, {testToken}, {right + "x"}, {right[:len(right)-1]}, {"Bearer x", right}, {right}} {
			ctx := metadata.NewOutgoingContext(t.Context(), metadata.MD{"authorization": headers})
			err := s.conn.Invoke(ctx, "/"+service.ServiceName+"/"+method, &emptypb.Empty{}, &emptypb.Empty{})
			code := status.Code(err)
			isRefused := code == codes.Unauthenticated
			if isRefused == slices.Equal(headers, []string{right}) || code == codes.Unimplemented {
				t.Errorf("%s with %q: %v", method, headers, err)
			}
		}
	}
	if _, err := New(s.engine, Options{}); err == nil {
		t.Error("a server started with no token")
	}
}

func TestReattachGoesOnWhereTheClientWas(t *testing.T) {
	c := start(t, small, Options{}).client()
	ctx, disconnect := context.WithCancel(c.ctx)
	id, stream := c.execute(ctx, sqlPlan(manySQL))
	var values []int64
	var last string
	for range 3 {
		response, err := stream.Recv()
		must(t, err)
		values, err = appendValues(values, response)
		must(t, err)
		last = response.GetResponseId()
	}
	disconnect()
	rest, err := readAll(c.reattach(id, last))
	must(t, err)
	wantSequence(t, append(values, rest...), many)

	for after, want := range map[string]string{last: "INVALID_CURSOR.POSITION_NOT_AVAILABLE", "9999": "INVALID_CURSOR.POSITION_NOT_FOUND"} {
		_, err = c.reattach(id, after).Recv()
		wantCondition(t, err, want)
	}
	must(t, c.release(id))
	_, err = c.reattach(id, "").Recv()
	wantCondition(t, err, "INVALID_HANDLE.OPERATION_ABANDONED")
	_, err = c.reattach("unknown", "").Recv()
	wantCondition(t, err, "INVALID_HANDLE.OPERATION_NOT_FOUND")
}

// stall starts a query and reads none of its rows. It returns when the query waits for the reader.
func (s *testServer) stall(c client, sql string) results {
	id, stream := c.execute(c.ctx, sqlPlan(sql))
	_, err := stream.Recv()
	must(s.t, err)
	o, err := s.sessions.find(sessionKey{id: c.id}).operation(id)
	must(s.t, err)
	eventually(s.t, "a full queue", func() bool {
		o.responses.mu.Lock()
		defer o.responses.mu.Unlock()
		if o.responses.spool != nil || o.responses.ahead > aheadBytes+2*batchBytes {
			s.t.Fatalf("a lone query ran %d bytes ahead, or to disk", o.responses.ahead)
		}
		return o.responses.ahead >= aheadBytes
	})
	return stream
}

func TestASlowReaderLetsOthersRun(t *testing.T) {
	s := start(t, small, Options{Limits: Limits{Stall: time.Millisecond, SpoolBytes: 32 << 20}})
	c := s.client()
	slow := s.stall(c, manySQL)
	values, err := c.sql("SELECT id FROM range(3)")
	must(t, err)
	wantSequence(t, values, 3)
	values, err = readAll(slow)
	must(t, err)
	wantSequence(t, values, many)

	slow = s.stall(c, "SELECT id FROM range(100000000000)")
	_, err = c.sql("SELECT id FROM range(3)")
	must(t, err)
	_, err = readAll(slow)
	wantCondition(t, err, "RESULT_NOT_READ")
}

func TestStatementsWithQueriesInsideDoNotWaitForThemselves(t *testing.T) {
	c := start(t, small, Options{}).client()
	for _, sql := range []string{
		"CREATE TABLE t AS SELECT id FROM range(10)", "ANALYZE TABLE t COMPUTE STATISTICS FOR ALL COLUMNS",
		"CACHE TABLE c AS SELECT id FROM t", "INSERT INTO t SELECT id + 10 FROM c",
	} {
		_, err := c.run(&pb.Plan{OpType: &pb.Plan_Command{Command: &pb.Command{
			CommandType: &pb.Command_SqlCommand{SqlCommand: &pb.SqlCommand{Input: sqlPlan(sql).GetRoot()}},
		}}})
		must(t, err)
	}
	values, err := c.sql("SELECT id FROM t WHERE id <= (SELECT max(id) FROM t) ORDER BY id")
	must(t, err)
	wantSequence(t, values, 20)
}

func TestSessionsAreApartAndEnd(t *testing.T) {
	s := start(t, small, Options{})
	a, b := s.client(), s.client()
	_, err := a.sql("CREATE TEMP VIEW v AS SELECT id FROM range(2)")
	must(t, err)
	_, err = b.sql("TABLE v")
	wantCondition(t, err, "TABLE_OR_VIEW_NOT_FOUND")
	_, err = b.Config(b.ctx, &pb.ConfigRequest{SessionId: b.id, ClientObservedServerSideSessionId: new("of an earlier server")})
	wantCondition(t, err, "INVALID_HANDLE.SESSION_CHANGED")

	_, running := a.execute(a.ctx, sqlPlan(endless))
	_, err = running.Recv()
	must(t, err)
	_, err = a.ReleaseSession(a.ctx, &pb.ReleaseSessionRequest{SessionId: a.id})
	must(t, err)
	_, err = readAll(running)
	wantCondition(t, err, "INVALID_HANDLE.SESSION_CLOSED")
	_, err = a.sql("TABLE v")
	wantCondition(t, err, "INVALID_HANDLE.SESSION_CLOSED")

	_, running = b.execute(b.ctx, sqlPlan(endless))
	_, err = running.Recv()
	must(t, err)
	go s.Close()
	_, err = readAll(running)
	wantCondition(t, err, "INVALID_HANDLE.SESSION_CLOSED")
}

func TestOnlyIdleSessionsExpire(t *testing.T) {
	s := start(t, small, Options{Limits: Limits{Idle: 100 * time.Millisecond}})
	busy, idle := s.client(), s.client()
	_, running := busy.execute(busy.ctx, sqlPlan(endless))
	_, err := running.Recv()
	must(t, err)
	_, err = idle.ArtifactStatus(idle.ctx, &pb.ArtifactStatusesRequest{SessionId: idle.id})
	must(t, err)
	eventually(t, "expiry", func() bool { return s.sessions.find(sessionKey{id: idle.id}) == nil })
	if s.sessions.find(sessionKey{id: busy.id}) == nil {
		t.Error("a session expired while its query ran")
	}
}

func TestAPanicFailsOneQuery(t *testing.T) {
	var calls atomic.Int64
	c := start(t, small, Options{Observer: func(*engine.Session) engine.Observer {
		return func(*profile.Profile) {
			if calls.Add(1) == 1 {
				panic("a bug")
			}
		}
	}}).client()
	_, err := c.sql("SELECT id FROM range(3)")
	wantCondition(t, err, "INTERNAL_ERROR")
	values, err := c.sql("SELECT id FROM range(3)")
	must(t, err)
	wantSequence(t, values, 3)
}

func TestAnotherServersStatusIsNotPassedOn(t *testing.T) {
	err := statusOf(sqlerr.ClusterUnavailable.New("\xff: %w", status.Error(codes.Unavailable, "down")), "")
	if wantCondition(t, err, "CLUSTER_UNAVAILABLE"); status.Code(err) != codes.Internal {
		t.Errorf("the client would retry %v", err)
	}
}

// deepPlan adds 1 to a column so many times.
func deepPlan(steps int) *pb.Plan {
	plan := sqlPlan("SELECT 0L AS n")
	next := &pb.Expression{ExprType: &pb.Expression_ExpressionString_{ExpressionString: &pb.Expression_ExpressionString{Expression: "n + 1"}}}
	for range steps {
		plan.OpType = &pb.Plan_Root{Root: &pb.Relation{RelType: &pb.Relation_WithColumns{WithColumns: &pb.WithColumns{
			Input: plan.GetRoot(), Aliases: []*pb.Expression_Alias{{Expr: next, Name: []string{"n"}}},
		}}}}
	}
	return plan
}

func TestDeepPlans(t *testing.T) {
	for steps, fits := range map[int]bool{maxMessageDepth/2 - 10: true, maxMessageDepth / 2: false} {
		data, err := proto.Marshal(deepPlan(steps))
		must(t, err)
		if err := unmarshal(data, &pb.Plan{}); (err == nil) != fits {
			t.Errorf("%d steps: %v", steps, err)
		}
	}
	c := start(t, small, Options{}).client()
	const steps = 5100 // past the limit of protobuf's own decoder
	values, err := c.run(deepPlan(steps))
	if must(t, err); !slices.Equal(values, []int64{steps}) {
		t.Errorf("got %v", values)
	}
}

func TestCompressedPlans(t *testing.T) {
	c := start(t, small, Options{}).client()
	compressed := func(data []byte) *pb.Plan {
		return &pb.Plan{OpType: &pb.Plan_CompressedOperation_{CompressedOperation: &pb.Plan_CompressedOperation{
			Data: data, OpType: pb.Plan_CompressedOperation_OP_TYPE_RELATION,
			CompressionCodec: pb.CompressionCodec_COMPRESSION_CODEC_ZSTD,
		}}}
	}
	data, err := proto.Marshal(sqlPlan("SELECT id FROM range(3)").GetRoot())
	must(t, err)
	values, err := c.run(compressed(zstd.EncodeTo(nil, data)))
	must(t, err)
	wantSequence(t, values, 3)
	_, err = c.run(compressed(data))
	wantCondition(t, err, "CONNECT_INVALID_PLAN.CANNOT_PARSE")
	_, err = c.run(compressed(zstd.EncodeTo(nil, make([]byte, maxMessageBytes+1))))
	wantCondition(t, err, "CONNECT_INVALID_PLAN.PLAN_SIZE_LARGER_THAN_MAX")
}

func TestArtifacts(t *testing.T) {
	s := start(t, small, Options{Limits: Limits{ArtifactBytes: 100}})
	c := s.client()
	upload := func(name string, announced int, crcError int64, chunks ...string) error {
		stream, err := c.AddArtifacts(c.ctx)
		must(t, err)
		for i, text := range chunks {
			chunk := &pb.AddArtifactsRequest_ArtifactChunk{
				Data: []byte(text), Crc: int64(crc32.ChecksumIEEE([]byte(text))) + crcError,
			}
			r := &pb.AddArtifactsRequest{SessionId: c.id, Payload: &pb.AddArtifactsRequest_Chunk{Chunk: chunk}}
			if i == 0 {
				r.Payload = &pb.AddArtifactsRequest_BeginChunk{BeginChunk: &pb.AddArtifactsRequest_BeginChunkedArtifact{
					Name: name, TotalBytes: int64(announced), NumChunks: int64(len(chunks)), InitialChunk: chunk,
				}}
			}
			_ = stream.Send(r) // A refusal shows at the end.
		}
		_, err = stream.CloseAndRecv()
		return err
	}
	must(t, upload("cache/good", 6, 0, "ab", "cde", "f"))
	must(t, upload("cache/damaged", 2, 1, "ab"))
	wantCondition(t, upload("cache/short", 9, 0, "ab", "c"), "CONNECT_INVALID_PLAN.CANNOT_PARSE")
	wantCondition(t, upload("jars/a.jar", 1, 0, "a"), "UNSUPPORTED_FEATURE")
	wantCondition(t, upload("cache/huge", maxArtifactBytes+1, 0, "a"), "LOCAL_RELATION_SIZE_LIMIT_EXCEEDED")
	wantCondition(t, upload("cache/more", 99, 0, strings.Repeat("a", 99)), "LOCAL_RELATION_SIZE_LIMIT_EXCEEDED")
	var kept []string
	for _, hash := range []string{"good", "damaged", "short", "huge", "more"} {
		if data, ok := s.sessions.find(sessionKey{id: c.id}).artifacts.load(hash); ok {
			kept = append(kept, fmt.Sprintf("%s=%s", hash, data))
		}
	}
	if !slices.Equal(kept, []string{"good=abcdef"}) {
		t.Errorf("kept %v", kept)
	}
}
