package textfile

import (
	"context"
	"slices"

	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/value/spark/fileoption"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A Dialect is a format whose files are text. [Reading] and [Writing] make the rest of a format out of it.
type Dialect interface {
	format.Format
	// Configure sets the Framing, and any defaults of its own, before the given options are parsed.
	Configure(o *Options, use fileoption.Use, given map[string]string) error
	// Open settles how some files are read. The declared fields are nil if they are to be inferred.
	Open(ctx context.Context, site *Site, o *Options, declared []types.Field) (*Spec, error)
	// NewDecoder returns a decoder of some of the spec's fields.
	NewDecoder(spec *Spec, fields []int) (Decoder, error)
	// NewEncoder returns an encoder of the fields, or why they cannot be written.
	NewEncoder(o *Options, fields []types.Field) (Encoder, error)
}

// Reading is format.Format.Reading for a dialect.
func Reading(dialect Dialect, given map[string]string, settings format.Settings) (format.Inferrer, error) {
	options, err := ReadOptions(dialect, given, settings.Location())
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, listed *format.Site) ([]types.Field, format.ReadSpec, error) {
		site := &Site{Store: listed.Access.Store(), Budget: listed.Budget, Files: make([]File, listed.Files.Len())}
		for i := range site.Files {
			file := listed.Files.At(i)
			site.Files[i] = options.pinned(listed.Access, &file)
		}
		spec, err := dialect.Open(ctx, site, options, listed.Declared)
		if err != nil {
			return nil, nil, err
		}
		for i, file := range site.Files {
			listed.Files.SetCuts(i, file.Cuts)
		}
		return slices.Clone(spec.Fields), spec, format.CheckDistinct(listed.Path, spec.Fields)
	}, nil
}

// pinned returns a file that is held to one version.
func (o *Options) pinned(access *format.Access, file *format.File) File {
	text := File{Path: file.Path, Size: file.Size, Cuts: file.Cuts}
	if o.Footer {
		// Only its last cut tells where its totals start, so it must be what was listed, down to the ctime.
		text.Pin = access.ExactPin(file)
	} else {
		text.Pin = access.Pin(file)
	}
	return text
}

// Writing is format.Format.Writing for a dialect, whose files get an extension such as ".csv".
func Writing(
	dialect Dialect, extension string, given map[string]string, fields []types.Field, settings format.Settings,
) (format.Output, error) {
	options, err := WriteOptions(dialect, given, settings.Location())
	if err != nil {
		return format.Output{}, err
	}
	if settings.KeepNullFields && !options.Has("ignorenullfields") {
		options.IgnoreNullFields = false
	}
	if _, err := dialect.NewEncoder(options, fields); err != nil {
		return format.Output{}, err
	}
	compressed, _ := options.compressedEnding() // WriteOptions has checked it.
	return format.Output{
		Extension: extension + compressed,
		NewWriter: func(out storage.Writer, resources format.Resources) (format.Writer, error) {
			encoder, err := dialect.NewEncoder(options, fields)
			if err != nil {
				return nil, err
			}
			return NewWriter(out, options, encoder, resources.Account)
		},
	}, nil
}
