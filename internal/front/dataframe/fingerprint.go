package dataframe

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"

	pb "github.com/dovetail/dovetail/internal/run/connectpb"
)

// A shape is the digest of a relation without its plan ids, and without the places in the job that made it.
type shape = [sha256.Size]byte

// shapeOf takes linear time over all the relations of a request.
func (t *translator) shapeOf(r *pb.Relation) shape {
	if known, ok := t.caches.shapes[r]; ok {
		return known
	}
	digest := sha256.New()
	t.writeShape(digest, r.ProtoReflect())
	if t.caches.shapes == nil {
		t.caches.shapes = map[*pb.Relation]shape{}
	}
	t.caches.shapes[r] = shape(digest.Sum(nil))
	return t.caches.shapes[r]
}

func (t *translator) writeShape(out io.Writer, m protoreflect.Message) {
	eachValue(m, func(field protoreflect.FieldDescriptor, key string, value protoreflect.Value) {
		if field.Name() == "plan_id" || field.Name() == "common" {
			return
		}
		_, _ = fmt.Fprintf(out, "%d%q(", field.Number(), key)
		switch v := value.Interface().(type) {
		case protoreflect.Message:
			if r, ok := v.Interface().(*pb.Relation); ok {
				_, _ = fmt.Fprintf(out, "%x", t.shapeOf(r))
			} else {
				t.writeShape(out, v)
			}
		case []byte:
			_, _ = fmt.Fprintf(out, "%x", sha256.Sum256(v))
		default:
			_, _ = fmt.Fprintf(out, "%#v", v)
		}
		_, _ = io.WriteString(out, ")")
	})
}

// cacheKey returns a relation's shape, and then a digest of which of its plan ids are equal and of what its
// steps mean. So two DataFrames that were built alike have one key, unless their columns are taken from different
// parts, or their views, settings or seeds differ. The relation must have been bound.
func (t *translator) cacheKey(r *pb.Relation) string {
	digest := sha256.New()
	numbers := map[int64]int{}
	var walk func(m protoreflect.Message)
	walk = func(m protoreflect.Message) {
		if relation, ok := m.Interface().(*pb.Relation); ok {
			if step := t.metStep(relation); step != nil {
				_, _ = io.WriteString(digest, step.Identity())
			}
		}
		eachValue(m, func(field protoreflect.FieldDescriptor, _ string, value protoreflect.Value) {
			switch v := value.Interface().(type) {
			case protoreflect.Message:
				walk(v)
			case int64:
				if field.Name() == "plan_id" {
					if numbers[v] == 0 {
						numbers[v] = len(numbers) + 1
					}
					_, _ = fmt.Fprint(digest, field.FullName(), numbers[v], ",")
				}
			}
			if field.Name() == "unparsed_identifier" { // It tells which columns have an id.
				_, _ = io.WriteString(digest, ";")
			}
		})
	}
	walk(r.ProtoReflect())
	s := t.shapeOf(r)
	return string(digest.Sum(s[:]))
}

// eachValue visits all that is set in a message, in a fixed order. The key is that of an entry of a map.
func eachValue(
	m protoreflect.Message, visit func(field protoreflect.FieldDescriptor, key string, value protoreflect.Value),
) {
	var fields []protoreflect.FieldDescriptor
	m.Range(func(field protoreflect.FieldDescriptor, _ protoreflect.Value) bool {
		fields = append(fields, field)
		return true
	})
	slices.SortFunc(fields, func(a, b protoreflect.FieldDescriptor) int { return int(a.Number() - b.Number()) })
	for _, field := range fields {
		value := m.Get(field)
		switch {
		case field.IsList():
			for i := range value.List().Len() {
				visit(field, "", value.List().Get(i))
			}
		case field.IsMap():
			entries := map[string]protoreflect.Value{}
			value.Map().Range(func(key protoreflect.MapKey, value protoreflect.Value) bool {
				entries[key.String()] = value
				return true
			})
			for _, key := range slices.Sorted(maps.Keys(entries)) {
				visit(field, key, entries[key])
			}
		default:
			visit(field, "", value)
		}
	}
}
