package lake_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/engine"
)

// commitAbsent commits files that are not there, each with its number as its least and greatest id.
func (d *deltaTable) commitAbsent(files, nameBytes int) {
	var lines bytes.Buffer
	for n := range files {
		stats := fmt.Sprintf(`{"numRecords":1,"minValues":{"id":%d},"maxValues":{"id":%[1]d}}`, n)
		fmt.Fprintf(&lines, `{"add":{"path":"%0*d","size":9,"partitionValues":{"p":"%d"},"stats":%q}}`+"\n",
			nameBytes, n, n%7, stats)
	}
	write(d.t, d.logFile(d.version, "json"), lines.Bytes())
	d.version++
}

func newPartitionedDelta(t *testing.T) *deltaTable {
	d := newDelta(t)
	d.commit(protocol(), d.metadata(object{"partitionColumns": []string{"p"}},
		deltaField("id", "long", nil), deltaField("p", "string", nil)))
	return d
}

func TestAListOfFilesLargerThanTheBudget(t *testing.T) {
	const budget, nameBytes = 32 << 20, 4 << 10
	const files = budget / nameBytes * 5 / 4
	d, c := newPartitionedDelta(t), connect(t, engine.Options{Memory: budget})
	d.commitAbsent(files, nameBytes)
	vector := object{
		"storageType": "i", "pathOrInlineDv": "wi5b=000010000siXQKl0rr91000f55c8Xg0@@D72lkbi5=-{L",
		"sizeInBytes": 40, "cardinality": 6,
	}
	there := object{"partitionValues": object{"p": "x"}, "deletionVector": vector, "stats": `{"numRecords": 30}`}
	d.commit(remove(fmt.Sprintf("%0*d", nameBytes, 5), nil), d.add("there", there, longs("id", 0, sequence(0, 30)...)))
	c.gives(all(d, "WHERE id = 5 OR id = 7 AND p = 'x'"), "5,x")
	c.planHas(fmt.Sprint("Skipped: ", files-1))
}

func TestAListOfFilesThatCannotBeHeldIsAnError(t *testing.T) {
	const budget, valueBytes = 32 << 20, 64 << 10
	d, c := newPartitionedDelta(t), connect(t, engine.Options{Memory: budget})
	var adds []object
	for n := range budget / valueBytes {
		value := fmt.Sprint(n, strings.Repeat("x", valueBytes))
		adds = append(adds, object{"add": object{"path": fmt.Sprint(n), "partitionValues": object{"p": value}}})
	}
	d.commit(adds...)
	c.refuses(all(d), "the list of the files of "+d.dir)
}
