package schedule

import (
	"sort"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/table/output"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// maxRowGroupBytes is Spark's size of a row group.
const maxRowGroupBytes = 128 << 20

// taskFiles are the files of one task. It has one open at a time, and starts another where the folder or
// the bucket changes, or where one is full.
type taskFiles struct {
	sink      *fileSink
	resources exec.Resources
	arena     *vector.Arena

	// These are of the open file.
	part     output.Part
	key      []types.Value // the values of its folders, and then its bucket
	rowsLeft int
	out      storage.Writer
	writer   format.Writer // nil if none is open
}

// write writes a batch, whose rows must be sorted by their keys.
func (f *taskFiles) write(b *vector.Batch) error {
	stored := len(f.sink.to.Fields) - f.sink.to.Folders
	data := &vector.Batch{Len: b.Len, Columns: b.Columns[:stored]}
	keyColumns := &vector.Batch{Len: b.Len, Columns: b.Columns[stored:]}
	keys, err := keyColumns.LoadAll(nil)
	if err != nil {
		return err
	}
	for from := 0; from < b.Len; {
		if f.writer == nil || f.rowsLeft == 0 || !f.belongs(keys, from) {
			if err := f.startFile(keyAt(keys, from)); err != nil {
				return err
			}
		}
		rows := sort.Search(min(b.Len-from, f.rowsLeft), func(i int) bool { return !f.belongs(keys, from+i) })
		if err := f.arena.Reset(); err != nil {
			return err
		}
		if err := f.writer.Write(data.Range(f.arena, from, from+rows)); err != nil {
			return err
		}
		f.rowsLeft -= rows
		from += rows
	}
	return nil
}

func keyAt(keys []*vector.Vector, row int) []types.Value {
	key := make([]types.Value, len(keys))
	for i, v := range keys {
		key[i] = v.Value(row)
	}
	return key
}

// belongs reports whether a row has the key of the open file.
func (f *taskFiles) belongs(keys []*vector.Vector, row int) bool {
	for i, v := range keys {
		value := v.Value(row)
		if value.Null != f.key[i].Null {
			return false
		}
		if !value.Null && types.Compare(v.Type, value, f.key[i]) != 0 {
			return false
		}
	}
	return true
}

// startFile finishes the open file, and starts one for the rows with a key.
func (f *taskFiles) startFile(key []types.Value) (err error) {
	if err := f.finishFile(); err != nil {
		return err
	}
	s := f.sink
	f.key = key
	f.rowsLeft = s.output.MaxRows
	f.part.Extension = s.output.Extension
	f.part.Bucket = -1
	if s.to.Bucketed {
		f.part.Bucket = int(key[s.to.Folders].Int)
	}
	f.part.Folder, err = f.folderFor(key)
	if err != nil {
		return err
	}
	f.out, err = s.folder.Create(f.part)
	if err != nil {
		return err
	}
	f.writer, err = s.output.NewWriter(f.out, format.Resources{
		Account:     f.resources.Account,
		BufferBytes: min(f.resources.Share+1, maxRowGroupBytes),
		Spill:       f.resources.Spill,
	})
	return err
}

// folderFor returns the path of the key=value folders for a key.
func (f *taskFiles) folderFor(key []types.Value) (path string, err error) {
	fields := f.sink.to.Fields
	for i, field := range fields[len(fields)-f.sink.to.Folders:] {
		folder := FolderOf(field, key[i], f.resources.Env)
		if err := refuseAmbiguousTime(folder, field, key[i], f.resources.Env); err != nil {
			return "", err
		}
		path += folder
	}
	return path, nil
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

// finishFile completes the open file, if there is one.
func (f *taskFiles) finishFile() error {
	if f.writer == nil {
		return nil
	}
	if err := f.writer.Close(); err != nil {
		return err
	}
	stats := f.writer.Stats()
	f.writer = nil
	if stats.ChunksCopied+stats.ChunksEncoded > 0 {
		f.resources.Events["column chunks copied"] += stats.ChunksCopied
		f.resources.Events["column chunks encoded"] += stats.ChunksEncoded
	}
	f.sink.addFiles(DataFile{Part: f.part, Bytes: stats.Bytes})
	f.part.Sequence++
	return f.out.Close()
}
