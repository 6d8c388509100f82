package shuffle

import "github.com/dovetail/dovetail/internal/exec/rows"

const (
	// Each widening costs every writer a new shard. The last of maxWidenings goes to whole rows.
	maxWidenings = 5
	// shardShare is the part of a writer's share that those may take. It is small because a shard's chains
	// cannot spill and last as long as the store, so those of a query's many stores add up.
	shardShare = 32
)

// KeepNarrow lets writers lay rows out as narrowly as their values allow. Sizes still count whole rows.
// The store cannot be held or exported then.
func (s *Store) KeepNarrow() {
	if !s.layout.HasText() {
		s.narrow = s.layout.Narrowest()
	}
}

// firstLayout returns what a writer with the share starts with.
func (s *Store) firstLayout(share int64) *rows.Layout {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.narrow == nil || maxWidenings*chainOverhead*int64(s.partitions) > share/shardShare {
		return s.layout
	}
	return s.narrow
}

// widenFor returns a layout with room for the batch. Writers share it, so that a reader seldom changes layouts.
func (s *Store) widenFor(p *rows.Prepared) *rows.Layout {
	s.mu.Lock()
	defer s.mu.Unlock()
	if wider := s.narrow.WidenedFor(p); wider != s.narrow {
		if s.narrow, s.widenings = wider, s.widenings+1; s.widenings == maxWidenings {
			s.narrow = s.layout
		}
	}
	return s.narrow
}

// fitLayout makes sure that the writer's shard has room in its rows for the prepared batch.
func (w *Writer) fitLayout() error {
	switch layout := w.shard.layout; {
	case layout == w.store.layout || layout.WidenedFor(&w.prepared) == layout:
	case !w.hasWritten:
		w.shard.layout = w.store.widenFor(&w.prepared)
	default:
		w.closePages()
		shard, err := w.store.newShard(w.store.widenFor(&w.prepared))
		if err != nil {
			return err
		}
		w.shard = shard
		clear(w.open)
	}
	w.hasWritten = true
	w.prepared.Narrow(w.shard.layout)
	return nil
}
