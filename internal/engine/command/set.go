package command

import (
	"context"
	"slices"

	"github.com/dovetail/dovetail/internal/run/settings"
	"github.com/dovetail/dovetail/internal/sql/syntax"
)

// set is SET with a value. It gives the row of the key and the value.
func set(_ context.Context, env *Env, c *syntax.Set) (*result, error) {
	if err := env.Session.Set(c.Key, c.Value); err != nil {
		return nil, err
	}
	return listSettings(settings.Entry{Key: c.Key, Value: env.Session.Settings().Redact(c.Key, c.Value)}), nil
}

// setTimeZone is SET TIME ZONE. The empty zone is LOCAL.
func setTimeZone(ctx context.Context, env *Env, c *syntax.SetTimeZone) (*result, error) {
	if c.Zone != "" {
		return set(ctx, env, &syntax.Set{Key: settings.ZoneKey, Value: c.Zone})
	}
	if err := env.Session.Unset(settings.ZoneKey); err != nil {
		return nil, err
	}
	return listSettings(env.Session.Settings().Show(settings.ZoneKey)), nil
}

// reset is RESET.
func reset(_ context.Context, env *Env, c *syntax.Reset) error { return env.Session.Reset(c.Key) }

// showSettings is SET without a value.
func showSettings(_ context.Context, env *Env, c *syntax.ShowSettings) (*result, error) {
	switch {
	case c.Key != "":
		return listSettings(env.Settings.Show(c.Key)), nil
	case c.Verbose:
		var entries []settings.Entry
		for _, key := range slices.Sorted(slices.Values(settings.Names())) {
			entries = append(entries, env.Settings.Show(key))
		}
		return listSettings(entries...), nil
	default:
		return listSettings(env.Settings.List()...), nil
	}
}

func listSettings(entries ...settings.Entry) *result {
	rows := newResult("key", "value")
	for _, entry := range entries {
		rows.add(entry.Key, entry.Value)
	}
	return rows
}
