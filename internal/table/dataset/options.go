package dataset

import (
	"time"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/spark/fileoption"
	"github.com/dovetail/dovetail/internal/value/types"
)

// Options say how a path is read. They come from OptionsFor or OptionsByName.
type Options struct {
	Listing
	Schema []types.Field  // if nil, it is inferred
	Budget *memory.Budget // for reading files for their schema

	zone     *time.Location // of timestamps in the names of folders
	settings format.Settings
	formats  *format.Registry // if it is set, the first file's name chooses the format
	format   format.Format
	infer    format.Inferrer
}

// OptionsFor returns how to read files of a format. The keys of the given options are in lower case.
func OptionsFor(f format.Format, given map[string]string, settings format.Settings) (Options, error) {
	infer, err := f.Reading(given, settings)
	if err != nil {
		return Options{}, err
	}
	kept, err := f.Options().Keep(fileoption.Reading, given)
	if err != nil {
		return Options{}, err
	}
	options := Options{
		Listing: Listing{Base: kept["basepath"], Names: kept["pathglobfilter"]},
		zone:    settings.Location(),
		format:  f,
		infer:   infer,
	}
	if zone, ok := kept["timezone"]; ok {
		options.zone, err = datetime.LoadZone(zone)
		if err != nil {
			return Options{}, err
		}
	}
	err = fileoption.SetFlag(&options.Recursive, kept, "recursiveFileLookup")
	return options, err
}

// OptionsByName returns how to read files as people save them, in the format that the first one's name stands for.
func OptionsByName(formats *format.Registry, settings format.Settings) Options {
	return Options{zone: settings.Location(), settings: settings, formats: formats}
}

// chooseFormat settles the format, if that was left to the names of the files.
func (o *Options) chooseFormat(files []File) (err error) {
	if o.formats == nil {
		return nil
	}
	o.format = o.formats.Default()
	if len(files) > 0 {
		o.format = o.formats.ForFile(files[0].Path)
	}
	o.infer, err = o.format.Reading(o.format.Info().SavedOptions, o.settings)
	return err
}

// takesEmptyFiles reports whether files of no bytes are data where there are no others: empty text is still text.
func (o *Options) takesEmptyFiles() bool { return o.formats != nil || !o.format.Info().HasFooters }
