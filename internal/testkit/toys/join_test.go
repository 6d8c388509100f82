package toys_test

import (
	"testing"

	"github.com/dovetail/dovetail/internal/engine"
)

func TestAllTheToysAreJoined(t *testing.T) {
	for name, open := range map[string]func(*testing.T, *engine.Registry) *client{
		"here": func(t *testing.T, registry *engine.Registry) *client {
			return connect(t, engine.Options{Registry: registry})
		},
		"on a cluster": connectToCluster,
	} {
		t.Run(name, func(t *testing.T) {
			registry := engine.Builtins()
			registry.Formats.Add(toyFormat{})
			registry.Providers.Add(toySquares{})
			registry.Stores.Add(newToyStore())
			c := open(t, registry)

			c.gives("CREATE TABLE orders USING toy AS SELECT id, id * 1000 AS n FROM range(4)", "")
			c.gives("CREATE TEMP VIEW s USING squares OPTIONS (rows 2500)", "")
			c.gives("CREATE TABLE names LOCATION 'toy://b/names' AS VALUES (1L, 'a'), (2L, 'b'), (3L, 'c') t(id, name)", "")
			const join = "SELECT id, square FROM orders JOIN s USING (n) JOIN names USING (id)"
			c.gives(join, "1,1000000 2,4000000")

			c.gives("INSERT OVERWRITE DIRECTORY 'toy://b/out' USING toy "+join, "")
			c.gives("SELECT name, square FROM toy.`toy://b/out` JOIN names USING (id)", "a,1000000 b,4000000")
		})
	}
}
