package delta

import (
	"github.com/dovetail/dovetail/internal/value/spark/fileoption"
)

// Options classes the options of a Delta table.
func Options() fileoption.Table {
	type classes = fileoption.Classes
	const (
		refused = fileoption.Refused
	)
	return fileoption.OfSnapshots("delta", []fileoption.Option{
		{Name: "readChangeFeed", Classes: classes{refused, refused, refused}, Default: "false"},
	})
}
