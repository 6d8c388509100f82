package storage

import (
	"context"
	"sync"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

// Clients is the Client of all the stores in a registry. It makes each store's own when that is first used.
type Clients struct {
	registry Registry

	mu      sync.Mutex
	clients map[int]Client // by the index of the driver
}

// NewClients returns clients that the caller must close.
func NewClients(registry Registry) *Clients { return &Clients{registry: registry} }

func (c *Clients) client(driver int) Client {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.clients == nil {
		c.clients = map[int]Client{}
	}
	if c.clients[driver] == nil {
		c.clients[driver] = c.registry.drivers[driver].NewClient()
	}
	return c.clients[driver]
}

// Close implements Client.
func (c *Clients) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, client := range c.clients {
		client.Close()
	}
	c.clients = nil
}

// NewStore implements Client. The store sends each call to that of its URL's scheme.
func (c *Clients) NewStore(ctx context.Context, options Options) Objects {
	return &byScheme{ctx: ctx, clients: c, options: options}
}

// byScheme is all the object stores of a statement, as one.
type byScheme struct {
	ctx     context.Context // for the stores that are yet to be made
	clients *Clients
	options Options

	mu     sync.Mutex
	stores map[int]Objects // by the index of the driver
}

// noObjects refuses every URL.
func noObjects() Objects { return &byScheme{clients: &Clients{}} }

func (s *byScheme) storeOf(url string) (Objects, error) {
	scheme := schemeOf(url)
	driver, ok := s.clients.registry.find(scheme)
	if !ok {
		return nil, sqlerr.Unsupported("%s:// paths", scheme)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stores == nil {
		s.stores = map[int]Objects{}
	}
	if s.stores[driver] == nil {
		s.stores[driver] = s.clients.client(driver).NewStore(s.ctx, s.options)
	}
	return s.stores[driver], nil
}

// Canonical is the first call that a user's path meets, so its refusal says what to do.
func (s *byScheme) Canonical(url string) (string, error) {
	store, err := s.storeOf(url)
	if err != nil {
		return "", sqlerr.Unsupported("%s:// paths; copy the files %s", schemeOf(url), s.clients.registry.places())
	}
	return store.Canonical(url)
}

func (s *byScheme) Head(path string) (Object, error) {
	store, err := s.storeOf(path)
	if err != nil {
		return Object{}, err
	}
	return store.Head(path)
}

func (s *byScheme) List(prefix string, depth Depth) ([]Object, error) {
	store, err := s.storeOf(prefix)
	if err != nil {
		return nil, err
	}
	return store.List(prefix, depth)
}

func (s *byScheme) OpenPinned(pin *Pin) (Reader, error) {
	store, err := s.storeOf(pin.Object().Path)
	if err != nil {
		return nil, err
	}
	return store.OpenPinned(pin)
}

func (s *byScheme) Upload(path string) (Upload, error) {
	store, err := s.storeOf(path)
	if err != nil {
		return nil, err
	}
	return store.Upload(path)
}

func (s *byScheme) Put(path string) error {
	store, err := s.storeOf(path)
	if err != nil {
		return err
	}
	return store.Put(path)
}

func (s *byScheme) Remove(path string) error {
	store, err := s.storeOf(path)
	if err != nil {
		return err
	}
	return store.Remove(path)
}

func (s *byScheme) Fetch(path string) (Fetched, error) {
	store, err := s.storeOf(path)
	if err != nil {
		return Fetched{}, err
	}
	return store.Fetch(path)
}

func (s *byScheme) PutIf(path string, text []byte, version string) (string, error) {
	store, err := s.storeOf(path)
	if err != nil {
		return "", err
	}
	return store.PutIf(path, text, version)
}

func (s *byScheme) RemoveIf(path, version string) error {
	store, err := s.storeOf(path)
	if err != nil {
		return err
	}
	return store.RemoveIf(path, version)
}

func (s *byScheme) AbortUploads(prefix string) error {
	store, err := s.storeOf(prefix)
	if err != nil {
		return err
	}
	return AbortUploads(store, prefix)
}

func (s *byScheme) AbortUpload(path, id string) error {
	store, err := s.storeOf(path)
	if err != nil {
		return err
	}
	return AbortUpload(store, path, id)
}
