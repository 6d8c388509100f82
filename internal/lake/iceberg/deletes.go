package iceberg

import (
	"bytes"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"

	"github.com/dovetail/dovetail/internal/dataset"
)

// filePathID is the field id of the data file's name in a list of positions.
const filePathID = 2147483546

func isVector(file iceberg.DataFile) bool {
	return file.ContentType() == iceberg.EntryContentPosDeletes && strings.EqualFold(string(file.FileFormat()), "PUFFIN")
}

// A scope is the delete files of one data file, one partition or the whole table.
type scope struct {
	vector          *listed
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

// attachDeletes gives each data file the delete files that apply to it.
func (r *reader) attachDeletes(data, deletes []listed) error {
	if len(deletes) == 0 {
		return nil
	}
	index := deleteIndex{byPartition: map[string]*scope{}, byFile: map[string]*scope{}}
	for i := range deletes {
		if err := r.addTo(index.scopeOf(&deletes[i]), &deletes[i]); err != nil {
			return err
		}
	}
	for _, file := range data {
		if file.Entry.Deletes = index.deletesOf(file); file.Entry.Deletes != nil && file.Entry.Deletes.Vector != nil {
			file.Entry.Rows = max(file.Entry.Rows-file.Entry.Deletes.Vector.Rows, 0)
		}
	}
	return nil
}

func (x *deleteIndex) scopeOf(file *listed) *scope {
	scopes, key := x.byPartition, file.partition.key()
	switch lower, upper := file.deletes.LowerBoundValues()[filePathID], file.deletes.UpperBoundValues()[filePathID]; {
	case file.deletes.ContentType() == iceberg.EntryContentEqDeletes:
		if file.partition.isWholeTable() {
			return &x.table
		}
	case file.deletes.ReferencedDataFile() != nil:
		scopes, key = x.byFile, *file.deletes.ReferencedDataFile()
	case lower != nil && bytes.Equal(lower, upper):
		scopes, key = x.byFile, string(lower)
	}
	if scopes[key] == nil {
		scopes[key] = &scope{}
	}
	return scopes[key]
}

func (r *reader) addTo(s *scope, file *listed) error {
	list := dataset.DeleteFile{Path: file.Path, Size: file.Size, Sequence: file.sequence}
	switch d := file.deletes; {
	case isVector(d):
		if d.ReferencedDataFile() == nil || d.ContentOffset() == nil || d.ContentSizeInBytes() == nil || s.vector != nil {
			return r.damaged("a deletion vector in %s lacks its place, or is the second of its data file", file.name)
		}
		s.vector = file
	case slices.Contains(file.partition.values, any(unknownValue{})):
		return r.damaged("%s lacks its partition", file.name)
	case d.ContentType() == iceberg.EntryContentPosDeletes:
		s.positions, s.newestPositions = append(s.positions, list), max(s.newestPositions, file.sequence)
	default:
		equality, err := r.equalityOf(s, slices.Sorted(slices.Values(d.EqualityFieldIDs())))
		if err != nil {
			return err
		}
		equality.Files, equality.newest = append(equality.Files, list), max(equality.newest, file.sequence)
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

// deletesOf returns what applies to a data file, or nil. Positions apply to rows of their own commit too, and keys do not.
func (x *deleteIndex) deletesOf(file listed) *dataset.Deletes {
	d := &dataset.Deletes{Name: file.name, Sequence: file.sequence}
	for _, s := range []*scope{x.byFile[file.name], x.byPartition[file.partition.key()], &x.table} {
		if s == nil {
			continue
		}
		if v := s.vector; v != nil && v.sequence >= file.sequence {
			d.Vector = &dataset.DeletionVector{
				Path: v.Path, Offset: *v.deletes.ContentOffset(), Size: *v.deletes.ContentSizeInBytes() - dataset.VectorFraming, Rows: v.deletes.Count(),
			}
		}
		if s.positions != nil && s.newestPositions >= file.sequence && d.Vector == nil { // A vector takes in the lists before it.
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
