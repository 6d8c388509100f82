package sort

import (
	"math"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/exec/rows"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A merger is the framer of several runs together. Of rows with equal keys, those of the earlier run come first.
//
// It is a tree of losers: cursor i is leaf len(cursors)+i, node n has the children 2n and 2n+1 and
// holds the loser of their winners, and node 0 holds the winner of all.
type merger struct {
	account *memory.Account
	order   *order
	cursors []cursor
	tree    []player
	// lent is set while the winner's row is in use by the caller, so that its cursor must not move.
	lent bool
}

// A cursor is the unread part of a run.
type cursor struct {
	run
	buffer   []byte
	row, end rows.Addr // what is left of the frame; both 0 at the end of the run
}

// A player is a cursor with the prefix of its row, which decides most matches.
type player struct {
	prefix uint64
	cursor int
}

func (m *merger) open(list []run) error {
	m.close()
	for _, r := range list {
		buffer, err := m.account.Alloc(r.largestFrame)
		if err != nil {
			return err
		}
		m.cursors = append(m.cursors, cursor{run: r, buffer: buffer})
		if err := m.cursors[len(m.cursors)-1].load(); err != nil {
			return err
		}
	}
	m.tree = make([]player, len(list))
	m.tree[0] = m.play(1)
	return nil
}

func (m *merger) close() {
	for _, c := range m.cursors {
		m.account.Free(c.buffer)
	}
	m.cursors = nil
	m.tree = nil
	m.lent = false
}

// load reads the run's next frame.
func (c *cursor) load() error {
	if c.start >= c.run.end {
		c.row = 0
		c.end = 0
		return nil
	}
	data, next, err := c.file.ReadFrame(c.buffer, c.start)
	c.row = rows.AddrOf(data)
	c.end = c.row + rows.Addr(len(data))
	c.start = next
	return err
}

// play fills the tree from a node down, and returns the winner there.
func (m *merger) play(node int) player {
	if node >= len(m.cursors) {
		return m.player(node - len(m.cursors))
	}
	left := m.play(2 * node)
	right := m.play(2*node + 1)
	if right.prefix < left.prefix || (right.prefix == left.prefix && m.winsTie(right, left)) {
		m.tree[node] = left
		return right
	}
	m.tree[node] = right
	return left
}

func (m *merger) player(cursor int) player {
	if row := m.cursors[cursor].row; row != 0 {
		return player{m.order.prefix(row), cursor}
	}
	return player{math.MaxUint64, cursor}
}

// winsTie reports whether a comes before b, which has the same prefix. A run that has ended loses.
func (m *merger) winsTie(a, b player) bool {
	aRow := m.cursors[a.cursor].row
	bRow := m.cursors[b.cursor].row
	if aRow == 0 || bRow == 0 {
		return bRow == 0
	}
	c := m.order.compareTied(aRow, bRow, a.prefix)
	return c < 0 || (c == 0 && a.cursor < b.cursor)
}

// advance moves the winner past its row, and finds the next winner.
func (m *merger) advance() error {
	last := m.tree[0]
	c := &m.cursors[last.cursor]
	previous := c.row
	c.row += rows.Addr(m.order.layout.Size(previous))
	if c.row == c.end {
		if err := c.load(); err != nil {
			return err
		}
		m.replay(m.player(last.cursor))
		return nil
	}
	// A row with the same key as the last winner's wins too.
	prefix := m.order.prefix(c.row)
	if prefix != last.prefix || m.order.compareTied(previous, c.row, prefix) != 0 {
		m.replay(player{prefix, last.cursor})
	}
	return nil
}

// replay plays the matches from a cursor that has moved up to the root.
func (m *merger) replay(winner player) {
	tree := m.tree
	for node := (winner.cursor + len(tree)) / 2; node > 0; node /= 2 {
		other := tree[node]
		loses := other.prefix < winner.prefix
		if other.prefix == winner.prefix {
			loses = m.winsTie(other, winner)
		}
		// The outcome cannot be predicted, so the swap has no branch: it is an XOR under a mask.
		swap := -vector.Bit(loses)
		prefixes := (other.prefix ^ winner.prefix) & uint64(swap)
		cursors := (other.cursor ^ winner.cursor) & swap
		tree[node] = player{other.prefix ^ prefixes, other.cursor ^ cursors}
		winner = player{winner.prefix ^ prefixes, winner.cursor ^ cursors}
	}
	tree[0] = winner
}

func (m *merger) frame(out []byte) ([]byte, error) {
	if m.lent {
		m.lent = false
		if err := m.advance(); err != nil {
			return nil, err
		}
	}
	for {
		addr := m.cursors[m.tree[0].cursor].row
		if addr == 0 {
			return out, nil
		}
		row := addr.Bytes(m.order.layout.Size(addr))
		if len(row) > cap(out)-len(out) {
			if len(out) > 0 {
				return out, nil
			}
			m.lent = true // The row is larger than the buffer, and is a frame where it lies.
			return row, nil
		}
		out = append(out, row...)
		if err := m.advance(); err != nil {
			return nil, err
		}
	}
}
