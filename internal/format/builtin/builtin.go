// Package builtin lists the file formats that dovetail comes with.
package builtin

import (
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/format/csv"
	"github.com/dovetail/dovetail/internal/format/json"
	"github.com/dovetail/dovetail/internal/format/parquetfile"
	"github.com/dovetail/dovetail/internal/format/textfile"
)

// Formats returns a new registry of them. The first is the default.
func Formats() *format.Registry {
	return format.NewRegistry(
		parquetfile.Format{},
		csv.Format{},
		json.Format{},
		textfile.Lines{},
	)
}
