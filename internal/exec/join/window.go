package join

import (
	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// windowLimit is the most that a merge join's window may hold. A large group needs the rest of the share.
func (m *Merge) windowLimit() int64 { return m.resources.Share / 8 }

// fill loads the next window, which is empty at the end of the buffered side.
func (m *Merge) fill() (err error) {
	if err := m.loader.empty(); err != nil {
		return err
	}
	if err := m.takeGroup(); err != nil {
		return err
	}
	duty := m.spec.wholeDuty(m.buffered)
	if m.large != nil {
		duty.table = NoRows
	} else if err := m.takeMoreGroups(); err != nil {
		return err
	}
	if err := m.sealWindow(m.window.rows); err != nil {
		return err
	}
	if m.chains.next, err = memory.Grow(m.resources.Account, m.chains.next, m.window.rows+1); err != nil {
		return err
	}
	m.chains.unique, m.chains.candidates, m.cursor = !m.keys.link(m.chains.next), m.window.rows, 1
	return m.joiner.begin(duty)
}

// sealWindow makes the window readable, and m.keys the keys of its first rows.
func (m *Merge) sealWindow(rows int) error {
	if err := m.window.seal(); err != nil {
		return err
	}
	if err := m.keyArena.Reset(); err != nil {
		return err
	}
	m.keys.set(m.keyArena, m.window.comparedVectors(m.keyArena, 0, rows+1)...)
	return nil
}

func (m *Merge) pullPending() (err error) {
	m.unread = 0
	if m.pending, err, _ = m.pull(); m.pending == nil {
		return err
	}
	columns := make([]*vector.Vector, len(m.window.compared))
	for i, column := range m.window.compared {
		columns[i] = m.loader.vectors[column]
	}
	m.pendingKeys.set(m.loader.arena, columns...)
	return nil
}

// takeGroup reads the next group, over as many batches as it spans.
func (m *Merge) takeGroup() error {
	for m.pending != nil && (m.window.rows == 0 || m.pendingKeys.compare(0, m.keys, 1) == 0) {
		end := m.pendingKeys.search(m.unread, m.pending.Len, m.pendingKeys, m.unread, false)
		if err := m.buffer(m.unread, end); err != nil {
			return err
		}
		if m.unread = end; end < m.pending.Len {
			return nil
		}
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
	keys, from := m.pendingKeys, m.unread
	firstLeft := min(m.loader.fitting(from, m.windowLimit()), m.pending.Len-1)
	for limit, i := m.limits.InMemory, from; limit < firstLeft-i; i++ {
		if keys.compare(i, keys, i+limit) == 0 {
			firstLeft = i
		}
	}
	m.unread = keys.search(from, firstLeft, keys, firstLeft, true)
	return m.loader.append(from, m.unread)
}

// buffer adds rows of the pending batch to the window's only group.
func (m *Merge) buffer(from, to int) error {
	if m.large == nil {
		if m.window.rows+to-from <= m.limits.InMemory && m.loader.fitting(from, m.windowLimit()) >= to {
			return m.loader.append(from, to)
		}
		if err := m.stashWindow(from); err != nil {
			return err
		}
	}
	if err := m.large.add(m.buffered, m.pending.Range(m.loader.arena, from, to), nil); err != nil {
		return err
	}
	if m.unspilled += to - from; m.unspilled < m.limits.Spill {
		return nil
	}
	m.unspilled = 0
	return m.large.writer.Spill()
}

// stashWindow moves the group out of the window, leaving a row of the pending batch there for its key.
func (m *Merge) stashWindow(row int) error {
	m.large, m.unspilled = newStash(m.resources, m.spec, 1), m.window.rows
	if err := m.sealWindow(0); err != nil {
		return err
	}
	if err := m.window.eachBatch(m.keyArena, func(b *vector.Batch) error { return m.large.add(m.buffered, b, nil) }); err != nil {
		return err
	}
	if err := m.loader.empty(); err != nil {
		return err
	}
	return m.loader.append(row, row+1)
}
