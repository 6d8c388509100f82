package dataset

import (
	"slices"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A layout is what the folders above a file say.
type layout struct {
	base         string   // the folder above the key=value folders
	keys, values []string // outermost first; the values are still escaped
}

// layoutOf reads the innermost run of key=value folders, as Spark does.
func layoutOf(file listedFile) (layout, error) {
	end := len(file.folders)
	for end > 0 && !strings.Contains(file.folders[end-1], "=") {
		end--
	}
	start := end
	for start > 0 && strings.Contains(file.folders[start-1], "=") {
		start--
	}
	l := layout{base: strings.TrimSuffix(storage.Join(file.root, strings.Join(file.folders[:start], "/")), "/")}
	for _, folder := range file.folders[start:end] {
		key, value, _ := strings.Cut(folder, "=")
		if key == "" || value == "" {
			return l, sqlerr.InvalidPartitionValue.New("the folder %s above %s lacks a name or a value", folder, file.path)
		}
		l.keys = append(l.keys, unescape(key))
		l.values = append(l.values, value)
	}
	return l, nil
}

// layoutsOf returns the files' layouts, which have the same keys.
func layoutsOf(path string, files []listedFile) ([]layout, error) {
	layouts := make([]layout, len(files))
	for i, file := range files {
		l, err := layoutOf(file)
		if err != nil {
			return nil, err
		}
		layouts[i] = l
		switch first := layouts[0]; {
		case len(l.keys) == 0 && len(file.folders) > 0:
			return nil, straySubfolderError(path, files, file)
		case (len(l.keys) == 0) != (len(first.keys) == 0) || len(l.keys) > 0 && l.base != first.base:
			return nil, sqlerr.ConflictingDirectoryStructures.New(
				"%s and %s are not in one tree of key=value folders; read them separately", files[0].path, file.path)
		case !slices.EqualFunc(l.keys, first.keys, strings.EqualFold):
			return nil, sqlerr.ConflictingPartitionColumnNames.New("%s is partitioned by %s, and %s by %s",
				files[0].path, strings.Join(first.keys, ", "), file.path, strings.Join(l.keys, ", "))
		}
	}
	return layouts, nil
}

// straySubfolderError is for a file that Spark would not see. With no file left, Spark finds no schema.
func straySubfolderError(path string, files []listedFile, stray listedFile) error {
	condition := sqlerr.UnableToInferSchema
	if slices.ContainsFunc(files, func(f listedFile) bool { return len(f.folders) == 0 }) {
		condition = sqlerr.ConflictingDirectoryStructures
	}
	return condition.New("%s is in a subfolder that is not named key=value; name the files with a glob such as %s",
		stray.path, storage.Join(path, strings.Repeat("*/", len(stray.folders))+"*.parquet"))
}

// discoverPartitions returns the columns that the table's folders make, and gives each file its values.
// The files are those of the listed ones that the table has.
func discoverPartitions(t *Table, files, listed []listedFile, options Options) ([]types.Field, error) {
	layouts, err := layoutsOf(t.Path, files)
	if err != nil || len(layouts) == 0 {
		return nil, err
	}
	voters := append(layoutsOfEmpty(listed, layouts[0].keys), layouts...)
	var fields []types.Field
	for k, key := range layouts[0].keys {
		field := types.Field{Name: key, Nullable: true}
		if i := indexOfName(options.Schema, key); i >= 0 {
			field.Name = options.Schema[i].Name
			field.Type = options.Schema[i].Type
		} else {
			for _, l := range voters {
				field.Type = widerPartitionType(field.Type, inferPartitionType(l.values[k]))
			}
		}
		for i, l := range layouts {
			value, ok := parsePartitionValue(l.values[k], field.Type, options.zone)
			if !ok {
				return nil, sqlerr.InvalidPartitionValue.New("%s=%s above %s is not a value of type %s",
					key, l.values[k], files[i].path, field.Type.SQL())
			}
			t.Files[i].Partition = append(t.Files[i].Partition, value)
		}
		fields = append(fields, field)
	}
	return fields, format.CheckDistinct(t.Path, fields)
}

// layoutsOfEmpty returns the layouts of the files of no bytes that have the keys. As in Spark, their folders
// have a say in the keys' types.
func layoutsOfEmpty(files []listedFile, keys []string) (layouts []layout) {
	for _, file := range files {
		if file.size > 0 {
			continue
		}
		if l, err := layoutOf(file); err == nil && slices.EqualFunc(l.keys, keys, strings.EqualFold) {
			layouts = append(layouts, l)
		}
	}
	return layouts
}

// PartitionValues returns the values that key=value folders, each with a slash after it, give the fields.
// It reports false if they are not folders of those fields.
func PartitionValues(folders string, fields []types.Field, zone *time.Location) ([]types.Value, bool) {
	names := strings.Split(strings.TrimSuffix(folders, "/"), "/")
	if len(names) != len(fields) {
		return nil, false
	}
	values := make([]types.Value, len(fields))
	for i, field := range fields {
		key, text, _ := strings.Cut(names[i], "=")
		var ok bool
		values[i], ok = parsePartitionValue(text, field.Type, zone)
		if !ok || !strings.EqualFold(unescape(key), field.Name) {
			return nil, false
		}
	}
	return values, true
}
