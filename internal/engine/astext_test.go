package engine_test

import (
	"testing"

	"github.com/dovetail/dovetail/internal/engine"
)

func TestAQueryAsTextWritesStrings(t *testing.T) {
	c := connect(t, engine.Options{})
	q, err := c.prepare(t.Context(), "SELECT id, array(id) a FROM range(5) ORDER BY id LIMIT 2")
	noError(t, err)
	dir := t.TempDir() + "/text"
	_, err = q.AsText().Write(t.Context(), dir, false)
	noError(t, err)
	c.expect("SELECT typeof(id), id, typeof(a), a FROM "+parquetAt(dir), "string\t0\tstring\t[0]",
		"string\t1\tstring\t[1]")
}
