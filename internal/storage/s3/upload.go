package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	api "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/parallel"
	"github.com/dovetail/dovetail/internal/storage"
)

const (
	// minPartBytes is S3's least for every part but the last.
	minPartBytes = 5 << 20
	// maxParts is S3's limit.
	maxParts = 10_000
	// partsPerSize is how many parts go by before their size doubles, so that maxParts hold 4.9 TiB.
	partsPerSize = 1000
	// blockBytes is the step in which a part takes memory, so that a small file takes little.
	blockBytes = 256 << 10
	// maxPartsSending is enough to keep up with one writer.
	maxPartsSending = 4
)

// An upload is a multipart upload, even of one part: nothing else can be sent now and shown later.
// One goroutine uses it at a time.
type upload struct {
	store   *Store
	at      location
	account *memory.Account
	ctx     context.Context
	cancel  context.CancelFunc

	id      *string // nil until a part is sent
	size    int64
	filling *part
	sending []*part // oldest first
	sent    []types.CompletedPart
	err     error
}

type part struct {
	blocks [][]byte
	size   int64

	done   chan struct{}
	result types.CompletedPart
	err    error
}

// Upload implements storage.Objects.
func (s *Store) Upload(path string) (storage.Upload, error) {
	at, err := s.locate(path)
	if err != nil {
		return nil, err
	}
	u := &upload{store: s, at: at, account: s.options.Budget.NewAccount("the parts of an upload"), filling: &part{}}
	u.ctx, u.cancel = context.WithCancel(s.ctx)
	return u, nil
}

func (u *upload) Write(p []byte) (int, error) {
	written := 0
	err := u.fill(int64(len(p)), func(room []byte) error {
		written += copy(room, p[written:])
		return nil
	})
	return written, err
}

func (u *upload) CopyFrom(src storage.Reader, offset, n int64) error {
	from, isObject := src.(*openObject)
	isInSameStore := isObject && from.at.client.Load() == u.at.client.Load()
	if isInSameStore && n >= minPartBytes && u.filling.size == 0 {
		return u.copyInStore(from, offset, n)
	}
	section := io.NewSectionReader(src, offset, n)
	return u.fill(n, func(room []byte) error {
		_, err := io.ReadFull(section, room)
		if errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		}
		return err
	})
}

// fill appends n bytes, which put writes into one stretch of room after another.
func (u *upload) fill(n int64, put func(room []byte) error) error {
	for n > 0 && u.err == nil {
		p := u.filling
		used := p.size % blockBytes
		if used == 0 {
			block, err := u.account.Alloc(blockBytes)
			if err != nil {
				u.err = err
				break
			}
			p.blocks = append(p.blocks, block)
		}
		step := min(n, blockBytes-used)
		u.err = put(p.blocks[len(p.blocks)-1][used : used+step])
		n -= step
		p.size += step
		u.size += step
		if u.err == nil && p.size == u.partBytes() {
			u.err = u.send()
		}
	}
	return u.err
}

func (u *upload) partBytes() int64 {
	return minPartBytes << ((len(u.sent) + len(u.sending)) / partsPerSize)
}

// send starts the part on its way, and waits until there is room to fill another.
func (u *upload) send() error {
	p := u.filling
	u.filling = &part{}
	return u.start(p, u.sendPart)
}

func (u *upload) start(p *part, send func(p *part, number int32) error) error {
	if u.id == nil {
		if err := u.create(); err != nil {
			return err
		}
	}
	number := int32(len(u.sent) + len(u.sending) + 1)
	if number > maxParts {
		cause := fmt.Errorf("it needs more than the %d parts that S3 allows", maxParts)
		return &fs.PathError{Op: "write", Path: u.at.path, Err: cause}
	}
	p.done = make(chan struct{})
	u.sending = append(u.sending, p)
	go func() {
		defer close(p.done)
		p.err = parallel.Guard(func() error { return send(p, number) })
	}()
	return u.await(int(min(maxPartsSending, max(0, u.store.options.BufferBytes/u.partBytes()-1))))
}

func (u *upload) sendPart(p *part, number int32) error {
	return u.at.retry(u.ctx, "write", func(client *api.Client) error {
		body := &partBody{part: p}
		defer body.detach()
		out, err := whole(client.UploadPart(u.ctx, &api.UploadPartInput{
			Bucket: &u.at.name, Key: &u.at.key, UploadId: u.id, PartNumber: &number,
			Body: io.NewSectionReader(body, 0, p.size), ContentLength: &p.size,
		}))
		if err == nil {
			p.result = types.CompletedPart{PartNumber: &number, ETag: out.ETag}
		}
		return err
	})
}

// await waits until at most limit parts are on their way.
func (u *upload) await(limit int) (err error) {
	for len(u.sending) > limit {
		p := u.sending[0]
		u.sending = u.sending[1:]
		<-p.done
		if p.err != nil {
			u.cancel()
		}
		for _, block := range p.blocks {
			u.account.Free(block)
		}
		u.sent = append(u.sent, p.result)
		err = cmp.Or(err, p.err)
	}
	return err
}

// create is not cancelled midway, which would leave an upload whose ID nobody knows.
func (u *upload) create() error {
	attempts := 0
	err := u.at.retry(u.ctx, "write", func(client *api.Client) error {
		if err := u.ctx.Err(); err != nil {
			return err
		}
		attempts++
		in := &api.CreateMultipartUploadInput{Bucket: &u.at.name, Key: &u.at.key}
		out, err := whole(client.CreateMultipartUpload(u.store.lasting(), in))
		if err == nil {
			u.id = out.UploadId
		}
		return err
	})
	if attempts > 1 && err == nil {
		// Attempts whose answers were lost may have left uploads. They have no parts, so a failure costs nothing.
		_ = u.store.abortListed(u.at, func(key, id string) bool { return key == u.at.key && id != *u.id })
	}
	return err
}

func (u *upload) Close() error {
	if u.err == nil && u.filling.size > 0 {
		u.err = u.send()
	}
	err := u.release()
	u.err = cmp.Or(err, fs.ErrClosed)
	return err
}

// release waits for the parts on their way, returns all memory, and returns the first error.
func (u *upload) release() error {
	if u.err != nil {
		u.cancel()
	}
	err := cmp.Or(u.err, u.await(0))
	u.cancel()
	u.filling = &part{}
	u.account.Close()
	return err
}

func (u *upload) ID() string { return aws.ToString(u.id) }

func (u *upload) Complete() error {
	ctx := u.store.lasting()
	if !errors.Is(u.err, fs.ErrClosed) {
		return cmp.Or(u.err, errors.New("the upload is not closed"))
	}
	if u.size == 0 {
		return u.store.Put(u.at.path)
	}
	_, err := call(ctx, u.at, "write", (*api.Client).CompleteMultipartUpload, &api.CompleteMultipartUploadInput{
		Bucket: &u.at.name, Key: &u.at.key, UploadId: u.id, MultipartUpload: &types.CompletedMultipartUpload{Parts: u.sent},
	})
	if errors.Is(err, fs.ErrNotExist) { // An attempt whose answer was lost may have completed it.
		if object, headErr := u.at.head(ctx); headErr == nil && object.Size == u.size {
			err = nil
		}
	}
	if err == nil {
		u.id = nil
	}
	return err
}

func (u *upload) Abandon() {
	u.err = errors.New("the upload was aborted")
	_ = u.release() // Its parts no longer matter.
	u.id = nil
}

func (u *upload) Abort() error {
	id := u.id
	u.Abandon()
	if id == nil {
		return nil
	}
	return u.store.abort(u.at, id)
}

// A partBody reads a part for one request. net/http can go on reading a body after
// its request has failed, when the part's blocks may already be another's.
type partBody struct {
	mu   sync.Mutex
	part *part
}

func (b *partBody) ReadAt(p []byte, offset int64) (n int, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.part == nil {
		return 0, fs.ErrClosed
	}
	for n < len(p) {
		at := offset + int64(n)
		n += copy(p[n:], b.part.blocks[at/blockBytes][at%blockBytes:])
	}
	return n, nil
}

func (b *partBody) detach() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.part = nil
}
