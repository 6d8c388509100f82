package delta

import (
	"context"

	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/value/types"
)

// setFiles gives the table the files that are left after the state's actions.
func (l *log) setFiles(ctx context.Context, t *dataset.Table, s *state, version int64) error {
	adds, err := s.adds.Flush()
	if err != nil {
		return err
	}
	s.sortByFile()
	if err := l.checkEarlierVersion(s, version); err != nil {
		return err
	}
	if twice := s.settle(version); twice != nil {
		add, err := readAdd(adds, *twice)
		if err != nil {
			return err
		}
		return l.damaged("version %d has %s twice", version, add.Path)
	}
	list := dataset.NewListBuilder(t, l.table, l.Source)
	defer list.Close()
	var found versionTotals
	for _, c := range s.changes {
		add, err := readAdd(adds, c)
		if err != nil {
			return err
		}
		found.count(add)
		if err := l.addFile(t, list, add); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	if err := l.checkVersion(s.checksum, version, found); err != nil {
		return err
	}
	return list.Finish()
}

func (l *log) addFile(t *dataset.Table, list *dataset.ListBuilder, add *fileAction) (err error) {
	file := dataset.File{Size: add.Size, Entry: entryOf(t, add.Stats)}
	if file.Path, err = l.locate(l.table, add.Path); err != nil {
		return err
	}
	if add.Vector != nil {
		file.Entry.Deletes = &dataset.Deletes{}
		if file.Entry.Deletes.Vector, err = l.deletionVector(add.Vector, file.Path); err != nil {
			return err
		}
	}
	var key spill.Tuple
	for _, index := range t.PartitionFields {
		key.PutText(add.partitionValue(storedName(t, index)))
	}
	partition, err := list.Partition(string(key), func() (dataset.Partition, error) {
		return l.partitionOf(t, add, file.Path)
	})
	if err != nil {
		return err
	}
	return list.Add(file, partition, 0)
}

func (l *log) partitionOf(t *dataset.Table, add *fileAction, path string) (partition dataset.Partition, _ error) {
	for _, index := range t.PartitionFields {
		field := &t.Fields[index]
		text := add.partitionValue(storedName(t, index))
		if text == "" { // An empty string, which NOT NULL lets in, is read as NULL.
			field.Nullable = true
			partition.Values = append(partition.Values, types.Value{Null: true})
			continue
		}
		value, ok := dataset.ParseValue(text, field.Type, l.Zone)
		if !ok {
			return partition, sqlerr.InvalidPartitionValue.New("%s=%s of %s is not a value of type %s",
				field.Name, text, path, field.Type.SQL())
		}
		partition.Values = append(partition.Values, value)
	}
	return partition, nil
}
