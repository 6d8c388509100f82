package delta

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/twmb/murmur3"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/storage"
)

// A head is the newest protocol and metadata of some actions.
type head struct {
	protocol        *protocol
	protocolVersion int64
	metadata        *metadata
	metadataVersion int64
}

func (h *head) note(a *action, version int64) {
	if a.Protocol != nil && version >= h.protocolVersion {
		h.protocol = a.Protocol
		h.protocolVersion = version
	}
	if a.Metadata != nil && version >= h.metadataVersion {
		h.metadata = a.Metadata
		h.metadataVersion = version
	}
}

// A state is the sum of some actions, which may come in any order and from several goroutines.
// Only digests of their files stay in memory.
type state struct {
	log      *log
	account  *memory.Account
	checksum *checksum // or nil

	mu sync.Mutex
	head
	changes []change
	adds    *spill.BufferWriter
	record  spill.Tuple
}

// A change is an add or a remove. A file is its path and its deletion vector.
type change struct {
	path    [2]uint64
	vector  uint64
	version int64
	add     spill.Extent // of no length for a remove
}

func (c change) isAdd() bool { return c.add.Len > 0 }

func newState(l *log) *state {
	account := l.NewAccount(l.table)
	return &state{log: l, account: account, adds: l.NewBuffer(account)}
}

func (s *state) close() {
	s.adds.Close()
	s.account.Close()
	if s.account.Peak() > s.log.Budget.Limit()/4 { // The list of files is on the Go heap, and cannot reuse those blocks.
		s.log.Budget.Trim()
	}
}

func (s *state) note(a *action, version int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.head.note(a, version)
}

func (s *state) add(file *fileAction, version int64) (err error) {
	if file.Path == "" {
		return s.log.damaged("version %d adds a file without a path", version)
	}
	c := changeOf(file, version)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.record = s.record[:0]
	file.put(&s.record)
	if c.add, err = s.adds.Append(s.record); err != nil {
		return err
	}
	return s.push(c)
}

func (s *state) remove(file *fileAction, version int64) error {
	c := changeOf(file, version)
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.push(c)
}

func (s *state) push(c change) (err error) {
	if s.changes, err = memory.Grow(s.account, s.changes, len(s.changes)+1); err != nil {
		return err
	}
	s.changes[len(s.changes)-1] = c
	return nil
}

func changeOf(file *fileAction, version int64) change {
	// An add and its remove may spell an absolute path differently, as /a and file:///a.
	path := unescape(file.Path)
	if isAbsolute(file.Path) {
		// A file on another host is refused later, if it is still in the table.
		if local, err := storage.FromFileURL(path); err == nil {
			path = local
		}
	}
	c := change{version: version}
	c.path[0], c.path[1] = murmur3.StringSum128(path)
	if v := file.Vector; v != nil {
		c.vector = murmur3.StringSum64(fmt.Sprintf("%s%s@%d", v.Storage, v.PathOrInline, v.Offset))
	}
	return c
}

// sortByFile brings each file's changes together, oldest first.
// A commit's actions have no order, so its removes do not touch its own adds.
func (s *state) sortByFile() {
	slices.SortFunc(s.changes, func(a, b change) int {
		if a.path != b.path {
			return slices.Compare(a.path[:], b.path[:])
		}
		return cmp.Or(cmp.Compare(a.vector, b.vector), a.compareTime(b))
	})
}

// liveAt yields the adds that nothing has undone by a version. The changes must be sorted by file.
func (s *state) liveAt(version int64) iter.Seq[change] {
	return func(yield func(change) bool) {
		for i, c := range s.changes {
			if c.version > version || !c.isAdd() {
				continue
			}
			if i+1 < len(s.changes) {
				next := s.changes[i+1]
				if next.path == c.path && next.vector == c.vector && next.version <= version {
					continue
				}
			}
			if !yield(c) {
				return
			}
		}
	}
}

// settle leaves only the adds that are live at a version, in the order of the log. It returns one of them
// whose path another has too, if there is any.
func (s *state) settle(version int64) (twice *change) {
	live := s.changes[:0]
	for c := range s.liveAt(version) {
		if len(live) > 0 && live[len(live)-1].path == c.path {
			return &c
		}
		live = append(live, c)
	}
	slices.SortFunc(live, change.compareTime)
	s.changes = live
	return nil
}

// compareTime orders changes by their versions. Within one, the removes come first, and the adds as they were read.
func (c change) compareTime(other change) int {
	switch {
	case c.version != other.version:
		return cmp.Compare(c.version, other.version)
	case !c.isAdd() || !other.isAdd():
		return cmp.Compare(c.add.Len, other.add.Len)
	}
	return cmp.Compare(c.add.Offset, other.add.Offset)
}

func (f *fileAction) put(record *spill.Tuple) {
	record.PutText(f.Path)
	record.PutInt(f.Size)
	record.PutText(f.Stats)
	record.PutInt(int64(len(f.Partition)))
	for name, value := range f.Partition {
		record.PutText(name)
		record.PutText(value)
	}
	if v := f.Vector; v != nil {
		record.PutText(v.Storage)
		record.PutText(v.PathOrInline)
		record.PutInt(v.Offset)
		record.PutInt(v.Size)
		record.PutInt(v.Rows)
	}
}

// readAdd undoes fileAction.put.
func readAdd(adds *spill.Buffer, c change) (*fileAction, error) {
	stored, err := adds.Read(c.add)
	if err != nil {
		return nil, err
	}
	record := spill.Tuple(stored)
	f := &fileAction{Path: record.Text(), Size: record.Int(), Stats: record.Text(), Partition: map[string]string{}}
	for range record.Int() {
		name := record.Text()
		f.Partition[name] = record.Text()
	}
	if len(record) > 0 {
		f.Vector = &vectorDescriptor{
			Storage: record.Text(), PathOrInline: record.Text(), Offset: record.Int(), Size: record.Int(), Rows: record.Int(),
		}
	}
	return f, nil
}
