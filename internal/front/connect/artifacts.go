package connect

import (
	"context"
	"errors"
	"hash/crc32"
	"io"
	"strings"
	"sync"

	"google.golang.org/grpc"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
)

const (
	// cachePrefix starts the names of the data of createDataFrame, which end in its SHA-256.
	cachePrefix       = "cache/"
	maxArtifactBytes  = 512 << 20 // one is read into memory whole
	maxArtifactChunks = 1 << 20   // of a session, as each has an entry in memory
	maxArtifactName   = 128
)

// artifacts holds on disk what a client has uploaded. A session shares them with its clones.
type artifacts struct {
	disk  *spill.Space
	limit int64

	mu       sync.Mutex
	sessions int
	file     *spill.File
	chunks   int
	byHash   map[string][]spill.Extent
}

func newArtifacts(disk *spill.Space, limit int64) *artifacts {
	return &artifacts{disk: disk, limit: limit, sessions: 1, byHash: map[string][]spill.Extent{}}
}

func (a *artifacts) share() *artifacts {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.sessions++
	return a
}

func (a *artifacts) close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.sessions--
	if a.sessions == 0 {
		a.file.Close()
	}
}

func (a *artifacts) write(data []byte) (_ spill.Extent, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.file == nil {
		if a.file, err = a.disk.Create(); err != nil {
			return spill.Extent{}, err
		}
	}
	a.chunks++
	if a.file.Size()+int64(len(data)) > a.limit || a.chunks > maxArtifactChunks {
		return spill.Extent{}, errTooLarge("a session may upload %s in %d chunks",
			memory.FormatSize(a.limit), maxArtifactChunks)
	}
	return a.file.Append(data)
}

func errTooLarge(format string, args ...any) error {
	return sqlerr.LocalRelationSizeLimitExceeded.New(format+"; write the data to Parquet, and read that", args...)
}

func (a *artifacts) put(hash string, extents []spill.Extent) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.byHash[hash] = extents
}

func (a *artifacts) find(hash string) (extents []spill.Extent, ok bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	extents, ok = a.byHash[hash]
	return extents, ok
}

// load treats an artifact that the disk has damaged as missing.
func (a *artifacts) load(hash string) ([]byte, bool) {
	extents, ok := a.find(hash)
	if !ok {
		return nil, false
	}
	size := 0
	for _, extent := range extents {
		size += int(extent.Len)
	}
	data := make([]byte, size)
	rest := data
	for _, extent := range extents {
		if _, err := a.file.Read(rest, extent); err != nil {
			return nil, false
		}
		rest = rest[extent.Len:]
	}
	return data, true
}

// An upload is one call's artifacts, of which one at a time arrives in chunks.
type upload struct {
	store     *artifacts
	summaries []*pb.AddArtifactsResponse_ArtifactSummary

	name                  string
	extents               []spill.Extent
	bytesLeft, chunksLeft int64
	isDamaged             bool
}

func (u *upload) take(r *pb.AddArtifactsRequest) error {
	if begin := r.GetBeginChunk(); begin != nil {
		return u.begin(begin.GetName(), begin.GetTotalBytes(), begin.GetNumChunks(), begin.GetInitialChunk())
	}
	if chunk := r.GetChunk(); chunk != nil {
		return u.add(chunk)
	}
	for _, small := range r.GetBatch().GetArtifacts() {
		if err := u.begin(small.GetName(), int64(len(small.GetData().GetData())), 1, small.GetData()); err != nil {
			return err
		}
	}
	return nil
}

func (u *upload) begin(name string, bytes, chunks int64, first *pb.AddArtifactsRequest_ArtifactChunk) error {
	switch {
	case u.chunksLeft > 0:
		return u.errIncomplete()
	case !strings.HasPrefix(name, cachePrefix) || len(name) > maxArtifactName:
		return sqlerr.Unsupported(
			"the artifact %.200q: it runs no Python or Java code, so it takes no jars, archives or files", name)
	case bytes > maxArtifactBytes:
		return errTooLarge("a piece of local data may have %s, and this one has %s",
			memory.FormatSize(maxArtifactBytes), memory.FormatSize(bytes))
	}
	*u = upload{store: u.store, summaries: u.summaries, name: name, bytesLeft: bytes, chunksLeft: chunks}
	return u.add(first)
}

func (u *upload) add(chunk *pb.AddArtifactsRequest_ArtifactChunk) error {
	data := chunk.GetData()
	u.chunksLeft--
	u.bytesLeft -= int64(len(data))
	if u.chunksLeft < 0 || u.bytesLeft < 0 || u.chunksLeft == 0 && u.bytesLeft > 0 {
		return u.errIncomplete()
	}
	extent, err := u.store.write(data)
	if err != nil {
		return err
	}
	u.extents = append(u.extents, extent)
	if int64(crc32.ChecksumIEEE(data)) != chunk.GetCrc() {
		u.isDamaged = true
	}
	if u.chunksLeft > 0 {
		return nil
	}
	if !u.isDamaged {
		u.store.put(strings.TrimPrefix(u.name, cachePrefix), u.extents)
	}
	u.summaries = append(u.summaries, &pb.AddArtifactsResponse_ArtifactSummary{
		Name:            u.name,
		IsCrcSuccessful: !u.isDamaged,
	})
	return nil
}

func (u *upload) errIncomplete() error {
	return invalidRequest("the chunks of the artifact %q are not those that were announced", u.name)
}

func (v *service) AddArtifacts(
	stream grpc.ClientStreamingServer[pb.AddArtifactsRequest, pb.AddArtifactsResponse],
) error {
	r, err := stream.Recv()
	if errors.Is(err, io.EOF) {
		return stream.SendAndClose(&pb.AddArtifactsResponse{})
	}
	if err != nil {
		return err
	}
	return v.sessions.call(stream.Context(), r, func(_ context.Context, s *session) error {
		u := upload{store: s.artifacts}
		for {
			if err := u.take(r); err != nil {
				return err
			}
			next, err := stream.Recv()
			if errors.Is(err, io.EOF) {
				break
			}
			if err != nil {
				return err
			}
			r = next
		}
		if u.chunksLeft > 0 {
			return u.errIncomplete()
		}
		return stream.SendAndClose(&pb.AddArtifactsResponse{
			SessionId:           s.key.id,
			ServerSideSessionId: s.serverID,
			Artifacts:           u.summaries,
		})
	})
}

func (v *service) ArtifactStatus(
	ctx context.Context, r *pb.ArtifactStatusesRequest,
) (*pb.ArtifactStatusesResponse, error) {
	return answer(ctx, v.sessions, r, func(_ context.Context, s *session) (*pb.ArtifactStatusesResponse, error) {
		statuses := map[string]*pb.ArtifactStatusesResponse_ArtifactStatus{}
		for _, name := range r.GetNames() {
			hash, isCached := strings.CutPrefix(name, cachePrefix)
			_, exists := s.artifacts.find(hash)
			statuses[name] = &pb.ArtifactStatusesResponse_ArtifactStatus{Exists: isCached && exists}
		}
		return &pb.ArtifactStatusesResponse{SessionId: s.key.id, ServerSideSessionId: s.serverID, Statuses: statuses}, nil
	})
}
