package parquet

import "github.com/dovetail/dovetail/internal/storage"

func (m *chunkMeta) span() storage.Span {
	return storage.Span{Offset: m.start(), Length: m.CompressedSize}
}

// expect tells a file for which each read is a request that a row group of the sources' columns is about to be read.
func expect(file storage.Reader, group Group, sources ...Source) {
	remote, ok := file.(storage.Prefetcher)
	if !ok {
		return
	}
	var spans []storage.Span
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
	remote.Expect(spans...)
}
