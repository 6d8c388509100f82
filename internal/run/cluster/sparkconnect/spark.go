// Package sparkconnect runs dovetail's tasks on the executors of Apache Spark, through Spark Connect.
//
// Spark places, retries and speculates; nothing is installed on it. The worker program goes to the executors
// as an artifact of the session, and a job is one query: SELECT TRANSFORM starts the program once for each of n
// partitions, gives it one line, and takes one line back. Spark returns the line of one attempt for each.
package sparkconnect

import (
	"context"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
)

const (
	// connectTimeout is how long a server may take to accept a connection and give its version.
	connectTimeout = 8 * time.Second
	// callTimeout allows for the first query of a server that has just started.
	callTimeout = 2 * time.Minute
	// farewellTimeout is how long a cancel or a close waits for the server.
	farewellTimeout = 2 * time.Second
)

// Spark is a connection to a cluster, and a driver.Runner. It is safe for concurrent use.
type Spark struct {
	address address
	program program
	conn    *grpc.ClientConn
	service pb.SparkConnectServiceClient
	slots   atomic.Int64
	// patience is how long a server that has answered before is waited for.
	patience time.Duration

	mu      sync.Mutex
	session *session
}

// A session is one on the server.
type session struct {
	id string
	// serverID changes if the server has lost the session, and with it the program.
	serverID *string
	// artifact is the program's name on the executors, or "" until it has been sent.
	artifact string
}

// Connect reaches the cluster at a connection string.
// The program is the path of the dovetail that its executors are to run.
func Connect(ctx context.Context, master, programPath string) (_ *Spark, err error) {
	s := &Spark{session: &session{id: uuid.NewString()}, patience: defaultPatience}
	s.address, err = parseAddress(master)
	if err != nil {
		return nil, err
	}
	s.program, err = findProgram(programPath)
	if err != nil {
		return nil, err
	}
	s.conn, err = s.address.dial()
	if err != nil {
		return nil, s.failure(ctx, err)
	}
	s.service = pb.NewSparkConnectServiceClient(s.conn)
	if err := s.greet(ctx); err != nil {
		_ = s.conn.Close()
		return nil, err
	}
	return s, nil
}

func (s *Spark) greet(ctx context.Context) error {
	quick, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	// The server refuses a call with no session at once, which shows that it is there
	// without the wait for a first session.
	_, err := s.service.ArtifactStatus(quick, &pb.ArtifactStatusesRequest{UserContext: s.user()})
	switch status.Code(err) {
	case codes.Unavailable, codes.DeadlineExceeded, codes.Canceled,
		codes.Unauthenticated, codes.PermissionDenied, codes.Unimplemented:
		return s.failure(ctx, err)
	default: // That is the refusal.
		return s.failure(ctx, s.countSlots(ctx, s.session))
	}
}

func (s *Spark) user() *pb.UserContext { return &pb.UserContext{UserId: s.address.user} }

func sqlPlan(query string) *pb.Plan {
	root := &pb.Relation{RelType: &pb.Relation_Sql{Sql: &pb.SQL{Query: query}}}
	return &pb.Plan{OpType: &pb.Plan_Root{Root: root}}
}

// countSlots reads Spark's default parallelism off the plan of a range, which takes no executor.
func (s *Spark) countSlots(ctx context.Context, in *session) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	answer, err := s.service.AnalyzePlan(ctx, &pb.AnalyzePlanRequest{
		SessionId: in.id, UserContext: s.user(), ClientType: &s.address.userAgent,
		Analyze: &pb.AnalyzePlanRequest_Explain_{Explain: &pb.AnalyzePlanRequest_Explain{
			Plan:        sqlPlan("SELECT * FROM range(1000000)"),
			ExplainMode: pb.AnalyzePlanRequest_Explain_EXPLAIN_MODE_SIMPLE,
		}},
	})
	if err != nil {
		return err
	}
	found := regexp.MustCompile(`splits=(\d{1,6})\b`).FindStringSubmatch(answer.GetExplain().GetExplainString())
	if found == nil {
		return errors.New("its plans are not those of Apache Spark")
	}
	slots, _ := strconv.ParseInt(found[1], 10, 64)
	s.slots.Store(max(slots, 1))
	return nil
}

// Slots returns how many tasks the cluster could run at once when it was last asked.
func (s *Spark) Slots() int { return int(s.slots.Load()) }

// Close ends the session, and Spark then removes the program. No job may be running.
func (s *Spark) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), farewellTimeout)
	defer cancel()
	request := &pb.ReleaseSessionRequest{SessionId: s.session.id, UserContext: s.user()}
	_, _ = s.service.ReleaseSession(ctx, request) // Or else it expires.
	return s.conn.Close()
}

// failure names the cluster and the cause. It returns nil for nil, unless the context has ended.
func (s *Spark) failure(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err == nil {
		return nil
	}
	message, _, _ := strings.Cut(status.Convert(err).Message(), "\n\tat ") // Java's stack says nothing of dovetail.
	if token := strings.TrimPrefix(s.address.headers["authorization"], "Bearer "); token != "" {
		message = strings.ReplaceAll(message, token, "*****")
	}
	switch status.Code(err) {
	case codes.Unavailable, codes.DeadlineExceeded:
		return sqlerr.ClusterUnavailable.New("the Spark Connect server at %s does not answer: %s", s.address, message)
	case codes.Unauthenticated, codes.PermissionDenied:
		return sqlerr.ClusterUnavailable.New("%s refuses the token, which comes from ;token= or %s: %s",
			s.address, tokenVariable, message)
	default:
		return sqlerr.ClusterJobFailed.New("Spark at %s: %s", s.address, message)
	}
}
