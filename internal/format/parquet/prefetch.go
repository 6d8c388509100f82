package parquet

import (
	"io"

	"github.com/dovetail/dovetail/internal/storage"
)

func (m *chunkMeta) span() storage.Span {
	return storage.Span{Offset: m.start(), Length: m.CompressedSize}
}

// expect tells a file for which each read is a request that a row group of the sources' columns is about to be read.
func expect(file storage.Reader, group Group, sources ...Source) {
	if remote, ok := file.(storage.Prefetcher); ok {
		remote.Expect(spansOf(group, sources)...)
	}
}

// prefetch readies the open file for the reading of a row group, and returns what to read its pages from.
func (s *Scanner) prefetch(group Group, sources []Source) io.ReaderAt {
	remote, ok := s.source.(remoteFile)
	if !ok {
		return s.source
	}
	spans := spansOf(group, sources)
	if !needsMirror(spans, s.options.PrefetchBytes) {
		remote.Expect(spans...)
		return remote
	}
	s.mirror = newMirror(&s.workspace, remote, spans)
	return s.mirror
}

// endPrefetch drops what was fetched of a row group.
func (s *Scanner) endPrefetch() {
	expect(s.source, Group{})
	s.mirror.close()
	s.mirror = nil
}

func spansOf(group Group, sources []Source) (spans []storage.Span) {
	for _, source := range sources {
		switch c := source.Column; {
		case c == nil:
		case c.shape == nil:
			spans = append(spans, c.meta(group).span())
		default:
			for _, leaf := range c.leaves {
				spans = append(spans, leaf.meta(group).span())
			}
		}
	}
	return spans
}
