package driver

import (
	"context"

	"github.com/dovetail/dovetail/internal/exec/shuffle"
	"github.com/dovetail/dovetail/internal/run/cluster"
	"github.com/dovetail/dovetail/internal/run/schedule"
)

// storeFiles is what scratch storage has of a store.
type storeFiles struct {
	files    []shuffle.File
	prefixes []string // of their names, and of those of attempts that did not count
	isRemote bool     // the driver's process does not have the rows
}

func (d *Driver) filesOf(store *schedule.Store) *storeFiles {
	if d.stores[store] == nil {
		d.stores[store] = &storeFiles{}
	}
	return d.stores[store]
}

// addRows makes a worker's file a part of a store, without reading it.
func (d *Driver) addRows(to *schedule.Store, firstPartition int, file shuffle.File, summary shuffle.Summary) error {
	file.From += firstPartition
	file.To += firstPartition
	stored := d.filesOf(to)
	stored.files = append(stored.files, file)
	stored.isRemote = true
	return to.Declare(file.From, summary)
}

// Fetch implements schedule.Cluster.
func (d *Driver) Fetch(ctx context.Context, store *schedule.Store) error {
	stored := d.stores[store]
	if stored == nil || !stored.isRemote {
		return nil
	}
	stored.isRemote = false
	importer := cluster.Importer{Folder: d.run.Folder, Memory: d.options.Memory}
	return importer.Import(ctx, store.Store, stored.files, []shuffle.Range{{To: store.Partitions()}})
}

// Forget implements schedule.Cluster.
func (d *Driver) Forget(store *schedule.Store) {
	if stored := d.stores[store]; stored != nil {
		d.remove(stored.prefixes)
		delete(d.stores, store)
	}
}

// remove removes the files of jobs that nobody will read again. What it leaves goes with the run.
func (d *Driver) remove(prefixes []string) {
	for _, prefix := range prefixes {
		_ = d.run.RemoveAll(prefix)
	}
}

// share puts in files the stores that a job reads, and in few enough files for its tasks.
func (d *Driver) share(
	ctx context.Context, job *schedule.Job, spans []schedule.Span,
) (map[int]cluster.SharedStore, error) {
	readers := map[int]int{} // how many tasks read each store
	for _, tasks := range spans {
		for id := range job.Reads(tasks) {
			readers[id]++
		}
	}
	shared := map[int]cluster.SharedStore{}
	for id, count := range readers {
		store := job.Store(id)
		if err := d.export(ctx, store); err != nil {
			return nil, err
		}
		if err := d.limitFanIn(ctx, store, count); err != nil {
			return nil, err
		}
		shared[id] = d.describe(store)
	}
	return shared, nil
}

// export writes a store that the driver filled to a file, unless it is in files already.
func (d *Driver) export(ctx context.Context, store *schedule.Store) error {
	stored := d.filesOf(store)
	if stored.files != nil {
		return nil
	}
	prefix := d.newPrefix()
	stored.prefixes = append(stored.prefixes, prefix)
	file, err := cluster.Export(ctx, d.run.Folder, prefix+"rows", store.Store, schedule.Span{To: store.Partitions()})
	if err != nil {
		return err
	}
	stored.files = []shuffle.File{file}
	return nil
}

func (d *Driver) describe(store *schedule.Store) cluster.SharedStore {
	return cluster.SharedStore{
		Columns:    store.Columns(),
		Partitions: store.Partitions(),
		Summary:    shuffle.Summary{HasNulls: store.HasNulls(), LargestRow: store.LargestRow()},
		Files:      d.filesOf(store).files,
		Readers:    store.Readers(),
	}
}
