package expr

import (
	"slices"

	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/types"
)

// InZone returns e with the named time zone on each node that could read one and has none yet.
// Those nodes then give the same values whatever the query's zone is.
func (e *Expr) InZone(zone string) *Expr {
	if zone == "" {
		return e
	}
	return e.Rewrite(func(node *Expr) *Expr {
		if node.Zone != "" || !node.mayReadZone() {
			return node
		}
		zoned := *node
		zoned.Zone = zone
		return &zoned
	})
}

// mayReadZone reports whether the time zone could change what e makes of its arguments.
// It leaves out current_timezone, which in Spark names the query's zone wherever it stands.
func (e *Expr) mayReadZone() bool {
	if e.Op != OpCall && e.Op != OpCast {
		return false
	}
	if e.Function != nil && e.Function.ReadsZone {
		return true
	}
	return holdsTime(e) || slices.ContainsFunc(e.Args, holdsTime)
}

func holdsTime(e *Expr) bool {
	return e.Type.Holds(types.Timestamp) || e.Type.Holds(types.TimestampNTZ) || e.Type.Holds(types.Date)
}

// inZoneOf returns the compiler for the node e. Its arguments do not inherit its zone, as they may
// come from another view.
func (c *compiler) inZoneOf(e *Expr) (*compiler, error) {
	zone := c.queryZone
	if e.Zone != "" {
		var err error
		if zone, err = datetime.LoadZone(e.Zone); err != nil {
			return nil, err
		}
	}
	if zone == c.env.Zone {
		return c, nil
	}
	zoned := *c
	zoned.env.Zone = zone
	return &zoned, nil
}
