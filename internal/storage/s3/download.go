package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	api "github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/dovetail/dovetail/internal/storage"
)

var errBodyCut = errors.New("the answer had no body")

// download fills p from a pinned object. After a connection breaks off, it asks for the rest.
func (o *openObject) download(ctx context.Context, p []byte, offset int64) error {
	at := o.at
	return at.retry(ctx, "read", func(client *api.Client) error {
		span := fmt.Sprintf("bytes=%d-%d", offset, offset+int64(len(p))-1)
		out, err := client.GetObject(ctx, &api.GetObjectInput{Bucket: &at.name, Key: &at.key, Range: &span})
		if statusOf(err) == http.StatusRequestedRangeNotSatisfiable {
			return storage.ErrChanged
		}
		if err != nil {
			return err
		}
		defer closeBody(out.Body)
		if err := checkAnswer(o.pin, out, offset); err != nil {
			return err
		}
		n, err := io.ReadFull(out.Body, p)
		p = p[n:]
		offset += int64(n)
		switch {
		case err == nil:
			return nil
		case n > 0:
			return errAdvanced
		}
		return fmt.Errorf("%w: %w", errBodyCut, err)
	})
}

// checkAnswer checks that a body starts at the offset, and is of the version that every other read had.
func checkAnswer(pin *storage.Pin, out *api.GetObjectOutput, offset int64) error {
	var first, last int64
	size := aws.ToInt64(out.ContentLength)
	if out.ContentRange != nil {
		if _, err := fmt.Sscanf(*out.ContentRange, "bytes %d-%d/%d", &first, &last, &size); err != nil {
			return fmt.Errorf("the store answered with the range %q", *out.ContentRange)
		}
	}
	if first != offset {
		return errors.New("the store does not serve ranges of an object")
	}
	return pin.Check(size, version(out.ETag))
}
