package engine

import (
	"fmt"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine/tables"
	"github.com/dovetail/dovetail/internal/run/settings"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/table/warehouse"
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
	isMoved := asked != s.settings.AskedWarehouse() || next.RemoteFileSystem() != s.settings.RemoteFileSystem()
	if asked != "" && isMoved && s.engine.options.Warehouse == "" {
		if err := s.openWarehouse(&next); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
	}
	s.settings = next
	return nil
}

// openWarehouse gives the session the warehouse that the settings ask for, and notes it in them.
// One that is not local stops only the statements that use it.
func (s *Session) openWarehouse(asking *settings.Settings) error {
	location := asking.AskedWarehouse()
	dir, err := storage.ParsePath(storage.Local{}, location)
	if err != nil || asking.CheckPath(location) != nil {
		refusal := sqlerr.Unsupported("a %s that is not a local folder; name one with --warehouse", settings.WarehouseKey)
		s.catalog = warehouse.Refusing(refusal, s.engine.options.Store)
		asking.Warehouse = location
		return nil
	}
	opened, err := warehouse.Open(dir, s.engine.options.Store, syntax.ParseType)
	if err == nil && s.sandbox != nil {
		opened, err = s.sandbox.Warehouse(opened)
	}
	if err != nil {
		return err
	}
	s.catalog = opened
	asking.Warehouse = warehouseURL(opened)
	return nil
}

func warehouseURL(c catalog.Writable) string {
	return tables.LocationURL(c.Folder(catalog.DefaultDatabase))
}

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
