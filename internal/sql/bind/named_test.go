package bind

import (
	"context"

	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/table/sparksource"
)

func (*session) OpenNamed(context.Context, []string, map[string]string) (table.Table, error) {
	return nil, nil
}

func (*session) Traits(provider string) table.Traits {
	return table.Traits{Name: provider, Listed: true}
}

func (*session) ReadsPaths(name string) bool { return sparksource.ReadsPaths(name) }
