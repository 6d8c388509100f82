package driver

import (
	"context"

	"github.com/dovetail/dovetail/internal/base/parallel"
	"github.com/dovetail/dovetail/internal/run/cluster"
	"github.com/dovetail/dovetail/internal/run/schedule"
	"github.com/dovetail/dovetail/internal/storage"
)

// adopt copies the data files that workers made into the folder of a write. Within one file system or
// object store, their bytes need not pass through the driver.
func (d *Driver) adopt(ctx context.Context, files []cluster.DataFile, to schedule.Folder) error {
	copiers := cluster.Transfers(d.options.Memory, storage.ConcurrentRequests)
	return parallel.For(ctx, copiers, len(files), func(_ context.Context, _, i int) error {
		return d.copyFile(files[i], to)
	})
}

func (d *Driver) copyFile(file cluster.DataFile, to schedule.Folder) error {
	in, err := d.run.Open(file.Name, file.Size)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	out, err := to.Create(file.Part)
	if err != nil {
		return err
	}
	if err := out.CopyFrom(in, 0, file.Size); err != nil {
		return err // The write fails, and aborting its folder closes the file.
	}
	return out.Close()
}
