package engine

import (
	"fmt"

	"github.com/dovetail/dovetail/internal/catalog"
	"github.com/dovetail/dovetail/internal/dataset"
	"github.com/dovetail/dovetail/internal/settings"
	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
)

// Configure gives a setting as --conf and a session's builder do. Until the session's first statement it may be
// a static one, and RESET goes back to it. After that, Configure is Set.
func (s *Session) Configure(key, value string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.started {
		return s.settings.Set(key, value)
	}
	next := s.settings
	if err := next.Start(key, value); err != nil {
		return err
	}
	asked := next.AskedWarehouse()
	if asked != "" && asked != s.settings.AskedWarehouse() && s.engine.options.Warehouse == "" {
		if err := s.openWarehouse(asked); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
		next.Warehouse = warehouseURL(s.catalog)
	}
	s.settings = next
	return nil
}

// openWarehouse gives the session another warehouse than the engine's.
func (s *Session) openWarehouse(location string) error {
	dir, err := dataset.StorePath(location)
	if err != nil || storage.IsURL(dir) {
		return sqlerr.Unsupported("a warehouse that is not a local folder; name one with --warehouse")
	}
	opened, err := catalog.Open(dir, s.engine.options.Store)
	if err == nil && s.rehearsal != nil {
		opened, err = opened.Shadow(s.rehearsal.overlay.NewPlace(), s.rehearsal.overlay)
	}
	if err != nil {
		return err
	}
	s.catalog = opened
	return nil
}

func warehouseURL(c *catalog.Catalog) string { return locationURL(c.Folder(catalog.DefaultDatabase)) }

// Set changes a setting, as SET does.
func (s *Session) Set(key, value string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.settings.Set(key, value)
}

// Unset returns a setting to its default.
func (s *Session) Unset(key string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.settings.Unset(key)
}

// reset returns a setting, or all if the key is empty, to what the session started with.
func (s *Session) reset(key string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.settings.Reset(key)
}

// Settings returns those of the moment.
func (s *Session) Settings() settings.Settings {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.settings
}
