package format

import (
	"path"
	"slices"
	"strings"
)

// A Registry is the formats that an engine knows. It must not change once it is in use.
type Registry struct {
	formats []Format
}

// NewRegistry returns a registry whose default is the first format, which must be lossless and store nested types.
func NewRegistry(first Format, others ...Format) *Registry {
	return &Registry{formats: append([]Format{first}, others...)}
}

// Add adds a format. It panics if the name is taken.
func (r *Registry) Add(f Format) {
	if _, taken := r.Find(f.Info().Name); taken {
		panic("format: two formats are named " + f.Info().Name)
	}
	r.formats = append(r.formats, f)
}

// All returns the formats in the order in which they were added.
func (r *Registry) All() []Format { return slices.Clone(r.formats) }

// Find returns the format of a name, which is in lower case.
func (r *Registry) Find(name string) (Format, bool) {
	for _, f := range r.formats {
		if f.Info().Name == name {
			return f, true
		}
	}
	return nil, false
}

// Default returns the format of tables and files for which none is named.
func (r *Registry) Default() Format { return r.formats[0] }

// Scratch returns the format of files that only dovetail reads back, such as a cache's.
func (r *Registry) Scratch() Format { return r.formats[0] }

// ForFile returns the format that a file's name stands for, or else the default.
func (r *Registry) ForFile(name string) Format {
	compression := CompressionOf(name)
	extension := strings.ToLower(path.Ext(name[:len(name)-len(compression)]))
	for _, f := range r.formats {
		info := f.Info()
		if slices.Contains(info.Extensions, extension) && (compression == "" || info.Compressible) {
			return f
		}
	}
	return r.Default()
}

// CompressionOf returns the extension that marks a whole file as compressed, in lower case, or "" if it has none.
func CompressionOf(name string) string {
	switch extension := strings.ToLower(path.Ext(name)); extension {
	case ".gz", ".zst", ".zstd", ".bz2", ".deflate", ".snappy", ".lz4", ".xz", ".zip":
		return extension
	default:
		return ""
	}
}

// Variants returns a value of each type that a plan may hold as a Format or a ReadSpec, for the codec of plans.
func (r *Registry) Variants() []any {
	var variants []any
	for _, f := range r.formats {
		variants = append(variants, f, f.Info().ReadSpec)
	}
	return variants
}
