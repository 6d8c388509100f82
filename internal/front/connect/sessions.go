package connect

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
)

const (
	maxSessions = 1024
	// remembered is how many ended sessions, and ended operations of a session, are told from unknown ones.
	remembered     = 1000
	maxUserIDBytes = 1024
)

type sessionKey struct{ user, id string }

// sessions is the server's table of sessions.
type sessions struct {
	engine  *engine.Engine
	options Options
	ending  sync.WaitGroup // counts those that have not been freed

	mu       sync.Mutex
	open     map[sessionKey]*session
	ended    *lru.Cache[sessionKey, struct{}]
	isClosed bool
}

func newSessions(e *engine.Engine, o Options) *sessions {
	return &sessions{
		engine:  e,
		options: o,
		open:    map[sessionKey]*session{},
		ended:   newCache[sessionKey, struct{}](remembered),
	}
}

func newCache[K comparable, V any](size int) *lru.Cache[K, V] {
	cache, _ := lru.New[K, V](size) // It fails only if the size is not positive.
	return cache
}

// A request names its session.
type request interface {
	GetSessionId() string
	GetUserContext() *pb.UserContext
	GetClientObservedServerSideSessionId() string
}

func keyOf(user *pb.UserContext, id string) (sessionKey, error) {
	if len(user.GetUserId()) > maxUserIDBytes {
		return sessionKey{}, sqlerr.InvalidHandleFormat.New("the user ID is longer than %d bytes", maxUserIDBytes)
	}
	return sessionKey{user.GetUserId(), id}, checkHandle(id)
}

func checkHandle(id string) error {
	if uuid.Validate(id) != nil {
		return sqlerr.InvalidHandleFormat.New("the handle %.40q is not a UUID", id)
	}
	return nil
}

// call does a request's work in its session, which it makes if it is new.
func (t *sessions) call(ctx context.Context, r request, work func(context.Context, *session) error) error {
	s, err := t.enter(r)
	if err != nil {
		return err
	}
	defer t.leave(s)
	s.noteClient(r)
	ctx, cancel := s.bound(ctx)
	defer cancel(nil)
	err = work(ctx, s)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return s.failure(err)
}

// answer is call for work that has a result.
func answer[T any](
	ctx context.Context, t *sessions, r request, work func(context.Context, *session) (T, error),
) (result T, err error) {
	err = t.call(ctx, r, func(ctx context.Context, s *session) (err error) {
		result, err = work(ctx, s)
		return err
	})
	return result, err
}

// enter keeps the session from being freed until leave.
func (t *sessions) enter(r request) (*session, error) {
	key, err := keyOf(r.GetUserContext(), r.GetSessionId())
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	s := t.open[key]
	if s == nil && t.ended.Contains(key) {
		return nil, sqlerr.InvalidHandleSessionClosed.New(
			"the session was stopped, or was idle for %s; start a new one", t.options.Limits.Idle)
	}
	if seen := r.GetClientObservedServerSideSessionId(); seen != "" && (s == nil || s.serverID != seen) {
		return nil, sqlerr.InvalidHandleSessionChanged.New(
			"the server no longer has the session, perhaps because it was restarted; start a new one")
	}
	if s == nil {
		if s, err = t.add(key, nil); err != nil {
			return nil, err
		}
	}
	s.users++
	return s, nil
}

// add makes a session, as a copy of the parent if there is one. The caller holds the lock.
func (t *sessions) add(key sessionKey, parent *session) (*session, error) {
	if t.isClosed {
		return nil, errStopping()
	}
	if len(t.open) >= maxSessions {
		return nil, sqlerr.TooManySessions.New(
			"the server has %d sessions, which is its limit; end one with spark.stop()", maxSessions)
	}
	s := newSession(t, key, parent)
	s.lastUsed = time.Now()
	s.idle = time.AfterFunc(s.limits.Idle, func() { t.expire(s) })
	t.open[key] = s
	t.ending.Add(1)
	return s, nil
}

// find returns an open session or nil, and does not keep it from being freed.
func (t *sessions) find(key sessionKey) *session {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.open[key]
}

// hold is enter for a caller that is in the session already.
func (t *sessions) hold(s *session) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s.users++
}

func (t *sessions) leave(s *session) {
	t.mu.Lock()
	s.users--
	s.lastUsed = time.Now()
	isOpen := t.open[s.key] == s
	isLast := s.users == 0
	if isOpen && isLast {
		s.idle.Reset(s.limits.Idle)
	}
	t.mu.Unlock()
	if !isOpen && isLast {
		s.free()
		t.ending.Done()
	}
}

func (t *sessions) expire(s *session) {
	t.end(s, errSessionClosed(), func() bool { return s.users == 0 && time.Since(s.lastUsed) >= s.limits.Idle })
}

// end takes an open session out of the table, if the condition holds under the lock, and stops its work.
// The last of its users to leave frees it.
func (t *sessions) end(s *session, cause error, condition func() bool) {
	t.mu.Lock()
	if t.open[s.key] != s || !condition() {
		t.mu.Unlock()
		return
	}
	delete(t.open, s.key)
	t.ended.Add(s.key, struct{}{})
	s.idle.Stop()
	s.users++
	t.mu.Unlock()
	s.stop(cause)
	t.leave(s)
}

func always() bool { return true }

// close ends every session, and refuses new ones. It reports whether one was in use.
func (t *sessions) close() (wasInUse bool) {
	t.mu.Lock()
	t.isClosed = true
	open := slices.Collect(maps.Values(t.open))
	wasInUse = slices.ContainsFunc(open, func(s *session) bool { return s.users > 0 })
	t.mu.Unlock()
	for _, s := range open {
		t.end(s, errStopping(), always)
	}
	return wasInUse
}

func errStopping() error {
	return sqlerr.InvalidHandleSessionClosed.New("the server is stopping")
}

func errSessionClosed() error {
	return sqlerr.InvalidHandleSessionClosed.New("the session was stopped")
}

func (v *service) ReleaseSession(_ context.Context, r *pb.ReleaseSessionRequest) (*pb.ReleaseSessionResponse, error) {
	key, err := keyOf(r.GetUserContext(), r.GetSessionId())
	if err != nil {
		return nil, err
	}
	t := v.sessions
	response := &pb.ReleaseSessionResponse{SessionId: key.id}
	if s := t.find(key); s != nil {
		response.ServerSideSessionId = s.serverID
		t.end(s, errSessionClosed(), always)
	}
	if r.GetAllowReconnect() {
		t.ended.Remove(key)
	}
	return response, nil
}

func (v *service) CloneSession(ctx context.Context, r *pb.CloneSessionRequest) (*pb.CloneSessionResponse, error) {
	t := v.sessions
	return answer(ctx, t, r, func(_ context.Context, parent *session) (*pb.CloneSessionResponse, error) {
		key := sessionKey{parent.key.user, uuid.NewString()}
		if r.NewSessionId != nil {
			key.id = r.GetNewSessionId()
		}
		t.mu.Lock()
		defer t.mu.Unlock()
		switch {
		case checkHandle(key.id) != nil:
			return nil, sqlerr.InvalidCloneSessionRequestTargetSessionIDFormat.New(
				"the new session's ID %.40q is not a UUID", key.id)
		case t.open[key] != nil:
			return nil, sqlerr.InvalidCloneSessionRequestTargetSessionIDAlreadyExists.New(
				"the session %s exists already", key.id)
		case t.ended.Contains(key):
			return nil, sqlerr.InvalidCloneSessionRequestTargetSessionIDAlreadyClosed.New(
				"the session %s has been stopped", key.id)
		}
		clone, err := t.add(key, parent)
		if err != nil {
			return nil, err
		}
		return &pb.CloneSessionResponse{
			SessionId:              parent.key.id,
			ServerSideSessionId:    parent.serverID,
			NewSessionId:           key.id,
			NewServerSideSessionId: clone.serverID,
		}, nil
	})
}
