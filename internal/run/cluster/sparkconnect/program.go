package sparkconnect

import (
	"cmp"
	"context"
	"crypto/sha256"
	"debug/buildinfo"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"runtime/debug"

	"github.com/google/uuid"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
)

const (
	module     = "github.com/dovetail/dovetail"
	chunkBytes = 1 << 20
)

// A program is the path of the dovetail command that executors run.
type program string

// findProgram checks that the file at a path, or else this process's own, is the dovetail command in this version.
func findProgram(path string) (_ program, err error) {
	if path == "" {
		path, err = os.Executable()
		if err != nil {
			return "", err
		}
	}
	theirs, err := buildinfo.ReadFile(path)
	if err != nil || theirs.Path != module+"/cmd/dovetail" {
		return "", sqlerr.ClusterWorkerMismatch.New("%s is not the dovetail command, which the executors must run: %w",
			path, cmp.Or(err, errors.New("it is another program")))
	}
	// A program that only links the module has no version of it to compare.
	// The worker still refuses a plan of another shape.
	ours, ok := debug.ReadBuildInfo()
	if ok && ours.Path == theirs.Path && versionOf(ours) != versionOf(theirs) {
		return "", sqlerr.ClusterWorkerMismatch.New("%s is dovetail %s and this is %s; build both from one commit",
			path, versionOf(theirs), versionOf(ours))
	}
	return program(path), nil
}

func versionOf(info *debug.BuildInfo) string {
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			return info.Main.Version + " " + setting.Value
		}
	}
	return info.Main.Version
}

// readySession returns a session that has the program. A lost one is replaced.
func (s *Spark) readySession(ctx context.Context, lost *session) (*session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.session == lost {
		s.session = &session{id: uuid.NewString()}
	}
	attempts := retrier{patience: s.patience}
	for s.session.artifact == "" {
		shipped, err := s.ship(ctx, s.session.id)
		if err == nil {
			s.session = shipped
			break
		}
		retry := attempts.wait(ctx, err) // Spark takes the same file twice.
		if !retry {
			return s.session, err
		}
	}
	return s.session, nil
}

// ship sends the program under a name made from its contents, so that no executor can take another for it.
func (s *Spark) ship(ctx context.Context, sessionID string) (*session, error) {
	file, err := os.Open(string(s.program))
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	digest := sha256.New()
	size, err := io.Copy(digest, file)
	if err != nil {
		return nil, err
	}
	name := fmt.Sprintf("dovetail-%x", digest.Sum(nil)[:8])
	answer, err := s.upload(ctx, sessionID, "files/"+name, io.NewSectionReader(file, 0, size))
	if err != nil {
		return nil, err
	}
	if len(answer.GetArtifacts()) != 1 || !answer.GetArtifacts()[0].GetIsCrcSuccessful() {
		return nil, errors.New("the worker program arrived damaged")
	}
	return &session{id: sessionID, serverID: new(answer.GetServerSideSessionId()), artifact: name}, nil
}

// upload sends one artifact in chunks.
func (s *Spark) upload(
	ctx context.Context, sessionID, name string, data *io.SectionReader,
) (*pb.AddArtifactsResponse, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := s.service.AddArtifacts(ctx)
	if err != nil {
		return nil, err
	}
	size := data.Size()
	for at := int64(0); at < size; at += chunkBytes {
		chunk := &pb.AddArtifactsRequest_ArtifactChunk{Data: make([]byte, min(chunkBytes, size-at))}
		if _, err := data.ReadAt(chunk.Data, at); err != nil {
			return nil, err
		}
		chunk.Crc = int64(crc32.ChecksumIEEE(chunk.Data))
		request := &pb.AddArtifactsRequest{SessionId: sessionID, UserContext: s.user()}
		if at == 0 {
			begin := &pb.AddArtifactsRequest_BeginChunkedArtifact{
				Name: name, TotalBytes: size, NumChunks: (size + chunkBytes - 1) / chunkBytes, InitialChunk: chunk,
			}
			request.Payload = &pb.AddArtifactsRequest_BeginChunk{BeginChunk: begin}
		} else {
			request.Payload = &pb.AddArtifactsRequest_Chunk{Chunk: chunk}
		}
		err := stream.Send(request)
		if errors.Is(err, io.EOF) { // The server has ended the stream, and its answer has the cause.
			break
		}
		if err != nil {
			return nil, err
		}
	}
	return stream.CloseAndRecv()
}
