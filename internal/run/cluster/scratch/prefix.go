package scratch

import (
	"context"

	"github.com/dovetail/dovetail/internal/base/parallel"
	"github.com/dovetail/dovetail/internal/storage"
)

// A prefix is a run in an object store.
type prefix struct {
	objects storage.Objects
	text    string
}

func (p prefix) make() error { return nil }

func (p prefix) Create(name string) (Writer, error) {
	upload, err := p.objects.Upload(p.text + name)
	return object{upload}, err
}

type object struct{ storage.Upload }

func (o object) Close() error {
	if err := o.Upload.Close(); err != nil {
		return err
	}
	return o.Complete()
}

func (o object) Abort() { _ = o.Upload.Abort() }

func (p prefix) Open(name string, size int64) (storage.Reader, error) {
	return p.objects.OpenPinned(storage.NewPin(storage.Object{Path: p.text + name, Size: size}))
}

func (p prefix) stat(name string) (storage.Object, error) {
	found, err := p.objects.List(p.text+name, storage.FirstOnly)
	if err != nil {
		return storage.Object{}, err
	}
	info, err := storage.Listing(found).Stat(p.text + name)
	if err != nil {
		return storage.Object{}, err
	}
	return storage.Object{Path: p.text + name, Modified: info.ModTime()}, nil
}

func (p prefix) list(start string) ([]storage.Object, error) {
	return p.objects.List(p.text+start, storage.Recursive)
}

func (p prefix) touch(name string) error { return p.objects.Put(p.text + name) }

func (p prefix) RemoveAll(start string) error {
	files, err := p.list(start)
	if err != nil {
		return err
	}
	remove := func(_ context.Context, _, i int) error { return p.objects.Remove(files[i].Path) }
	return parallel.For(context.Background(), storage.ConcurrentRequests, len(files), remove)
}

func (p prefix) remove() error {
	if err := p.RemoveAll(""); err != nil {
		return err
	}
	// Uploads that killed workers began are no objects, and yet take room.
	return storage.AbortUploads(p.objects, p.text)
}
