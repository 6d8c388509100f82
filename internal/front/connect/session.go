package connect

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/engine/admission"
	"github.com/dovetail/dovetail/internal/front/dataframe"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
)

// A session is one client's views, settings, artifacts and operations.
type session struct {
	key       sessionKey
	serverID  string // tells the client that the session is still the same one
	table     *sessions
	limits    Limits
	engine    *engine.Session
	frames    *dataframe.Session
	artifacts *artifacts
	errors    *lru.Cache[string, *pb.FetchErrorDetailsResponse_Error]
	life      context.Context
	cancel    context.CancelCauseFunc

	hasClient atomic.Bool // one has shown that it knows the serverID

	// Under the table's lock.
	users    int // calls, and plans that are running
	lastUsed time.Time
	idle     *time.Timer

	mu         sync.Mutex
	operations map[string]*operation
	ended      *lru.Cache[string, struct{}]
}

func newSession(t *sessions, key sessionKey, parent *session) *session {
	s := &session{
		key:        key,
		serverID:   uuid.NewString(),
		table:      t,
		limits:     t.options.Limits,
		errors:     newCache[string, *pb.FetchErrorDetailsResponse_Error](keptErrors),
		operations: map[string]*operation{},
		ended:      newCache[string, struct{}](remembered),
	}
	s.life, s.cancel = context.WithCancelCause(context.Background())
	if parent != nil {
		s.engine = parent.engine.Clone()
		s.artifacts = parent.artifacts.share()
	} else {
		s.engine = t.options.Template.Clone()
		s.artifacts = newArtifacts(t.engine.Scratch(), s.limits.ArtifactBytes)
	}
	if t.options.Observer != nil {
		s.engine.Observe(t.options.Observer(s.engine))
	}
	s.frames = dataframe.NewSession(s.engine)
	s.frames.Artifact = s.artifacts.load
	return s
}

// noteClient forgets the session's DataFrames when another client joins it, as that one counts plan ids from the
// start again. It shows itself by not knowing the serverID, which clients send with these requests once they do.
func (s *session) noteClient(r request) {
	switch r.(type) {
	case *pb.ConfigRequest, *pb.AnalyzePlanRequest, *pb.ExecutePlanRequest:
		isKnown := r.GetClientObservedServerSideSessionId() != ""
		wasKnown := s.hasClient.Swap(isKnown)
		if wasKnown && !isKnown {
			s.engine.ForgetSteps()
		}
	}
}

// bound returns the context for one statement, which also ends with the session.
func (s *session) bound(ctx context.Context) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(admission.WithTicket(ctx))
	stop := context.AfterFunc(s.life, func() { cancel(context.Cause(s.life)) })
	return ctx, func(cause error) {
		stop()
		cancel(cause)
	}
}

// failure returns the error for the client, and keeps its details to be fetched.
func (s *session) failure(err error) error {
	if isStatus(err) {
		return err
	}
	id := uuid.NewString()
	s.errors.Add(id, describe(err))
	return statusOf(err, id)
}

// start runs the work as a new operation, which the caller must stream.
func (s *session) start(o *operation, work func(context.Context) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.life.Err() != nil:
		return context.Cause(s.life)
	case s.operations[o.id] != nil || s.ended.Contains(o.id):
		return sqlerr.InvalidHandleOperationAlreadyExists.New("the session has had an operation with the ID %s already", o.id)
	case len(s.operations) >= maxOperations:
		return sqlerr.TooManyOperations.New(
			"the session has %d results that are not read to their end, which is its limit", maxOperations)
	}
	e := s.table.engine
	o.responses = &responses{
		limits:    s.limits,
		disk:      e.Scratch(),
		contended: func() bool { return e.Waiting() > 0 },
		changed:   make(chan struct{}),
	}
	ctx, cancel := s.bound(context.Background())
	o.session = s
	o.cancel = cancel
	o.done = make(chan struct{})
	s.operations[o.id] = o
	s.table.hold(s)
	go func() {
		defer s.table.leave(s)
		o.run(ctx, work)
	}()
	return nil
}

func (s *session) operation(id string) (*operation, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if o := s.operations[id]; o != nil {
		return o, nil
	}
	if s.ended.Contains(id) {
		return nil, errAbandoned()
	}
	return nil, sqlerr.InvalidHandleOperationNotFound.New("the session has no operation with the ID %.40q", id)
}

func (s *session) allOperations() []*operation {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.operations))
}

func (s *session) forget(o *operation) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.operations, o.id)
	s.ended.Add(o.id, struct{}{})
}

// stop cancels the session's calls and operations.
func (s *session) stop(cause error) {
	s.cancel(cause)
	for _, o := range s.allOperations() {
		o.end(cause)
	}
}

func (s *session) free() {
	_ = s.frames.Close() // There is no client to tell, and the next server removes what stays in the scratch folder.
	s.engine.Close()
	s.artifacts.close()
}
