package lake_test

import (
	"testing"

	"github.com/dovetail/dovetail/internal/engine"
)

func TestViewsOfADeltaTableAfterACommit(t *testing.T) {
	d := newDelta(t)
	c := connect(t, engine.Options{Scratch: t.TempDir()})
	defer c.session.Close()
	d.start(d.add("a", object{}, longs("id", 0, 1)))
	for _, name := range []string{"latest", "cached"} {
		c.gives("CREATE TEMP VIEW "+name+" USING delta OPTIONS (path '"+d.dir+"')", "")
	}
	c.gives("CACHE TABLE cached", "")
	must(t, c.session.AddTable(t.Context(), "flag", d.dir))

	wider := d.metadata(object{}, deltaField("id", "long", nil), deltaField("s", "string", nil))
	d.commit(wider, remove("a", nil), d.add("b", object{}, longs("id", 0, 2), texts("s", 0, "x")))
	c.gives("SELECT * FROM latest", "2")
	for _, name := range []string{"cached", "flag"} {
		c.gives("SELECT * FROM "+name, "1")
		c.gives("REFRESH TABLE "+name, "")
		c.gives("SELECT * FROM "+name, "2")
	}
}
