package providers

import (
	"context"

	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/table/dataset"
)

// filesOf is the provider of the files of one format.
type filesOf struct{ format format.Format }

func (p filesOf) Traits() table.Traits {
	return table.Traits{Name: p.format.Info().Name, Listed: true, Writable: true}
}

func (p filesOf) Open(ctx context.Context, env table.Env, request table.Request) (table.Table, error) {
	options, err := dataset.OptionsFor(p.format, request.Options, env.Settings)
	if err != nil {
		return nil, err
	}
	return list(ctx, env, request, options)
}

func (filesOf) Prototype() table.Table { return &dataset.Table{} }

// filesByName is the provider of files whose format their names tell. It takes no options.
type filesByName struct{ formats *format.Registry }

func (filesByName) Traits() table.Traits { return table.Traits{Name: ByFileName, Listed: true} }

func (p filesByName) Open(ctx context.Context, env table.Env, request table.Request) (table.Table, error) {
	return list(ctx, env, request, dataset.OptionsByName(p.formats, env.Settings))
}

func (filesByName) Prototype() table.Table { return &dataset.Table{} }

func list(ctx context.Context, env table.Env, request table.Request, options dataset.Options) (table.Table, error) {
	options.Budget = env.Budget
	options.Schema = request.Schema
	options.More = request.Paths[1:]
	files, err := dataset.NewFiles(env.Store).Open(ctx, request.Paths[0], options)
	if err != nil {
		return nil, err
	}
	return files, nil
}
