package iceberg

import (
	"bytes"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"

	"github.com/dovetail/dovetail/internal/table/dataset"
)

// filePathID is the field id of the data file's name in a list of positions.
const filePathID = 2147483546

func isVector(file iceberg.DataFile) bool {
	return file.ContentType() == iceberg.EntryContentPosDeletes && strings.EqualFold(string(file.FileFormat()), "PUFFIN")
}

// A scope is the delete files of one data file, one partition or the whole table.
type scope struct {
	vector          *dataset.DeletionVector
	vectorSequence  int64
	positions       []dataset.DeleteFile
	newestPositions int64
	equality        []*equalityList
}

// An equalityList is the files of a scope that delete by the same fields.
type equalityList struct {
	dataset.EqualityDeletes
	ids    []int
	newest int64
}

// A deleteIndex has delete files by what they may apply to.
type deleteIndex struct {
	table       scope
	byPartition map[string]*scope
	byFile      map[string]*scope
}

// A deleteFile is what is kept of a delete file's entry until it is in the index.
type deleteFile struct {
	dataset.DeleteFile
	vector      *dataset.DeletionVector // or nil
	isEquality  bool
	equalityIDs []int

	// It applies to one data file, or else to one partition, or else to the whole table.
	dataFile, partition string
}

// bytes returns about what the file takes in memory, here and in the index.
func (d *deleteFile) bytes() int64 {
	const overhead = 400
	return int64(overhead + len(d.Path) + len(d.dataFile) + len(d.partition))
}

func (r *reader) deleteFileOf(file listed, entry iceberg.DataFile) (deleteFile, error) {
	d := deleteFile{
		DeleteFile: dataset.DeleteFile{Path: file.Path, Size: file.Size, Rows: entry.Count(), Sequence: file.sequence},
		isEquality: entry.ContentType() == iceberg.EntryContentEqDeletes,
	}
	switch lower, upper := entry.LowerBoundValues()[filePathID], entry.UpperBoundValues()[filePathID]; {
	case d.isEquality:
		d.equalityIDs = slices.Sorted(slices.Values(entry.EqualityFieldIDs()))
	case entry.ReferencedDataFile() != nil:
		d.dataFile = *entry.ReferencedDataFile()
	case lower != nil && bytes.Equal(lower, upper):
		d.dataFile = string(lower)
	}
	if !d.isEquality || !file.partition.isWholeTable() {
		d.partition = file.partition.key()
	}
	switch {
	case isVector(entry):
		if entry.ReferencedDataFile() == nil || entry.ContentOffset() == nil || entry.ContentSizeInBytes() == nil {
			return d, r.damaged("a deletion vector in %s lacks its place", file.name)
		}
		size := *entry.ContentSizeInBytes() - dataset.VectorFraming
		d.vector = &dataset.DeletionVector{Path: d.Path, Offset: *entry.ContentOffset(), Size: size, Rows: d.Rows}
	case slices.Contains(file.partition.values, any(unknownValue{})):
		return d, r.damaged("%s lacks its partition", file.name)
	}
	return d, nil
}

func (r *reader) indexDeletes(files []deleteFile) (*deleteIndex, error) {
	index := &deleteIndex{byPartition: map[string]*scope{}, byFile: map[string]*scope{}}
	for _, file := range files {
		if err := r.addTo(index.scopeOf(file), file); err != nil {
			return nil, err
		}
	}
	return index, nil
}

func (x *deleteIndex) scopeOf(file deleteFile) *scope {
	scopes := x.byFile
	key := file.dataFile
	if key == "" {
		scopes = x.byPartition
		key = file.partition
	}
	if key == "" {
		return &x.table
	}
	if scopes[key] == nil {
		scopes[key] = &scope{}
	}
	return scopes[key]
}

func (r *reader) addTo(s *scope, file deleteFile) error {
	switch {
	case file.vector != nil && s.vector != nil:
		return r.damaged("a deletion vector in %s is the second of its data file", file.Path)
	case file.vector != nil:
		s.vector = file.vector
		s.vectorSequence = file.Sequence
	case !file.isEquality:
		s.positions = append(s.positions, file.DeleteFile)
		s.newestPositions = max(s.newestPositions, file.Sequence)
	default:
		equality, err := r.equalityOf(s, file.equalityIDs)
		if err != nil {
			return err
		}
		equality.Files = append(equality.Files, file.DeleteFile)
		equality.newest = max(equality.newest, file.Sequence)
	}
	return nil
}

func (r *reader) equalityOf(s *scope, ids []int) (*equalityList, error) {
	if i := slices.IndexFunc(s.equality, func(l *equalityList) bool { return slices.Equal(l.ids, ids) }); i >= 0 {
		return s.equality[i], nil
	}
	if len(ids) == 0 {
		return nil, r.damaged("rows are deleted by no fields")
	}
	list := &equalityList{ids: ids}
	for _, id := range ids {
		column, err := r.keyColumn(id)
		if err != nil {
			return nil, err
		}
		list.Key = append(list.Key, column)
	}
	s.equality = append(s.equality, list)
	return list, nil
}

// deletesOf returns what applies to a data file, or nil.
// Positions apply to rows of their own commit too, and keys do not.
func (x *deleteIndex) deletesOf(file listed, partitionKey string) *dataset.Deletes {
	d := &dataset.Deletes{Name: file.name, Sequence: file.sequence}
	for _, s := range []*scope{x.byFile[file.name], x.byPartition[partitionKey], &x.table} {
		if s == nil {
			continue
		}
		if s.vector != nil && s.vectorSequence >= file.sequence {
			d.Vector = s.vector
		}
		// A vector takes in the lists before it.
		if s.positions != nil && s.newestPositions >= file.sequence && d.Vector == nil {
			d.Positions = append(d.Positions, s.positions)
		}
		for _, list := range s.equality {
			if list.newest > file.sequence {
				d.Equality = append(d.Equality, &list.EqualityDeletes)
			}
		}
	}
	if d.Vector == nil && d.Positions == nil && d.Equality == nil {
		return nil
	}
	return d
}
