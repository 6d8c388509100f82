package filewrite

import (
	"cmp"
	"time"

	"github.com/dovetail/dovetail/internal/format/csv"
	"github.com/dovetail/dovetail/internal/format/json"
	"github.com/dovetail/dovetail/internal/format/lines"
	"github.com/dovetail/dovetail/internal/format/textfile"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/value/types"
)

func textFormat(name string, given map[string]string, fields []types.Field, defaults Defaults) (Format, error) {
	options, err := textfile.WriteOptions(name, given, cmp.Or(defaults.Env.Zone, time.UTC))
	if err != nil {
		return Format{}, err
	}
	if defaults.Env.KeepNullFields && !options.Has("ignorenullfields") {
		options.IgnoreNullFields = false
	}
	newEncoder := csv.NewEncoder
	switch name {
	case textfile.JSON:
		newEncoder = json.NewEncoder
	case textfile.Text:
		newEncoder = lines.NewEncoder
	}
	_, err = newEncoder(options, fields)
	return Format{
		Extension: options.Extension(),
		NewWriter: func(out storage.Writer, room Room) (Writer, error) {
			encoder, err := newEncoder(options, fields)
			if err != nil {
				return nil, err
			}
			return textfile.NewWriter(out, options, encoder, room.Account)
		},
	}, err
}
