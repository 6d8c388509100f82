package schedule

import (
	"sort"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/format/filewrite"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/table/output"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// maxRowGroupBytes is Spark's size of a row group.
const maxRowGroupBytes = 128 << 20

// taskFiles are the files of one task. It has one open at a time, and starts another where the folder or the bucket changes,
// or where one is full.
type taskFiles struct {
	sink      *fileSink
	resources exec.Resources
	arena     *vector.Arena

	part   output.Part
	place  []types.Value // the open file's folder values and bucket
	room   int           // for more rows in the open file
	out    storage.Writer
	writer filewrite.Writer
}

func (f *taskFiles) write(b *vector.Batch) error {
	stored := len(f.sink.Fields) - f.sink.Folders
	places, err := (&vector.Batch{Len: b.Len, Columns: b.Columns[stored:]}).LoadAll(nil)
	if err != nil {
		return err
	}
	belongs := func(row int) bool {
		for i, v := range places {
			if value := v.Value(row); value.Null != f.place[i].Null || !value.Null && types.Compare(v.Type, value, f.place[i]) != 0 {
				return false
			}
		}
		return true
	}
	data := &vector.Batch{Len: b.Len, Columns: b.Columns[:stored]}
	for from := 0; from < b.Len && err == nil; {
		if f.writer == nil || f.room == 0 || !belongs(from) {
			place := make([]types.Value, len(places))
			for i, v := range places {
				place[i] = v.Value(from)
			}
			if err := f.open(place); err != nil {
				return err
			}
		}
		to := from + sort.Search(min(b.Len-from, f.room), func(i int) bool { return !belongs(from + i) })
		if err = f.arena.Reset(); err == nil {
			err = f.writer.Write(data.Range(f.arena, from, to))
		}
		f.room, from = f.room-(to-from), to
	}
	return err
}

func (f *taskFiles) open(place []types.Value) (err error) {
	if err := f.close(); err != nil {
		return err
	}
	s := f.sink
	f.place, f.part.Extension, f.part.Bucket, f.part.Folder = place, s.format.Extension, -1, ""
	if s.Bucketed {
		f.part.Bucket = int(place[s.Folders].Int)
	}
	for i, field := range s.Fields[len(s.Fields)-s.Folders:] {
		folder := FolderOf(field, place[i], f.resources.Env)
		if err := refuseAmbiguousTime(folder, field, place[i], f.resources.Env); err != nil {
			return err
		}
		f.part.Folder += folder
	}
	if f.out, err = s.folder.Create(f.part); err != nil {
		return err
	}
	f.room = s.format.MaxRows
	f.writer, err = s.format.NewWriter(f.out, filewrite.Room{
		Account:     f.resources.Account,
		BufferBytes: min(f.resources.Share+1, maxRowGroupBytes),
		Spill:       f.resources.Spill,
	})
	return err
}

// FolderOf returns the name, with a slash after it, of the folder for a value of a partition column.
func FolderOf(field types.Field, value types.Value, env expr.Env) string {
	var text []byte
	if !value.Null {
		text = expr.AppendText(nil, field.Type, value, env)
	}
	return dataset.FolderName(field.Name, string(text)) + "/"
}

// refuseAmbiguousTime fails for a timestamp whose folder would be read as another. The name has no offset, so in
// the hour that is repeated when the clocks go back, it stands for the earlier instant.
func refuseAmbiguousTime(folder string, field types.Field, value types.Value, env expr.Env) error {
	if field.Type.Kind != types.Timestamp || value.Null {
		return nil
	}
	read, ok := dataset.PartitionValues(folder, []types.Field{field}, env.Zone)
	if !ok || read[0].Int == value.Int {
		return nil
	}
	return sqlerr.InvalidPartitionValue.New("the time of the folder %s comes twice in %s, and its rows would be "+
		"read as the earlier; write and read with spark.sql.session.timeZone=UTC, or partition by a TIMESTAMP_NTZ",
		folder, env.Zone)
}

func (f *taskFiles) close() error {
	if f.writer == nil {
		return nil
	}
	if err := f.writer.Close(); err != nil {
		return err
	}
	stats, s := f.writer.Stats(), f.sink
	if f.writer = nil; stats.ChunksCopied+stats.ChunksEncoded > 0 {
		f.resources.Events["column chunks copied"] += stats.ChunksCopied
		f.resources.Events["column chunks encoded"] += stats.ChunksEncoded
	}
	s.writing.Lock()
	s.written.Files = append(s.written.Files, DataFile{Part: f.part, Bytes: stats.Bytes})
	s.writing.Unlock()
	f.part.Sequence++
	return f.out.Close()
}
