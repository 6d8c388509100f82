// Package s3 is the object store behind s3:// and s3a:// paths: Amazon S3, or anything that speaks its protocol.
//
// A [Clients] lasts as long as an engine and holds connections and credentials. A [Store] lasts for one run of
// a statement, and has its settings and its context. Nothing of the AWS
// configuration is read until a store is first used.
package s3

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	api "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/dovetail/dovetail/internal/storage"
)

// A Store implements storage.Objects and storage.UploadAborter. It is safe for concurrent use.
type Store struct {
	// ctx is kept because the calls of a file system, which this stands in for, take none.
	ctx     context.Context
	clients *Clients
	options storage.Options

	mu      sync.Mutex
	buckets map[string]func() (*bucket, error)
}

// NewStore implements storage.Client. Of the settings, those of Hadoop's S3 connectors count.
func (c *Clients) NewStore(ctx context.Context, options storage.Options) storage.Objects {
	return &Store{ctx: ctx, clients: c, options: options, buckets: map[string]func() (*bucket, error){}}
}

// A location is a path, taken apart.
type location struct {
	*bucket
	path, key string
}

func (s *Store) locate(path string) (location, error) {
	name, key, err := parse(path)
	if err != nil {
		return location{}, err
	}
	s.mu.Lock()
	open, ok := s.buckets[name]
	if !ok {
		open = sync.OnceValues(func() (*bucket, error) {
			return s.clients.bucket(s.ctx, name, maps.Collect(s.options.Settings))
		})
		s.buckets[name] = open
	}
	s.mu.Unlock()
	b, err := open()
	return location{b, path, key}, err
}

// lasting is the context of the requests that finish or undo a write.
func (s *Store) lasting() context.Context { return context.WithoutCancel(s.ctx) }

// OpenPinned implements storage.Objects.
func (s *Store) OpenPinned(pin *storage.Pin) (storage.Reader, error) {
	object := pin.Object()
	at, err := s.locate(object.Path)
	if err != nil {
		return nil, err
	}
	opened := &openObject{at: at, pin: pin}
	account := s.options.Budget.NewAccount("reading ahead")
	opened.reader = newReader(s.ctx, opened.download, object.Size, account, s.options.BufferBytes)
	return opened, nil
}

// An openObject is a reader that knows what it reads.
type openObject struct {
	*reader
	at  location
	pin *storage.Pin
}

// Head implements storage.Objects.
func (s *Store) Head(path string) (storage.Object, error) {
	at, err := s.locate(path)
	if err != nil {
		return storage.Object{}, err
	}
	return at.head(s.ctx)
}

func (at location) head(ctx context.Context) (storage.Object, error) {
	out, err := call(ctx, at, "stat", (*api.Client).HeadObject, &api.HeadObjectInput{Bucket: &at.name, Key: &at.key})
	if err != nil {
		return storage.Object{}, err
	}
	return storage.Object{
		Path:     at.path,
		Size:     aws.ToInt64(out.ContentLength),
		Version:  version(out.ETag),
		Modified: aws.ToTime(out.LastModified),
	}, nil
}

// version is an ETag without the marks that listings and headers differ in.
func version(etag *string) string {
	return strings.Trim(strings.TrimPrefix(aws.ToString(etag), "W/"), `"`)
}

var errListingStuck = errors.New("the store cut the listing short, and gave no way to go on")

// List implements storage.Objects.
func (s *Store) List(prefix string, depth storage.Depth) ([]storage.Object, error) {
	at, err := s.locate(prefix)
	if err != nil {
		return nil, err
	}
	// XML cannot carry every character that a key can.
	in := &api.ListObjectsV2Input{Bucket: &at.name, Prefix: &at.key, EncodingType: types.EncodingTypeUrl}
	if depth == storage.OneLevel {
		in.Delimiter = new("/")
	}
	if depth == storage.FirstOnly {
		in.MaxKeys = new(int32(1))
	}
	var objects []storage.Object
	for more := true; more; {
		page, err := call(s.ctx, at, "list", (*api.Client).ListObjectsV2, in)
		if err != nil {
			return nil, err
		}
		if objects, err = at.appendPage(objects, page); err != nil {
			return nil, &fs.PathError{Op: "list", Path: prefix, Err: err}
		}
		more = aws.ToBool(page.IsTruncated) && (depth != storage.FirstOnly || len(objects) == 0)
		next := aws.ToString(page.NextContinuationToken)
		if more && (next == "" || next == aws.ToString(in.ContinuationToken)) {
			return nil, &fs.PathError{Op: "list", Path: prefix, Err: errListingStuck}
		}
		in.ContinuationToken = page.NextContinuationToken
	}
	// Not every store lists in order.
	slices.SortFunc(objects, func(a, b storage.Object) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(objects, func(a, b storage.Object) bool { return a.Path == b.Path }), nil
}

func (at location) appendPage(objects []storage.Object, page *api.ListObjectsV2Output) ([]storage.Object, error) {
	for _, folder := range page.CommonPrefixes {
		page.Contents = append(page.Contents, types.Object{Key: folder.Prefix})
	}
	root := storage.AsPrefix(strings.TrimSuffix(at.path, at.key))
	for _, entry := range page.Contents {
		key, err := decodeKey(entry.Key, page.EncodingType)
		if err != nil {
			return nil, err
		}
		// What is listed may be removed next, so a store that takes a prefix loosely is not believed.
		if strings.HasPrefix(key, at.key) {
			objects = append(objects, storage.Object{
				Path:     root + key,
				Size:     aws.ToInt64(entry.Size),
				Version:  version(entry.ETag),
				Modified: aws.ToTime(entry.LastModified),
			})
		}
	}
	return objects, nil
}

// decodeKey returns a key of a listing. Not every store encodes them when it is asked to.
func decodeKey(key *string, encoding types.EncodingType) (string, error) {
	if encoding == types.EncodingTypeUrl {
		return url.QueryUnescape(aws.ToString(key))
	}
	return aws.ToString(key), nil
}

// Put implements storage.Objects.
func (s *Store) Put(path string) error {
	at, err := s.locate(path)
	if err != nil {
		return err
	}
	_, err = s.putText(at, api.PutObjectInput{}, nil)
	return err
}

// Remove implements storage.Objects.
func (s *Store) Remove(path string) error {
	at, err := s.locate(path)
	if err != nil {
		return err
	}
	in := &api.DeleteObjectInput{Bucket: &at.name, Key: &at.key}
	_, err = call(s.lasting(), at, "remove", (*api.Client).DeleteObject, in)
	return ignoreMissing(err)
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
