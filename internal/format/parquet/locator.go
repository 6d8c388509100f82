package parquet

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	fileformat "github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// locate returns the one of the file's columns, or of a struct's fields, that a field is. It is nil if there is none.
func (f *File) locate(
	columns []storedColumn, index nameIndex, name string, at fileformat.Locator,
) (found *storedColumn, err error) {
	switch {
	case at.ID != 0 && f.hasIDs:
		if i := slices.IndexFunc(columns, func(c storedColumn) bool { return c.id == at.ID }); i >= 0 {
			found = &columns[i]
		}
	case at.Unnamed:
		return nil, errors.New("its columns have no field ids, and its table does not map names to them")
	case at.ID == 0 && at.Names == nil:
		found, err = index.find(columns, name)
	default:
		for _, storedName := range at.Names {
			found, err = index.find(columns, storedName)
			if found != nil || err != nil {
				break
			}
		}
	}
	if found == nil && at.Refusal != "" {
		return nil, cmp.Or[error](err, sqlerr.FailedReadFileNoHint.New("it lacks `%s`, and %s", name, at.Refusal))
	}
	return found, err
}

const (
	uuidBytes     = 16
	uuidTextBytes = 36
)

// isUUID reports whether a column, which may be nil, is one of UUIDs that are to be read as text.
func isUUID(stored *storedColumn, at fileformat.Locator) bool {
	return at.UUID && stored != nil && stored.element != nil &&
		stored.element.Type.V == format.FixedLenByteArray && stored.element.TypeLength.V == uuidBytes
}

func (f *File) uuidColumn(stored *storedColumn, name string) *Column {
	steps := []conversion{fromUUID}
	return &Column{storedColumn: stored, file: f, name: name, target: types.Of(types.String), steps: steps}
}

func fromUUID(a *vector.Arena, v *vector.Vector) (*vector.Vector, error) {
	text, err := a.Bytes(v.Len * uuidTextBytes)
	if err != nil {
		return nil, err
	}
	out := a.Strings(v.Len)
	for i, id := range vector.Values[string](v) {
		if len(id) != uuidBytes {
			return nil, fmt.Errorf("a UUID has %d bytes", len(id))
		}
		spelled := text[i*uuidTextBytes:][:0]
		for _, group := range [...]string{id[:4], id[4:6], id[6:8], id[8:10]} {
			spelled = append(hex.AppendEncode(spelled, vector.AsBytes(group)), '-')
		}
		out[i] = vector.AsString(hex.AppendEncode(spelled, vector.AsBytes(id[10:])))
	}
	return vector.Wrap(a, types.Of(types.String), out, nil), nil
}
