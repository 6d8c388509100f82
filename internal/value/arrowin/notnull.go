package arrowin

import (
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// checkNulls fails for a NULL where the field, or a part of its type, allows none. Arrow does not enforce that.
func checkNulls(field types.Field, v *vector.Vector) error {
	if v.Nulls != nil && !field.Nullable {
		return nullError(field.Name)
	}
	if !hasRequiredPart(field.Type) {
		return nil
	}
	for row, value := range vector.Values[string](v) {
		if v.IsNull(row) {
			continue
		}
		if path, found := forbiddenNull(field.Type, value); found {
			return nullError(field.Name + path)
		}
	}
	return nil
}

func nullError(name string) error {
	return sqlerr.NullableColumnOrField.New("the column `%s` has a NULL, and its schema allows none", name)
}

func hasRequiredPart(t types.Type) bool {
	return slices.ContainsFunc(t.Fields, func(f types.Field) bool { return !f.Nullable || hasRequiredPart(f.Type) })
}

// forbiddenNull returns the path, such as ".element.id", of a NULL that a nested value must not have.
func forbiddenNull(t types.Type, value string) (path string, found bool) {
	for i, part := range nested.All(t, value) {
		field := &t.Fields[i]
		if part.Null {
			found = !field.Nullable
		} else if field.Type.IsNested() {
			path, found = forbiddenNull(field.Type, part.Str)
		}
		if found {
			return "." + field.Name + path, true
		}
	}
	return "", false
}
