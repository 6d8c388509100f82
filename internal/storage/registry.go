package storage

import (
	"context"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/memory"
)

// A Driver is a kind of object store, such as S3. It holds no connection, and costs nothing until it is used.
type Driver interface {
	// Name is what messages call the store.
	Name() string
	// Schemes returns the schemes of its URLs, in lower case.
	Schemes() []string
	// NewClient is called when an engine first meets one of those URLs, so it must not make a request.
	NewClient() Client
}

// A ConfiguredDriver is a Driver whose stores are found by a session's settings.
type ConfiguredDriver interface {
	// WorkerSettings returns those that a cluster's workers need. Spark may log them, so they hold no credential.
	WorkerSettings(settings iter.Seq2[string, string]) map[string]string
}

// A Client keeps connections and credentials from one statement to the next. It is safe for concurrent use.
type Client interface {
	// NewStore returns the store for one run of a statement, whose requests end with ctx. It makes none yet.
	NewStore(ctx context.Context, options Options) Objects
	// Close is called when the engine closes, and none of the client's stores is in use.
	Close()
}

// Options are what a statement gives its object stores.
type Options struct {
	Settings iter.Seq2[string, string] // all the session's
	Budget   *memory.Budget
	// BufferBytes is the most that one reader holds, and one upload unless a single part is larger.
	BufferBytes int64
}

// A Registry is the table from a URL's scheme to its store. The zero value has none.
type Registry struct {
	drivers []Driver
}

// Add adds a store. It takes over any scheme that an earlier one has.
func (r *Registry) Add(driver Driver) {
	r.drivers = append(slices.Clip(r.drivers), driver) // A copy of the registry stays as it was.
}

// find returns the index of a scheme's driver.
func (r Registry) find(scheme string) (index int, ok bool) {
	scheme = strings.ToLower(scheme)
	for i, driver := range slices.Backward(r.drivers) {
		if slices.Contains(driver.Schemes(), scheme) {
			return i, true
		}
	}
	return 0, false
}

// places lists where files can be, for a message.
func (r Registry) places() string {
	places := "to a local folder"
	for _, driver := range r.drivers {
		places += " or to " + driver.Name()
	}
	return places
}

// WorkerSettings returns the settings with which a cluster's workers reach the stores, with credentials of their own.
func (r Registry) WorkerSettings(settings iter.Seq2[string, string]) map[string]string {
	kept := map[string]string{}
	for _, driver := range r.drivers {
		if configured, ok := driver.(ConfiguredDriver); ok {
			maps.Copy(kept, configured.WorkerSettings(settings))
		}
	}
	return kept
}

// ParsePath is the function ParsePath, for a caller that has no statement's store at hand.
func (r Registry) ParsePath(path string) (string, error) {
	clients := NewClients(r)
	defer clients.Close()
	return ParsePath(Router{Objects: clients.NewStore(context.Background(), Options{})}, path)
}
