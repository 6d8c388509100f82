package command

import (
	"errors"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/table/catalog"
)

// A creation is what CREATE does about a table or a view that has its name already.
type creation struct {
	name        catalog.Name
	kind        catalog.Kind
	ifNotExists bool
	replace     bool
}

// errExists stops a creation under IF NOT EXISTS, wherever it finds the name taken. The user never sees it.
var errExists = errors.New("it exists already")

func ignoreExists(err error) error {
	if errors.Is(err, errExists) {
		return nil
	}
	return err
}

// allows fails unless the creation may follow what has the name now.
func (c creation) allows(present *catalog.Version) error {
	switch {
	case present == nil:
		return nil
	case c.ifNotExists:
		return errExists
	case !c.replace:
		return sqlerr.TableOrViewAlreadyExists.New(
			"`%s` exists already; drop it, or write OR REPLACE or IF NOT EXISTS", c.name)
	case (present.Kind == catalog.View) != (c.kind == catalog.View):
		return sqlerr.ExpectViewNotTableNoAlternative.New(
			"a view cannot replace a table, nor a table a view; drop `%s` first", c.name)
	default:
		return nil
	}
}

// checkEarly spares the work of a creation that its commit would refuse.
func (c creation) checkEarly(env *Env) error {
	if err := catalog.CheckName(c.name.Table); err != nil {
		return err
	}
	if err := catalog.RequireDatabase(env.Catalog, c.name.Database); err != nil {
		return err
	}
	present, err := env.Catalog.Load(c.name)
	if err != nil {
		return err
	}
	defer present.Release()
	return c.allows(present)
}

// commit stores a definition that has no files of its own.
func (c creation) commit(env *Env, t catalog.Table) error {
	env.Tables.Loaded.Release() // So that the version that this one replaces can go.
	return env.Catalog.Create(c.name, t, c.allows)
}
