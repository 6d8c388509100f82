package command

import (
	"context"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table/catalog"
)

// drop is DROP TABLE and DROP VIEW. As in Spark, either drops a temporary view.
func drop(_ context.Context, env *Env, c *syntax.TableCommand) error {
	if len(c.Name) == 1 && env.Views.Drop(c.Name[0], false) {
		return nil
	}
	name, err := env.Tables.Name(c.Name)
	if err != nil {
		return err
	}
	if name.Database == bind.GlobalViews && env.Views.Drop(name.Table, true) {
		return nil
	}
	err = env.Catalog.Drop(name, func(present *catalog.Version) error {
		switch {
		case present == nil && c.IfExists:
			return nil
		case present == nil:
			return env.Tables.NotFound(name)
		case (present.Kind == catalog.View) != (c.Verb == syntax.DropView):
			return sqlerr.WrongCommandForObjectType.New("%s cannot drop `%s`, whose kind is %s", c.Verb, name, present.Kind)
		default:
			return nil
		}
	})
	if err != nil {
		return err
	}
	env.Refresher.TableDropped(name)
	return nil
}
