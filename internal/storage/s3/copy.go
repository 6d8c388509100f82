package s3

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"strings"

	api "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/dovetail/dovetail/internal/storage"
)

// copiedPartBytes is well under S3's 5 GiB, and copied within a request's time limit.
const copiedPartBytes = 256 << 20

// copyInStore appends at least a part's worth of another object, whose bytes never leave the store.
func (u *upload) copyInStore(source *openObject, offset, n int64) error {
	from := source.at
	in := api.UploadPartCopyInput{Bucket: &u.at.name, Key: &u.at.key}
	in.CopySource = new(from.name + "/" + strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(from.key)))
	if pinned := source.pin.Object(); pinned.Version != "" {
		in.CopySourceIfMatch = new(`"` + pinned.Version + `"`)
	}
	parts := (n-1)/copiedPartBytes + 1
	for i := int64(0); i < parts && u.err == nil; i++ {
		in := in
		in.CopySourceRange = new(fmt.Sprintf("bytes=%d-%d", offset+i*n/parts, offset+(i+1)*n/parts-1))
		u.err = u.start(&part{}, func(p *part, number int32) error {
			in.UploadId = u.id
			in.PartNumber = &number
			out, err := call(u.ctx, u.at, "write", (*api.Client).UploadPartCopy, &in)
			if statusOf(err) == http.StatusPreconditionFailed {
				return &fs.PathError{Op: "read", Path: from.path, Err: storage.ErrChanged}
			}
			if err != nil {
				return err
			}
			p.result = types.CompletedPart{PartNumber: &number, ETag: out.CopyPartResult.ETag}
			return nil
		})
	}
	u.size += n
	return u.err
}
