package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/dovetail/dovetail"
	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/engine"
)

// withSession runs work in a new session, until it is done or one of the signals arrives.
func withSession(
	ctx context.Context, signals []os.Signal, options dovetail.Options,
	work func(context.Context, *dovetail.Session) error,
) error {
	return untilSignal(ctx, signals, func(ctx context.Context) (err error) {
		session, err := dovetail.Open(options)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, session.Close()) }()
		tuneCollector(options.Memory)
		return work(ctx, session)
	})
}

// newEngine starts an engine for a command that needs more than the public API has. The caller closes it.
func (f *sqlFlags) newEngine() (*engine.Engine, error) {
	e, err := engine.New(engine.Options{
		Memory:    f.options.Memory,
		Threads:   f.options.Threads,
		Warehouse: f.options.Warehouse,
		Scratch:   f.options.Scratch,
		Master:    f.options.Master,
		Worker:    f.options.Worker,
	})
	if err != nil {
		return nil, err
	}
	tuneCollector(f.options.Memory)
	return e, nil
}

func tuneCollector(budget int64) {
	if budget > 0 {
		memory.PaceCollector(budget)
	}
}

// A configurable is a session of the public API, or of the engine, before its first statement.
type configurable struct {
	set      func(key, value string) error
	addTable func(ctx context.Context, name, path string) error
}

// startSettings returns the defaults that no --conf replaces, and then each --conf.
func (f *sqlFlags) startSettings(defaults []startSetting) ([]startSetting, error) {
	all := slices.Clone(defaults)
	for _, conf := range f.confs {
		key, value, ok := strings.Cut(conf, "=")
		if !ok {
			return nil, fmt.Errorf("--conf takes KEY=VALUE, not %q", conf)
		}
		key = strings.TrimSpace(key)
		all = slices.DeleteFunc(all, func(s startSetting) bool { return s.key == key && s.origin != "" })
		all = append(all, startSetting{key: key, value: value})
	}
	return all, nil
}

// configure applies the defaults, --conf and then --table, since settings can change how a table is read.
func (f *sqlFlags) configure(ctx context.Context, defaults []startSetting, session configurable) error {
	all, err := f.startSettings(defaults)
	if err != nil {
		return err
	}
	for _, s := range all {
		err := session.set(s.key, s.value)
		if err != nil && s.origin != "" {
			return fmt.Errorf("%s: %w", s.origin, err)
		}
		if err != nil {
			return err
		}
	}
	seen := map[string]bool{}
	for _, table := range f.tables {
		name, path, _ := strings.Cut(table, "=")
		if name == "" || path == "" {
			return fmt.Errorf("--table takes NAME=PATH, not %q", table)
		}
		if seen[strings.ToLower(name)] {
			return fmt.Errorf("--table names %q twice", name)
		}
		seen[strings.ToLower(name)] = true
		if err := session.addTable(ctx, name, path); err != nil {
			return err
		}
	}
	return nil
}
