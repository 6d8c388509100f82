package shuffle

import "github.com/dovetail/dovetail/internal/exec/rows"

const (
	// maxWidenings is how often a layout widens. Each time costs every writer
	// a new shard, so the last is to whole rows.
	maxWidenings = 5
	// Those shards may take one part in shardShare of a writer's share. That is little because a shard's
	// chains seldom spill and last as long as the store, so those of a query's many stores add up.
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
	wider := s.narrow.WidenedFor(p)
	if wider == s.narrow {
		return s.narrow // Another writer has widened it enough.
	}
	s.narrow = wider
	s.widenings++
	if s.widenings == maxWidenings {
		s.narrow = s.layout
	}
	return s.narrow
}

// fitLayout makes sure that the writer's shard has room in its rows for the prepared batch.
func (w *Writer) fitLayout() error {
	layout := w.shard.layout
	if layout != w.store.layout && layout.WidenedFor(&w.prepared) != layout {
		if err := w.widen(); err != nil {
			return err
		}
	}
	w.hasWritten = true
	w.prepared.Narrow(w.shard.layout)
	return nil
}

// widen goes over to a layout with room for the prepared batch. A shard has one layout,
// so that takes a new one, unless the old is still empty.
func (w *Writer) widen() error {
	if !w.hasWritten {
		w.shard.layout = w.store.widenFor(&w.prepared)
		return nil
	}
	w.closePages()
	shard, err := w.store.newShard(w.store.widenFor(&w.prepared))
	if err != nil {
		return err
	}
	w.shard = shard
	clear(w.open) // The new shard's pages start small again.
	return nil
}
