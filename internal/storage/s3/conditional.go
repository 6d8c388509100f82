package s3

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/middleware"
	api "github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/dovetail/dovetail/internal/storage"
)

// maxFetchedBytes holds the marker of a commit of some millions of files.
const maxFetchedBytes = 1 << 30

// Fetch implements storage.Objects.
func (s *Store) Fetch(path string) (storage.Fetched, error) {
	var found storage.Fetched
	at, err := s.locate(path)
	if err != nil {
		return found, err
	}
	ctx := s.lasting()
	err = at.retry(ctx, "read", func(client *api.Client) error {
		out, err := client.GetObject(ctx, &api.GetObjectInput{Bucket: &at.name, Key: &at.key})
		if err != nil {
			return err
		}
		defer closeBody(out.Body)
		if out.ETag == nil {
			return errHollow
		}
		found.Version = version(out.ETag)
		if now, ok := middleware.GetServerTime(out.ResultMetadata); ok && out.LastModified != nil {
			found.Age = now.Sub(*out.LastModified) - time.Second // Both are in whole seconds.
		}
		found.Text, err = io.ReadAll(io.LimitReader(out.Body, maxFetchedBytes))
		return err
	})
	return found, err
}

// PutIf implements storage.Objects.
func (s *Store) PutIf(path string, text []byte, present string) (string, error) {
	at, err := s.locate(path)
	if err != nil {
		return "", err
	}
	in := api.PutObjectInput{IfNoneMatch: new("*")}
	if present != "" {
		in = api.PutObjectInput{IfMatch: quoted(present)}
	}
	written, err := s.putText(at, in, text)
	if statusOf(err) == http.StatusNotImplemented { // A store without conditional writes can only be asked first.
		if err = s.requireVersion(at, present); err == nil {
			written, err = s.putText(at, api.PutObjectInput{}, text)
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return "", otherVersion(path)
	}
	if err != nil || written != "" {
		return written, err
	}
	object, err := at.head(s.lasting())
	return object.Version, err
}

// putText returns the new version, if the store tells it.
func (s *Store) putText(at location, in api.PutObjectInput, text []byte) (written string, err error) {
	in.Bucket = aws.String(at.name)
	in.Key = aws.String(at.key)
	ctx := s.lasting()
	err = at.retry(ctx, "write", func(client *api.Client) error {
		in.Body = bytes.NewReader(text)
		out, err := client.PutObject(ctx, &in)
		if err == nil {
			written = version(out.ETag)
		}
		return err
	})
	return written, err
}

// RemoveIf implements storage.Objects.
func (s *Store) RemoveIf(path, present string) error {
	at, err := s.locate(path)
	if err != nil {
		return err
	}
	in := &api.DeleteObjectInput{Bucket: &at.name, Key: &at.key, IfMatch: quoted(present)}
	_, err = call(s.lasting(), at, "remove", (*api.Client).DeleteObject, in)
	if statusOf(err) == http.StatusNotImplemented {
		if err = s.requireVersion(at, present); err == nil {
			err = s.Remove(path)
		}
	}
	return ignoreMissing(err)
}

func (s *Store) requireVersion(at location, present string) error {
	object, err := at.head(s.lasting())
	if err := ignoreMissing(err); err != nil {
		return err
	}
	if object.Version != present {
		return otherVersion(at.path)
	}
	return nil
}

func otherVersion(path string) error { return &fs.PathError{Op: "write", Path: path, Err: fs.ErrExist} }

func quoted(version string) *string { return new(`"` + version + `"`) }
