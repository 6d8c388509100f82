package parquetwrite

import "github.com/dovetail/dovetail/internal/value/vector"

// How many values a dictionary sees before it is judged.
const (
	// fullSample finds repeats among some tens of thousands of distinct values, about what a dictionary holds.
	fullSample = 16 << 10
	// quickSample is for a column whose last chunk did not pay. Every retryPeriod chunks it gets a full one.
	quickSample, retryPeriod = 1 << 10, 8
	// minSample is the fewest values to judge by while more may come.
	minSample = 256
	// lastingSources is how often the source of a chunk's codes may change soon, if mapping them is to count as cheap.
	lastingSources = 2
)

// A trial is the state of a chunk's dictionary. The dictionary is judged once, before a page refers
// to any entry, so that one that does not pay leaves no trace. One that pays serves until it is
// full, or is seen to grow with no end in sight.
type trial struct {
	open     bool // new rows go into the dictionary
	judged   bool
	used     bool // a sealed page needs a dictionary page
	failures int  // chunks in a row whose dictionary did not pay

	values, entries int     // seen since the last look at the growth, and held at that time
	growth          float64 // the new entries for each value before it
}

// isEndless looks, once in a full sample, whether new entries still come as often as before. So they do where
// values repeat only near each other, as after a join. Snappy finds those repeats for much less.
func (t *trial) isEndless(values, entries int) bool {
	const leastGrowth, leastSlowing = 0.2, 0.9
	t.values += values
	if t.values < fullSample {
		return false
	}
	before := t.growth
	t.growth = float64(entries-t.entries) / float64(t.values)
	t.values = 0
	t.entries = entries
	return before > 0 && t.growth > max(leastGrowth, leastSlowing*before)
}

func (t trial) next(possible bool) trial { return trial{open: possible, failures: t.failures} }

func (t trial) sample() int {
	if t.failures%retryPeriod == 0 {
		return fullSample
	}
	return quickSample
}

func (e *chunkEncoder[T]) addByDictionary(v *vector.Vector) error {
	limit := e.pageRows()
	if v.Len > limit {
		return e.addInParts(v, (v.Len+limit-1)/limit)
	}
	if e.rows+v.Len > limit {
		if err := e.sealIDs(); err != nil {
			return err
		}
		return e.addVector(v)
	}
	if err := reserve(e.space, &e.ids, limit); err != nil {
		return err
	}
	start := len(e.ids)
	present, ok := e.dictionary.encode(e.ids[start:start+v.Len], v)
	if !ok {
		if err := e.closeDictionary(); err != nil {
			return err
		}
		return e.addPlain(v)
	}
	e.ids = e.ids[:start+present]
	if err := e.addLevels(v, present); err != nil {
		return err
	}
	// The codes of a lasting source are cheap to map, so they get a whole page to show their repeats.
	if v.Dict != nil && e.dictionary.sourceChanges <= lastingSources {
		return nil
	}
	if e.trial.isEndless(present, len(e.dictionary.entries)) {
		return e.closeDictionary()
	}
	if len(e.ids) >= e.trial.sample() {
		return e.judge()
	}
	return nil
}

// sealIDs ends a full page of ids, unless the dictionary turns out not to pay.
func (e *chunkEncoder[T]) sealIDs() error {
	if len(e.ids) >= minSample {
		if err := e.judge(); err != nil || !e.trial.open {
			return err
		}
	}
	e.trial.judged = e.trial.judged || len(e.ids) > 0
	return e.sealPage()
}

// closeDictionary sends all further rows the PLAIN way.
func (e *chunkEncoder[T]) closeDictionary() error {
	if !e.trial.open {
		return nil
	}
	if err := e.judge(); err != nil || !e.trial.open {
		return err
	}
	err := e.sealPage()
	e.trial.open = false
	e.dictionary.releaseIndex()
	release(e.space, &e.ids)
	return err
}

// judge keeps the dictionary if it pays, and otherwise turns the open page back into values.
func (e *chunkEncoder[T]) judge() error {
	if e.trial.judged {
		return nil
	}
	e.trial.judged = true
	if e.dictionaryPays() {
		e.trial.failures = 0
		return nil
	}
	e.trial.open = false
	e.trial.failures++
	var err error
	for values := range e.dictionary.lookUp(e.ids) {
		if err = e.stagePlain(values, e.kind.plainSize(values)); err != nil {
			break
		}
	}
	e.dictionary.release()
	release(e.space, &e.ids)
	return err
}

func (e *chunkEncoder[T]) dictionaryPays() bool {
	d := &e.dictionary
	if 2*len(d.entries) < len(e.ids) {
		return true
	}
	plain := 0
	for values := range d.lookUp(e.ids) {
		plain += e.kind.plainSize(values)
	}
	return d.bytes+len(e.ids)*d.idWidth()/8 < plain
}
