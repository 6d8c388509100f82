// Package stores lists the object stores that dovetail comes with.
package stores

import (
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/storage/s3"
)

// Builtin returns a new table of the built-in stores.
func Builtin() storage.Registry {
	var registry storage.Registry
	registry.Add(s3.Driver{})
	return registry
}
