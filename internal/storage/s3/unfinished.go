package s3

import (
	"errors"
	"io/fs"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	api "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// AbortUploads implements storage.UploadAborter.
func (s *Store) AbortUploads(prefix string) error {
	at, err := s.locate(prefix)
	if err != nil {
		return err
	}
	return s.abortListed(at, func(key, _ string) bool { return strings.HasPrefix(key, at.key) })
}

// AbortUpload implements storage.UploadAborter.
func (s *Store) AbortUpload(path, id string) error {
	at, err := s.locate(path)
	if err != nil {
		return err
	}
	return s.abort(at, &id)
}

// abortListed aborts the chosen ones of the unfinished uploads that the store lists under a prefix.
func (s *Store) abortListed(at location, chosen func(key, id string) bool) error {
	in := &api.ListMultipartUploadsInput{Bucket: &at.name, Prefix: &at.key, EncodingType: types.EncodingTypeUrl}
	for {
		page, err := call(s.lasting(), at, "list", (*api.Client).ListMultipartUploads, in)
		if err != nil {
			return err
		}
		for _, found := range page.Uploads {
			other := at
			other.key, err = decodeKey(found.Key, page.EncodingType)
			if err != nil {
				return err
			}
			if !chosen(other.key, aws.ToString(found.UploadId)) {
				continue
			}
			if err := s.abort(other, found.UploadId); err != nil {
				return err
			}
		}
		if !aws.ToBool(page.IsTruncated) {
			return nil
		}
		// A directory bucket goes on from a key alone.
		key, err := decodeKey(page.NextKeyMarker, page.EncodingType)
		isSameID := aws.ToString(page.NextUploadIdMarker) == aws.ToString(in.UploadIdMarker)
		if err != nil || key == aws.ToString(in.KeyMarker) && isSameID {
			return &fs.PathError{Op: "list", Path: at.path, Err: errors.Join(errListingStuck, err)}
		}
		in.KeyMarker = &key
		in.UploadIdMarker = page.NextUploadIdMarker
	}
}

func (s *Store) abort(at location, id *string) error {
	in := &api.AbortMultipartUploadInput{Bucket: &at.name, Key: &at.key, UploadId: id}
	_, err := call(s.lasting(), at, "abort", (*api.Client).AbortMultipartUpload, in)
	return ignoreMissing(err)
}
