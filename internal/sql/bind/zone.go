package bind

import "github.com/dovetail/dovetail/internal/expr"

// pinZone makes an expression of a view or a DataFrame keep the time zone that it was written in,
// if the session's has changed since.
func (b *binder) pinZone(e *expr.Expr) *expr.Expr {
	if b.Env.Zone == b.sessionZone || b.Env.Zone.String() == b.sessionZone.String() {
		return e
	}
	return e.InZone(b.Env.Zone.String())
}
