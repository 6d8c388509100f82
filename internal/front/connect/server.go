// Package connect is a Spark Connect server: the transport between PySpark and the engine.
// Package dataframe gives the plans their meaning.
//
// A request belongs to a session, which the client names and the first request makes. A plan that is
// executed becomes an operation, which outlives the call that started it, so that a client can attach
// again after a broken connection. Every failure has a status that the client does not retry.
package connect

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"net"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"

	"github.com/dovetail/dovetail/internal/base/parallel"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
)

// Options configure a server. Only the token is required.
type Options struct {
	Token string
	TLS   *tls.Config
	// Template has the settings and views that each session starts with.
	Template *engine.Session
	// Observer returns the observer of a new session's queries.
	Observer func(session *engine.Session) engine.Observer
	Limits   Limits
}

// Limits bound what clients leave behind. The zero value of each is the default that docs/pyspark.md states.
type Limits struct {
	Idle          time.Duration // after which a session without a call or an operation ends
	Detached      time.Duration // after which an operation that no client is attached to ends
	Stall         time.Duration // for which a reader may keep other queries waiting, before its result goes to disk
	SpoolBytes    int64         // of one result on disk
	ArtifactBytes int64         // of one session
}

func (l Limits) withDefaults() Limits {
	return Limits{
		Idle:          cmp.Or(l.Idle, time.Hour),
		Detached:      cmp.Or(l.Detached, 30*time.Second),
		Stall:         cmp.Or(l.Stall, 250*time.Millisecond),
		SpoolBytes:    cmp.Or(l.SpoolBytes, 8<<30),
		ArtifactBytes: cmp.Or(l.ArtifactBytes, 3<<30),
	}
}

// A Server serves one engine's sessions.
type Server struct {
	grpc     *grpc.Server
	sessions *sessions
}

// service has the methods of the protocol.
type service struct {
	pb.UnimplementedSparkConnectServiceServer
	sessions *sessions
}

// windowBytes is how much a client may send ahead of the server's reading.
const windowBytes = 4 << 20

// New returns a server, which the caller must close before the engine.
func New(e *engine.Engine, o Options) (*Server, error) {
	if o.Token == "" {
		return nil, errors.New("a Spark Connect server needs a token")
	}
	o.Limits = o.Limits.withDefaults()
	if o.Template == nil {
		o.Template = e.NewSession()
	}
	options := []grpc.ServerOption{
		grpc.InTapHandle(requireToken(o.Token)),
		grpc.UnaryInterceptor(guardUnary),
		grpc.StreamInterceptor(guardStream),
		grpc.ForceServerCodecV2(newCodec()),
		grpc.MaxRecvMsgSize(maxMessageBytes),
		grpc.MaxHeaderListSize(maxHeaderBytes),
		// To size its windows, gRPC would send a ping after each small request.
		grpc.StaticStreamWindowSize(windowBytes),
		grpc.StaticConnWindowSize(windowBytes),
		// Pings find a client whose machine is gone.
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: time.Minute, Timeout: time.Minute}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second, PermitWithoutStream: true}),
		grpc.ConnectionTimeout(10 * time.Second),
		grpc.WaitForHandlers(true),
	}
	if o.TLS != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(o.TLS)))
	}
	s := &Server{grpc: grpc.NewServer(options...), sessions: newSessions(e, o)}
	pb.RegisterSparkConnectServiceServer(s.grpc, &service{sessions: s.sessions})
	return s, nil
}

// Serve accepts clients until the server is closed.
func (s *Server) Serve(listener net.Listener) error {
	if err := s.grpc.Serve(listener); !errors.Is(err, grpc.ErrServerStopped) {
		return err
	}
	return nil
}

// Close ends every session, and returns when their memory and files are released.
func (s *Server) Close() {
	const timeToHear = time.Second // A client that hears why its query ended does not retry it.
	if s.sessions.close() {
		// PySpark asks for details and settings before it raises an error, and retries those calls if the server is gone.
		time.Sleep(timeToHear)
	}
	forceStop := time.AfterFunc(timeToHear, s.grpc.Stop)
	defer forceStop.Stop()
	s.grpc.GracefulStop()
	s.sessions.ending.Wait()
}

// requireToken refuses a call on its headers, before any of its messages is read.
func requireToken(token string) tap.ServerInHandle {
	want := sha256.Sum256([]byte("Bearer " + token)) // Digests hide the length too.
	return func(ctx context.Context, call *tap.Info) (context.Context, error) {
		if given := call.Header.Get("authorization"); len(given) == 1 {
			got := sha256.Sum256([]byte(given[0]))
			if subtle.ConstantTimeCompare(got[:], want[:]) == 1 {
				return ctx, nil
			}
		}
		return nil, status.Error(codes.Unauthenticated,
			"the token is missing or wrong; set SPARK_REMOTE to the line that `dovetail serve` printed")
	}
}

// guardUnary turns a handler's error or panic into a status, as guardStream does for a stream.
func guardUnary(
	ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler,
) (response any, err error) {
	err = parallel.Guard(func() (err error) {
		response, err = handle(ctx, request)
		return err
	})
	return response, statusOf(err, "")
}

func guardStream(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	return statusOf(parallel.Guard(func() error { return handle(server, stream) }), "")
}

func invalidRequest(format string, args ...any) error {
	return sqlerr.ConnectInvalidPlanCannotParse.New(format, args...)
}
