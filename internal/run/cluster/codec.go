package cluster

import (
	"slices"

	"github.com/dovetail/dovetail/internal/run/cluster/wire"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/run/schedule"
)

// AssignmentCodec returns the codec of assignments. The variants are a value of each type that an interface
// in a plan may hold, apart from operators and sinks. Driver and workers must give the same, in one order.
func AssignmentCodec(variants []any) wire.Codec[Assignment] {
	return wire.NewCodec[Assignment](slices.Concat(physical.Ops(), schedule.SinkSpecs(), variants)...)
}

// ReportCodec returns the codec of reports.
func ReportCodec() wire.Codec[Report] { return wire.NewCodec[Report]() }
