package commit

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"sync"
	"time"

	"github.com/dovetail/dovetail/internal/storage"
)

// DefaultLease is how long a writer to an object store may be silent before it counts as dead. It outlasts a
// connection that stalls for its whole minute, and lets the next command go on within two.
const DefaultLease = 90 * time.Second

// renewalsPerLease leaves room for several renewals to fail.
const renewalsPerLease = 9

// A leasedMarker is a marker in an object store, which its holder writes again and again to show that it is alive.
// Each write names the version that it replaces, so one who was taken for dead can decide nothing.
type leasedMarker struct {
	objects storage.Objects
	path    string
	stop    func() // ends the renewals

	mu      sync.Mutex
	entry   entry
	version string    // of the marker, or "" before it exists
	written time.Time // when the last write that succeeded was begun
}

// holdMarker writes a marker in place of a version of it, or of none, and renews it from then on.
func holdMarker(objects storage.Objects, path, version string, first entry) (*leasedMarker, error) {
	first.Holder = rand.Text()
	m := &leasedMarker{objects: objects, path: path, entry: first, version: version, written: time.Now()}
	if err := m.record(first.Journal); err != nil {
		return nil, err
	}
	done := make(chan struct{})
	var renewals sync.WaitGroup
	renewals.Go(func() { m.renewUntil(done, first.Lease/renewalsPerLease) })
	m.stop = func() {
		close(done)
		renewals.Wait()
	}
	return m, nil
}

func (m *leasedMarker) renewUntil(done <-chan struct{}, interval time.Duration) {
	for {
		select {
		case <-done:
			return
		case <-time.After(interval):
		}
		m.mu.Lock()
		_ = m.write() // If the lease is lost, the next step of the commit finds out.
		m.mu.Unlock()
	}
}

func (m *leasedMarker) record(journal Journal) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.entry.Journal = journal
	return m.write()
}

func (m *leasedMarker) write() error {
	if err := m.confirm(); err != nil {
		return err
	}
	m.entry.Renewal++
	text, err := m.entry.encode()
	if err != nil {
		return err
	}
	for {
		begun := time.Now()
		version, failure := m.objects.PutIf(m.path, text, m.version)
		if failure == nil {
			m.version = version
			m.written = begun
			return nil
		}
		// This write, or an earlier one, may have landed although its answer was lost.
		expected := m.version
		found, err := m.fetchOwn()
		if err == nil && bytes.Equal(found, text) {
			m.written = begun
			return nil
		}
		if err != nil || m.version == expected {
			return failure
		}
	}
}

// confirm looks whether the marker is still ours after a long silence, since not every store checks versions.
func (m *leasedMarker) confirm() error {
	if time.Since(m.written) < m.entry.Lease/2 || m.version == "" {
		return nil
	}
	_, err := m.fetchOwn()
	return err
}

// fetchOwn returns the marker's text and notes its version, or fails with errSeized if it is no longer ours.
func (m *leasedMarker) fetchOwn() ([]byte, error) {
	found, err := m.objects.Fetch(m.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errSeized
	}
	if err != nil {
		return nil, err
	}
	if last, err := decode(m.path, found.Text); err != nil || last.Holder != m.entry.Holder {
		return nil, errSeized
	}
	m.version = found.Version
	return found.Text, nil
}

func (m *leasedMarker) release() error {
	m.stop()
	err := m.confirm()
	if err == nil {
		err = m.objects.RemoveIf(m.path, m.version)
	}
	if errors.Is(err, fs.ErrExist) { // The answer to a renewal was lost, or the marker is another's.
		if _, err = m.fetchOwn(); err == nil {
			err = m.objects.RemoveIf(m.path, m.version)
		}
	}
	if errors.Is(err, errSeized) { // Its new holder removes it.
		return nil
	}
	return err
}

func (m *leasedMarker) abandon() { m.stop() }

// An objectStore is the medium in which a marker is an object under a lease.
type objectStore struct {
	objects storage.Objects
	lease   time.Duration

	// The version of the marker that seize saw last, and since when.
	seen      string
	seenSince time.Time
}

func newObjectStore(objects storage.Objects, lease time.Duration) *objectStore {
	return &objectStore{objects: objects, lease: cmp.Or(lease, DefaultLease)}
}

func (s *objectStore) fresh() medium { return newObjectStore(s.objects, s.lease) }

func (s *objectStore) claim(marker string) (heldMarker, error) {
	held, err := holdMarker(s.objects, marker, "", entry{Lease: s.lease})
	if err != nil {
		return nil, err
	}
	return held, nil
}

func (s *objectStore) fetch(marker string) (storage.Fetched, entry, error) {
	found, err := s.objects.Fetch(marker)
	if err != nil {
		return found, entry{}, err
	}
	last, err := decode(marker, found.Text)
	if err == nil && last.Lease <= 0 {
		err = foreignMarker(marker)
	}
	return found, last, err
}

func (s *objectStore) read(marker string) (Journal, error) {
	_, last, err := s.fetch(marker)
	return last.Journal, err
}

func (s *objectStore) seize(marker string) (heldMarker, Journal, error) {
	found, last, err := s.fetch(marker)
	if err != nil {
		return nil, Journal{}, err
	}
	if found.Version != s.seen || s.seenSince.IsZero() {
		s.seen = found.Version
		s.seenSince = time.Now()
	}
	// Neither measure compares the clocks of two machines.
	if silence := max(found.Age, time.Since(s.seenSince)); silence <= last.Lease {
		return nil, Journal{}, storage.ErrLocked
	}
	held, err := holdMarker(s.objects, marker, found.Version, entry{Journal: last.Journal, Lease: last.Lease})
	if errors.Is(err, fs.ErrExist) { // The writer has spoken after all, or another came first.
		return nil, Journal{}, storage.ErrLocked
	}
	if err != nil {
		return nil, Journal{}, unsettledError(storage.Dir(marker), err)
	}
	return held, last.Journal, nil
}

func (s *objectStore) version(path string) (string, error) {
	object, err := s.objects.Head(path)
	return object.Version, err
}

func (s *objectStore) withdraw(path, upload string) error {
	if upload != "" {
		if err := storage.AbortUpload(s.objects, path, upload); err != nil {
			return err
		}
	}
	return s.objects.Remove(path)
}

func (s *objectStore) remove(path string) error { return s.objects.Remove(path) }

func (s *objectStore) retain(path string) error { return s.objects.Remove(path) }

func (s *objectStore) touch(path string) error { return s.objects.Put(path) }

func (*objectStore) prune(string) {}

func (*objectStore) sync(string) error { return nil }
