package iceberg

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/apache/iceberg-go"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/parallel"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/dataset"
)

// manifestReaders is how many manifests are read at a time: more than the cores, for the latency of an object store.
const manifestReaders = 8

// totals are what the manifests of a snapshot were found to list.
type totals struct{ dataFiles, deleteFiles, records int64 }

// setFiles gives the table the data files of a snapshot, which may be nil, each with its deletes.
func (r *reader) setFiles(ctx context.Context, t *dataset.Table, s *snapshot) error {
	root, err := r.locate(storage.AsPrefix(r.Location))
	if err != nil { // Its files may all be elsewhere.
		root = r.Location
	}
	list := dataset.NewListBuilder(t, root, r.Source)
	defer list.Close()
	if s == nil {
		return list.Finish()
	}
	manifests, err := r.readList(s)
	if err != nil {
		return err
	}
	account := r.NewAccount(r.name)
	defer account.Close()
	deletes, err := r.readDeletes(ctx, manifests, account)
	if err != nil {
		return err
	}
	data := dataFiles{reader: r, list: list, found: totals{deleteFiles: int64(len(deletes))}}
	if data.deletes, err = r.indexDeletes(deletes); err != nil {
		return err
	}
	if err := r.readManifests(ctx, manifests, iceberg.ManifestContentData, data.add); err != nil {
		return err
	}
	if err := r.checkTotals(s, data.found); err != nil {
		return err
	}
	if err := list.Finish(); err != nil {
		return err
	}
	r.layOut(t, data.partitions)
	return nil
}

// readManifests calls use with each live file of the manifests of one content, and with the place of its manifest.
// Calls for different manifests may be at the same time.
func (r *reader) readManifests(ctx context.Context, manifests []iceberg.ManifestFile, content iceberg.ManifestContent,
	use func(manifest int, file listed, entry iceberg.DataFile) error) error {
	return parallel.For(ctx, manifestReaders, len(manifests), func(ctx context.Context, _, i int) error {
		if manifests[i].ManifestContent() != content {
			return nil
		}
		return r.readManifest(manifests[i], func(file listed, entry iceberg.DataFile) error {
			return cmp.Or(use(i, file, entry), ctx.Err())
		})
	})
}

func (r *reader) readDeletes(ctx context.Context, manifests []iceberg.ManifestFile,
	account *memory.Account) ([]deleteFile, error) {
	files := make([][]deleteFile, len(manifests))
	keep := func(manifest int, file listed, entry iceberg.DataFile) error {
		d, err := r.deleteFileOf(file, entry)
		if err != nil {
			return err
		}
		files[manifest] = append(files[manifest], d)
		return account.Reserve(d.bytes())
	}
	err := r.readManifests(ctx, manifests, iceberg.ManifestContentDeletes, keep)
	return slices.Concat(files...), err
}

// dataFiles adds the data files of manifests to a list.
type dataFiles struct {
	*reader
	deletes *deleteIndex

	mu         sync.Mutex
	list       *dataset.ListBuilder
	partitions []partition // by their numbers in the list
	found      totals
}

func (d *dataFiles) add(manifest int, file listed, entry iceberg.DataFile) error {
	key := file.partition.key()
	file.Entry = &dataset.Entry{
		Rows:      entry.Count(),
		Summaries: d.withRanges(d.summarize(entry), file.partition),
		Deletes:   d.deletes.deletesOf(file, key),
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.found.dataFiles++
	d.found.records += entry.Count()
	partition, err := d.list.Partition(key, func() (dataset.Partition, error) {
		d.partitions = append(d.partitions, file.partition)
		constants, err := d.constantsOf(file)
		return dataset.Partition{Constants: constants}, err
	})
	if err != nil {
		return err
	}
	return d.list.Add(file.File, partition, manifest)
}

// checkTotals notices a manifest list that was cut after its header or between two blocks, which is still valid Avro.
// More than the totals is no damage: several writers have counted too few.
func (r *reader) checkTotals(s *snapshot, found totals) error {
	short := func(what string, found, counted int64) error {
		if found >= counted {
			return nil
		}
		return r.damaged("snapshot %d should have %d %s, and its manifest list %s leads to %d",
			s.ID, counted, what, s.ManifestList, found)
	}
	said := s.Summary
	if said.DataFiles > 0 { // It tells as much, and writers get it wrong less often.
		said.Records = 0
	}
	return cmp.Or(
		short("data files", found.dataFiles, int64(max(said.DataFiles, said.AddedDataFiles))),
		short("delete files", found.deleteFiles, int64(max(said.DeleteFiles, said.AddedDeleteFiles))),
		short("records", found.records, int64(said.Records)),
	)
}
