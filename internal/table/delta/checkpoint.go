package delta

import (
	"context"
	"encoding/json"
	"reflect"
	"strings"

	"github.com/dovetail/dovetail/internal/format/parquet"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A checkpoint is the sum of the commits up to a version.
type checkpoint struct {
	version int64
	paths   []string
}

// readCheckpoint adds the actions of a checkpoint's files, and of their sidecars. Its removes are of files that it
// does not add.
func (l *log) readCheckpoint(ctx context.Context, c checkpoint, s *state) error {
	var head head
	var found checkpointTotals
	var sidecars []string
	use := func(a *action) error {
		found.actions++
		head.note(a, c.version)
		if a.Sidecar != nil {
			found.sidecars++
			sidecars = append(sidecars, a.Sidecar.Path)
		}
		if a.Add == nil {
			return nil
		}
		found.adds++
		return s.add(a.Add, c.version)
	}
	for _, path := range c.paths {
		if err := l.readActions(ctx, path, use); err != nil {
			return err
		}
	}
	for _, sidecar := range sidecars {
		path, err := l.locate(storage.Join(l.dir, "_sidecars"), sidecar)
		if err == nil {
			err = l.readParquet(ctx, path, use)
		}
		if err != nil {
			return err
		}
	}
	if head.protocol == nil || head.metadata == nil || !json.Valid([]byte(head.metadata.Schema)) {
		return l.damaged("the checkpoint %s has no protocol or no schema", c.paths[0])
	}
	if err := l.checkCheckpoint(c, found); err != nil {
		return err
	}
	s.note(&action{Protocol: head.protocol, Metadata: head.metadata}, c.version)
	return nil
}

func (l *log) readActions(ctx context.Context, path string, use func(*action) error) error {
	if strings.HasSuffix(path, ".json") {
		return readJSON(l, path, use)
	}
	return l.readParquet(ctx, path, use)
}

// readParquet reads actions that have a column for each kind, with the names and nesting of their JSON.
func (l *log) readParquet(ctx context.Context, path string, use func(*action) error) error {
	pin, err := l.Pin(path)
	if err != nil {
		return err
	}
	footer, err := parquet.Open(pin.In(l.Store), path, pin.Object().Size)
	if err != nil {
		return err
	}
	var sources []parquet.Source
	var kinds []int // the field of an action that each source is
	for i, field := range typeOf(reflect.TypeFor[action]()).Fields {
		if field.Name == "remove" {
			continue
		}
		column, err := footer.Column(field)
		if err != nil {
			return err
		}
		if column != nil {
			sources = append(sources, parquet.Source{Column: column})
			kinds = append(kinds, i)
		}
	}
	account := l.Budget.NewAccount("a checkpoint of " + l.table)
	defer account.Close()
	scanner := parquet.NewScanner(account, parquet.Options{})
	defer scanner.Close()
	emit := func(b *vector.Batch) error {
		columns, err := b.LoadAll(nil)
		for row := 0; row < b.Len && err == nil; row++ {
			var a action
			for i, column := range columns {
				assign(reflect.ValueOf(&a).Elem().Field(kinds[i]), column.Type, column.Value(row))
			}
			err = use(&a)
		}
		return err
	}
	for group := 0; group < footer.NumGroups() && err == nil; group++ {
		err = scanner.Scan(ctx, footer, group, sources, emit)
	}
	return err
}

// typeOf returns the SQL type of a part of an action.
func typeOf(t reflect.Type) types.Type {
	switch t.Kind() {
	case reflect.Pointer:
		return typeOf(t.Elem())
	case reflect.String:
		return types.Of(types.String)
	case reflect.Slice:
		return types.ArrayOf(typeOf(t.Elem()), true)
	case reflect.Map:
		return types.MapOf(typeOf(t.Key()), typeOf(t.Elem()), true)
	case reflect.Struct:
		var fields []types.Field
		for field := range t.Fields() {
			fields = append(fields, types.Field{Name: field.Tag.Get("json"), Type: typeOf(field.Type), Nullable: true})
		}
		return types.StructOf(fields...)
	default: // Every other part is an integer.
		return types.Of(types.Long)
	}
}

// assign sets a part of an action to a value of its typeOf.
func assign(to reflect.Value, t types.Type, v types.Value) {
	if v.Null {
		return
	}
	switch to.Kind() {
	case reflect.Pointer:
		to.Set(reflect.New(to.Type().Elem()))
		assign(to.Elem(), t, v)
	case reflect.String:
		to.SetString(v.Str)
	case reflect.Slice:
		for _, element := range nested.All(t, v.Str) {
			to.Set(reflect.Append(to, reflect.ValueOf(element.Str)))
		}
	case reflect.Map:
		entries := map[string]string{}
		var key string
		for i, part := range nested.All(t, v.Str) {
			if i == 0 {
				key = part.Str
			} else {
				entries[key] = part.Str
			}
		}
		to.Set(reflect.ValueOf(entries))
	case reflect.Struct:
		for i, part := range nested.All(t, v.Str) {
			assign(to.Field(i), t.Fields[i].Type, part)
		}
	default:
		to.SetInt(v.Int)
	}
}
