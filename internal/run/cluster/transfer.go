package cluster

import (
	"context"

	"github.com/dovetail/dovetail/internal/exec/shuffle"
	"github.com/dovetail/dovetail/internal/run/cluster/scratch"
	"github.com/dovetail/dovetail/internal/run/schedule"
	"github.com/dovetail/dovetail/internal/storage"
)

// Export writes some partitions of a store to a new file in the folder.
func Export(
	ctx context.Context, folder scratch.Folder, name string, store *shuffle.Store, partitions schedule.Span,
) (shuffle.File, error) {
	out, err := folder.Create(name)
	if err != nil {
		return shuffle.File{}, err
	}
	defer out.Abort()
	file, err := store.Export(ctx, out, partitions.From, partitions.To)
	if err != nil {
		return shuffle.File{}, err
	}
	if err := out.Close(); err != nil {
		return shuffle.File{}, err
	}
	file.Name = name
	return file, nil
}

// An Importer loads rows from the files of a folder, in a process that has so much memory.
type Importer struct {
	Folder scratch.Folder
	Memory int64
}

// Import adds ranges of the files to a store.
func (i Importer) Import(ctx context.Context, to *shuffle.Store, files []shuffle.File, ranges []shuffle.Range) error {
	open := func(file shuffle.File) (storage.Reader, error) { return i.Folder.Open(file.Name, file.Bytes()) }
	return to.Import(ctx, open, files, ranges, Transfers(i.Memory, i.Folder.Readers()))
}

// Transfers returns how many files a process with so much memory may move side by side, up to a limit.
func Transfers(memory int64, limit int) int {
	const bytesPerTransfer = 64 << 20
	affordable := min(memory/bytesPerTransfer, int64(limit))
	return int(max(affordable, 1))
}
