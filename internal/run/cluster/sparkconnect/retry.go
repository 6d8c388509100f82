package sparkconnect

import (
	"context"
	"strings"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// The wait before another attempt doubles from firstWait to longestWait,
// until the waits add up to a connection's patience.
const (
	firstWait       = 50 * time.Millisecond
	longestWait     = 5 * time.Second
	defaultPatience = time.Minute
)

// A retrier paces the attempts at one call.
type retrier struct{ patience, waited time.Duration }

// wait waits before another attempt, and reports whether to make one: the error may pass, and patience is left.
func (r *retrier) wait(ctx context.Context, err error) bool {
	asked, ok := retryDelay(err)
	delay := max(asked, min(r.waited+firstWait, longestWait))
	if !ok || delay > r.patience-r.waited {
		return false
	}
	r.waited += delay
	select {
	case <-ctx.Done():
		return false
	case <-time.After(delay):
		return true
	}
}

// retryDelay reports whether Spark's own clients try again after an error, and how long the server asks them to wait.
func retryDelay(err error) (time.Duration, bool) {
	failure := status.Convert(err)
	for _, detail := range failure.Details() {
		if info, ok := detail.(*errdetails.RetryInfo); ok {
			return info.GetRetryDelay().AsDuration(), true
		}
	}
	if failure.Code() == codes.Internal {
		// A proxy may end a stream with a reset, which gRPC for Go calls an internal error.
		wasReset := strings.HasPrefix(failure.Message(), "stream terminated by RST_STREAM")
		return 0, wasReset || mentions(err, "INVALID_CURSOR.DISCONNECTED")
	}
	return 0, failure.Code() == codes.Unavailable
}

// mentions reports whether an error is one of a class of Spark's.
func mentions(err error, class string) bool {
	return err != nil && strings.Contains(err.Error(), class)
}
