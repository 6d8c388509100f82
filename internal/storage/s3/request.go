package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	api "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/dovetail/dovetail/internal/storage"
)

// The wait before another attempt doubles from firstWait to longestWait, and is cut by up to half at random.
const (
	firstWait   = 20 * time.Millisecond
	longestWait = 10 * time.Second
)

// errAdvanced is returned with the error of an attempt that did part of its work, and so does not count.
var errAdvanced = errors.New("the connection broke off")

// call makes a request that has no body either way.
func call[In, Out any](ctx context.Context, at location, op string,
	method func(*api.Client, context.Context, In, ...func(*api.Options)) (Out, error), in In) (out Out, err error) {
	err = at.retry(ctx, op, func(client *api.Client) (err error) {
		out, err = whole(method(client, ctx, in))
		return err
	})
	return out, err
}

var errHollow = errors.New("the store's answer lacks what was asked for")

// whole fails a success that lacks what every real one has. S3 sends the status 200 before it does slow work, a
// proxy may send a page of its own, and the SDK takes any such body for a result whose fields are all absent.
func whole[Out any](out Out, err error) (Out, error) {
	if err != nil {
		return out, err
	}
	ok := true
	switch out := any(out).(type) {
	case *api.ListObjectsV2Output:
		ok = out.IsTruncated != nil || out.Name != nil
	case *api.HeadObjectOutput:
		ok = out.ContentLength != nil
	case *api.CreateMultipartUploadOutput:
		ok = out.UploadId != nil
	case *api.UploadPartOutput:
		ok = out.ETag != nil
	case *api.UploadPartCopyOutput:
		ok = out.CopyPartResult != nil && out.CopyPartResult.ETag != nil
	case *api.CompleteMultipartUploadOutput:
		ok = out.ETag != nil || out.Key != nil
	}
	if !ok {
		return out, errHollow
	}
	return out, nil
}

// retry makes attempts until one succeeds, or fails in a way that waiting does not mend.
func (at location) retry(ctx context.Context, op string, attempt func(*api.Client) error) error {
	wait := firstWait
	redirected := false
	for attempts := 1; ; attempts++ {
		client := at.client.Load()
		err := attempt(client)
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, errAdvanced):
			attempts = 0
			wait = firstWait
			continue
		case !redirected && at.followRegion(client, err):
			redirected = true
			continue
		case op == "list" && statusOf(err) == http.StatusNotFound && codeOf(err) != "NoSuchKey":
			// A store lists nothing as an empty page, so this is the answer of something in between.
			return &fs.PathError{Op: op, Path: at.path, Err: unanswered{describe(ctx, client, err)}}
		case !isTransient(err):
			return &fs.PathError{Op: op, Path: at.path, Err: describe(ctx, client, err)}
		case attempts >= at.attempts:
			err = fmt.Errorf("%w (after %d attempts)", describe(ctx, client, err), attempts)
			return &fs.PathError{Op: op, Path: at.path, Err: err}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait - rand.N(wait/2)):
			wait = min(2*wait, longestWait)
		}
	}
}

// followRegion reports whether the answer names another region, and sends later requests there.
func (b *bucket) followRegion(client *api.Client, err error) bool {
	failure, ok := errors.AsType[*smithyhttp.ResponseError](err)
	if !ok || failure.Response == nil || failure.Response.Response == nil {
		return false
	}
	options := client.Options()
	region := failure.Response.Header.Get("X-Amz-Bucket-Region")
	if region == "" || region == options.Region {
		return false
	}
	options.Region = region
	b.client.Store(api.New(options))
	return true
}

func isTransient(err error) bool {
	status := statusOf(err)
	code := codeOf(err)
	_, garbled := errors.AsType[*smithy.DeserializationError](err)
	return retry.IsErrorRetryables(retry.DefaultRetryables).IsErrorRetryable(err).Bool() ||
		errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, errBodyCut) ||
		errors.Is(err, errHollow) || garbled && status == http.StatusOK ||
		status == http.StatusTooManyRequests || code == "InternalError" || code == "ConditionalRequestConflict"
}

func statusOf(err error) int {
	if failure, ok := errors.AsType[*refused](err); ok {
		return failure.status
	}
	failure, ok := errors.AsType[*smithyhttp.ResponseError](err)
	if ok && failure.Response != nil && failure.Response.Response != nil {
		return failure.HTTPStatusCode()
	}
	return 0
}

func codeOf(err error) string {
	if failure, ok := errors.AsType[smithy.APIError](err); ok {
		return failure.ErrorCode()
	}
	return ""
}

// refused is a store's answer of failure.
type refused struct {
	status        int
	code, message string
}

func (e *refused) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("the store answered %d %s: %s", e.status, e.code, e.message), ": ")
}

func (e *refused) Is(target error) bool {
	switch target {
	case fs.ErrNotExist: // A missing bucket is not a missing file: nothing can be written there either.
		return e.status == http.StatusNotFound && e.code != "NoSuchBucket"
	case fs.ErrExist:
		return e.status == http.StatusPreconditionFailed
	}
	return target == fs.ErrPermission && e.status == http.StatusForbidden
}

// unanswered is a failure to get the store's answer. It matches no error that would say something of the object,
// though a closed connection gives io.EOF, and a missing file of credentials fs.ErrNotExist.
type unanswered struct{ cause error }

func (e unanswered) Is(target error) bool {
	ofObject := []error{io.EOF, io.ErrUnexpectedEOF, fs.ErrNotExist, fs.ErrExist, fs.ErrPermission}
	return !slices.Contains(ofObject, target) && errors.Is(e.cause, target)
}

func (e unanswered) As(target any) bool { return errors.As(e.cause, target) }

func (e unanswered) Error() string {
	if errors.Is(e.cause, io.EOF) || errors.Is(e.cause, io.ErrUnexpectedEOF) {
		return "the connection broke off: " + e.cause.Error()
	}
	return e.cause.Error()
}

// describe drops the SDK's wrapping, and any credentials that the store has quoted.
func describe(ctx context.Context, client *api.Client, err error) error {
	if errors.Is(err, storage.ErrChanged) {
		return err
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return unanswered{failure.Err}
	}
	failure, ok := errors.AsType[smithy.APIError](err)
	if !ok {
		return unanswered{withoutProcessOutput(err)}
	}
	keys, keysErr := client.Options().Credentials.Retrieve(ctx)
	if keysErr != nil {
		return unanswered{withoutProcessOutput(keysErr)}
	}
	message := strings.TrimPrefix(failure.ErrorMessage(), "UnknownError") // The SDK's word for none.
	for _, key := range []string{keys.SessionToken, keys.SecretAccessKey, keys.AccessKeyID} {
		if key != "" {
			message = strings.ReplaceAll(message, key, "***")
		}
	}
	return &refused{statusOf(err), failure.ErrorCode(), message}
}

// closeBody closes what was only read, so that no failure to close it loses anything.
func closeBody(body io.Closer) { _ = body.Close() }
