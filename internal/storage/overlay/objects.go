package overlay

import (
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/dovetail/dovetail/internal/storage"
)

// An object is one that was written, as a private file.
type object struct {
	file string
	info fs.FileInfo
}

func (o *object) at(path string) storage.Object {
	return storage.Object{Path: path, Size: o.info.Size(), Version: o.file, Modified: o.info.ModTime()}
}

// Objects returns an object store that reads another through the overlay, and never writes to it.
// It is no storage.UploadAborter, so a real writer's uploads are left alone.
func (o *Overlay) Objects(under storage.Objects) storage.Objects { return objects{o, under} }

type objects struct {
	overlay *Overlay
	under   storage.Objects
}

// find returns the object that was written at a path, or nil, and an error if it was removed.
func (s objects) find(path string) (*object, error) {
	key, err := s.Canonical(path)
	if err != nil {
		return nil, nil // The store underneath refuses it in its own words.
	}
	s.overlay.mu.RLock()
	defer s.overlay.mu.RUnlock()
	found, changed := s.overlay.objects[key]
	if changed && found == nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	}
	return found, nil
}

func (s objects) set(path string, to *object) error {
	key, err := s.Canonical(path)
	if err != nil {
		return err
	}
	s.overlay.mu.Lock()
	defer s.overlay.mu.Unlock()
	s.overlay.objects[key] = to
	return nil
}

func (s objects) Canonical(url string) (string, error) { return s.under.Canonical(url) }

func (s objects) OpenPinned(pin *storage.Pin) (storage.Reader, error) {
	switch found, err := s.find(pin.Object().Path); {
	case err != nil:
		return nil, err
	case found != nil:
		return s.overlay.Open(found.file)
	}
	return s.under.OpenPinned(pin)
}

func (s objects) Head(path string) (storage.Object, error) {
	switch found, err := s.find(path); {
	case err != nil:
		return storage.Object{}, err
	case found != nil:
		return found.at(path), nil
	}
	return s.under.Head(path)
}

// changesUnder returns the objects that were written under a prefix, and the paths of those and of the removed ones.
func (s objects) changesUnder(prefix string) (written []storage.Object, changed map[string]bool) {
	canonical, err := s.Canonical(prefix)
	if err != nil {
		return nil, nil // The store underneath refuses it in its own words.
	}
	changed = map[string]bool{}
	s.overlay.mu.RLock()
	defer s.overlay.mu.RUnlock()
	for key, found := range s.overlay.objects {
		rest, ok := strings.CutPrefix(key, canonical)
		if !ok {
			continue
		}
		changed[prefix+rest] = true
		if found != nil {
			written = append(written, found.at(prefix+rest))
		}
	}
	return written, changed
}

func (s objects) List(prefix string, depth storage.Depth) ([]storage.Object, error) {
	written, changed := s.changesUnder(prefix)
	if len(changed) > len(written) && depth == storage.OneLevel { // A folder may have lost all that it had.
		depth = storage.Recursive
	}
	listed, err := s.under.List(prefix, depth)
	listed = slices.DeleteFunc(listed, func(o storage.Object) bool { return changed[o.Path] })
	listed = append(listed, written...)
	slices.SortFunc(listed, func(a, b storage.Object) int { return strings.Compare(a.Path, b.Path) })
	return listed, err
}

func (s objects) Upload(path string) (storage.Upload, error) {
	file := s.overlay.NewPlace()
	w, err := s.overlay.Create(file)
	if err != nil {
		return nil, err
	}
	return &upload{Writer: w, close: sync.OnceValue(w.Close), store: s, path: path, file: file}, nil
}

func (s objects) Put(path string) error {
	_, err := s.PutIf(path, nil, "")
	return err
}

// PutIf has no rival to check for: only one session writes here.
func (s objects) PutIf(path string, text []byte, _ string) (string, error) {
	u, err := s.Upload(path)
	if err != nil {
		return "", err
	}
	defer u.Abandon()
	if _, err := u.Write(text); err != nil {
		return "", err
	}
	if err := u.Complete(); err != nil {
		return "", err
	}
	written, err := s.Head(path)
	return written.Version, err
}

func (s objects) RemoveIf(path, _ string) error { return s.Remove(path) }

func (s objects) Fetch(path string) (storage.Fetched, error) {
	switch found, err := s.find(path); {
	case err != nil:
		return storage.Fetched{}, err
	case found != nil:
		text, err := storage.ReadFile(s.overlay, found.file)
		return storage.Fetched{Text: text, Version: found.file}, err
	}
	return s.under.Fetch(path)
}

func (s objects) Remove(path string) error {
	return s.set(path, nil)
}

// An upload's file stays until the overlay is closed.
type upload struct {
	storage.Writer
	close      func() error
	store      objects
	path, file string
}

func (u *upload) Close() error { return u.close() }

func (*upload) ID() string { return "" }

func (u *upload) Complete() error {
	if err := u.Close(); err != nil {
		return err
	}
	info, err := u.store.overlay.Stat(u.file)
	if err != nil {
		return err
	}
	return u.store.set(u.path, &object{u.file, info})
}

func (u *upload) Abort() error {
	u.Abandon()
	return nil
}

func (u *upload) Abandon() { _ = u.Close() } // Its contents no longer matter.
