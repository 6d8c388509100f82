package join

import (
	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// windowLimit is the most that a merge join's window may hold. A large group needs the rest of the share.
func (m *Merge) windowLimit() int64 { return m.resources.Share / 8 }

// fillWindow loads the next window, which is empty at the end of the buffered side, and begins a pass over it.
func (m *Merge) fillWindow() error {
	if err := m.loader.reset(); err != nil {
		return err
	}
	if err := m.takeGroup(); err != nil {
		return err
	}
	pass := m.spec.wholePass(m.buffered)
	if m.largeGroup != nil {
		pass.build = NoRows // The window's row is only a copy. The join by blocks returns the group's own.
	} else if err := m.takeMoreGroups(); err != nil {
		return err
	}
	if err := m.indexWindow(); err != nil {
		return err
	}
	return m.joiner.begin(pass)
}

// indexWindow makes a chain of each group of the window.
func (m *Merge) indexWindow() (err error) {
	if err := m.sealWindow(m.window.rows); err != nil {
		return err
	}
	m.chains.next, err = memory.Grow(m.resources.Account, m.chains.next, m.window.rows+1)
	if err != nil {
		return err
	}
	chained := m.windowKeys.link(m.chains.next)
	m.chains.unique = !chained
	m.chains.candidates = m.window.rows
	m.cursor = 1
	return nil
}

// sealWindow makes the window readable, and m.windowKeys the keys of its first rows.
func (m *Merge) sealWindow(rows int) error {
	if err := m.window.seal(); err != nil {
		return err
	}
	if err := m.keyArena.Reset(); err != nil {
		return err
	}
	m.windowKeys.set(m.keyArena, m.window.comparedVectors(m.keyArena, 0, rows+1)...)
	return nil
}

// pullPending makes the buffered side's next batch the pending one.
func (m *Merge) pullPending() (err error) {
	m.unread = 0
	m.pending, err, _ = m.pull()
	if m.pending == nil {
		return err
	}
	columns := make([]*vector.Vector, len(m.window.compared))
	for i, column := range m.window.compared {
		columns[i] = m.loader.vectors[column]
	}
	m.pendingKeys.set(m.loader.arena, columns...)
	return nil
}

// takeGroup reads the next group into the empty window, over as many batches as it spans.
func (m *Merge) takeGroup() error {
	for m.pending != nil {
		if m.window.rows > 0 && m.pendingKeys.compare(0, m.windowKeys, 1) != 0 {
			return nil // The group ended with the batch before.
		}
		end := m.pendingKeys.upperBound(m.unread, m.pending.Len, m.pendingKeys, m.unread)
		if err := m.addToGroup(m.unread, end); err != nil {
			return err
		}
		m.unread = end
		if end < m.pending.Len {
			return nil
		}
		// The group may go on in the next batch, which is told by the key of its first row.
		if err := m.sealWindow(1); err != nil {
			return err
		}
		if err := m.pullPending(); err != nil {
			return err
		}
	}
	return nil
}

// takeMoreGroups adds those next groups of the pending batch that are sure to be whole and that fit.
func (m *Merge) takeMoreGroups() error {
	if m.pending == nil {
		return nil
	}
	keys := m.pendingKeys
	from := m.unread

	// Find the first row that must stay out: one that does not fit, the batch's last, whose group
	// may go on, or the first of a group that is over the limit.
	excluded := min(m.loader.fitting(from, m.windowLimit()), m.pending.Len-1)
	limit := m.limits.InMemory
	for i := from; limit < excluded-i; i++ {
		if keys.compare(i, keys, i+limit) == 0 {
			excluded = i
			break
		}
	}

	// All of its group stays out with it.
	m.unread = keys.lowerBound(from, excluded, keys, excluded)
	return m.loader.append(from, m.unread)
}

// addToGroup adds the pending batch's rows [from, to) to the window's only group.
func (m *Merge) addToGroup(from, to int) error {
	if m.largeGroup == nil {
		if m.window.rows+to-from <= m.limits.InMemory && m.loader.fitting(from, m.windowLimit()) >= to {
			return m.loader.append(from, to)
		}
		if err := m.startLargeGroup(from); err != nil {
			return err
		}
	}
	if err := m.largeGroup.add(m.buffered, m.pending.Range(m.loader.arena, from, to), nil); err != nil {
		return err
	}
	m.unspilled += to - from
	if m.unspilled < m.limits.Spill {
		return nil
	}
	m.unspilled = 0
	return m.largeGroup.writer.Spill()
}

// startLargeGroup moves the group out of the window, leaving a row of the pending batch there for its key.
func (m *Merge) startLargeGroup(row int) error {
	m.largeGroup = newSpillBuffer(m.resources, m.spec, 1)
	m.unspilled = m.window.rows
	if err := m.sealWindow(0); err != nil {
		return err
	}
	err := m.window.eachBatch(m.keyArena, func(b *vector.Batch) error { return m.largeGroup.add(m.buffered, b, nil) })
	if err != nil {
		return err
	}
	if err := m.loader.reset(); err != nil {
		return err
	}
	return m.loader.append(row, row+1)
}
