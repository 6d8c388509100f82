package toys_test

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/table/catalog"
)

// toyCatalogs is a kind of catalog whose settings list its tables, each with its format and location.
//
//	SET spark.sql.catalog.shop = toy.Listed
//	SET spark.sql.catalog.shop.sales.orders.format = csv
//	SET spark.sql.catalog.shop.sales.orders.location = /data/orders
type toyCatalogs struct{}

func (toyCatalogs) Accepts(config catalog.Config) bool {
	return config.Class == "toy.Listed" || config.Properties["type"] == "listed"
}

func (toyCatalogs) Open(_ context.Context, config catalog.Config) (catalog.Reader, error) {
	return listedCatalog{config}, nil
}

type listedCatalog struct{ config catalog.Config }

func (c listedCatalog) Load(name catalog.Name) (*catalog.Version, error) {
	format := c.config.Properties[name.String()+".format"]
	if format == "" {
		return nil, nil
	}
	location, err := c.config.Required(name.String() + ".location")
	if err != nil {
		return nil, err
	}
	definition := catalog.Table{Kind: catalog.External, Format: format, Location: location}
	return &catalog.Version{Table: definition, Name: name}, nil
}

// connectToShop returns a client with the catalog shop, which has one table.
func connectToShop(t *testing.T) *client {
	registry := engine.Builtins()
	registry.Catalogs.Add(toyCatalogs{})
	c := connect(t, engine.Options{Registry: registry})

	dir := filepath.Join(t.TempDir(), "orders")
	c.gives("INSERT OVERWRITE DIRECTORY '"+dir+"' USING json SELECT id FROM range(3)", "")
	c.set("spark.sql.catalog.shop", "toy.Listed")
	c.set("spark.sql.catalog.shop.eu.sales.orders.format", "json")
	c.set("spark.sql.catalog.shop.eu.sales.orders.location", dir)
	return c
}

func (c *client) set(key, value string) {
	c.t.Helper()
	if err := c.session.Set(key, value); err != nil {
		c.t.Fatal(err)
	}
}

func TestAToyCatalogIsRead(t *testing.T) {
	c := connectToShop(t)
	c.gives("SELECT id FROM shop.eu.sales.orders JOIN range(2) USING (id)", "0 1")
	c.gives("DESCRIBE shop.eu.sales.orders", "id,bigint,NULL")
	c.refuses("SELECT * FROM shop.eu.sales.none", "the catalog `shop` does not have the table `eu.sales.none`")
	c.refuses("SELECT * FROM shop.eu.sales.orders VERSION AS OF 1", "has no versions")

	c.set("spark.sql.catalog.shop.a.b.format", "csv")
	c.refuses("SELECT * FROM shop.a.b", "needs the setting spark.sql.catalog.shop.a.b.location")
}

func TestEachKindOfCatalogTakesItsOwnSettings(t *testing.T) {
	c := connectToShop(t)
	c.set("spark.sql.catalog.other", "toy.Unknown")
	c.refuses("SELECT * FROM other.a.b", "does not support catalogs of the class toy.Unknown")

	// Iceberg has this class, but for the type that a later plugin takes over.
	c.set("spark.sql.catalog.other", "org.apache.iceberg.spark.SparkCatalog")
	c.refuses("SELECT * FROM other.a.b", "does not support Iceberg's hive catalog")
	c.set("spark.sql.catalog.other.type", "listed")
	c.refuses("SELECT * FROM other.a.b", "the catalog `other` does not have the table `a.b`")
}
