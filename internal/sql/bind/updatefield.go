package bind

import (
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A draft is a value whose fields are being changed. A chain of changes builds each struct once,
// where building it for every change would multiply the size of the expression.
type draft struct {
	name   string
	value  *expr.Expr // as it was
	isOpen bool
	fields []*draft
}

func (d *draft) open() error {
	if d.value.Type.Kind != types.Struct {
		return sqlerr.DatatypeMismatchUnexpectedInputType.New(
			"withField and dropFields take a STRUCT, not %s", d.value.Type.SQL())
	}
	for i := 0; !d.isOpen && i < len(d.value.Type.Fields); i++ {
		d.fields = append(d.fields, &draft{name: d.value.Type.Fields[i].Name, value: expr.FieldAt(d.value, i)})
	}
	d.isOpen = true
	return nil
}

// change sets the field at a path, or drops it if the value is nil.
func (d *draft) change(path []string, value *expr.Expr) error {
	if err := d.open(); err != nil {
		return err
	}
	isNamed := func(field *draft) bool { return strings.EqualFold(field.name, path[0]) }
	switch at := slices.IndexFunc(d.fields, isNamed); {
	case len(path) > 1 && at < 0:
		return sqlerr.FieldNotFound.New("no field `%s` in %s", path[0], d.value.Type.SQL())
	case len(path) > 1 && slices.ContainsFunc(d.fields[at+1:], isNamed):
		return sqlerr.AmbiguousReferenceToFields.New("more than one field is named `%s`", path[0])
	case len(path) > 1:
		d.fields[at].name = path[0]
		return d.fields[at].change(path[1:], value)
	case value == nil:
		d.fields = slices.DeleteFunc(d.fields, isNamed)
		if len(d.fields) == 0 {
			return sqlerr.DatatypeMismatchCannotDropAllFields.New("dropFields must leave a field in the struct")
		}
	case at < 0:
		d.fields = append(d.fields, &draft{name: path[0], value: value})
	default:
		for i, field := range d.fields {
			if isNamed(field) {
				d.fields[i] = &draft{name: path[0], value: value}
			}
		}
	}
	return nil
}

func (d *draft) build() (_ *expr.Expr, err error) {
	if !d.isOpen {
		return d.value, nil
	}
	names := make([]string, len(d.fields))
	values := make([]*expr.Expr, len(d.fields))
	for i, field := range d.fields {
		names[i] = field.name
		if values[i], err = field.build(); err != nil {
			return nil, err
		}
	}
	return nullWith(d.value, expr.Struct(names, values))
}

// changesOf returns the value that a chain of changes starts from, and the changes in order.
func changesOf(n *syntax.UpdateField) (start syntax.Expr, changes []*syntax.UpdateField) {
	for ; n != nil; n, _ = start.(*syntax.UpdateField) {
		start = n.Value
		changes = append(changes, n)
	}
	slices.Reverse(changes)
	return start, changes
}

func (s *scope) updateField(n *syntax.UpdateField) (*expr.Expr, error) {
	start, changes := changesOf(n)
	value, err := s.part(start)
	if err != nil {
		return nil, err
	}
	d := &draft{value: value}
	for _, change := range changes {
		var to *expr.Expr // nil drops the field
		if change.To != nil {
			if to, err = s.part(change.To); err != nil {
				return nil, err
			}
		}
		if err := d.change(change.Path, to); err != nil {
			return nil, err
		}
	}
	return d.build()
}

func (w *namer) updateField(n *syntax.UpdateField) {
	start, changes := changesOf(n)
	w.format("update_fields(%", start)
	for _, change := range changes {
		w.WriteString(", ")
		for depth := 1; depth < len(change.Path); depth++ {
			w.format("WithField(update_fields(%.", start)
			w.WriteString(strings.Join(change.Path[:depth], ".") + ", ")
		}
		if change.To == nil {
			w.WriteString("dropfield()")
		} else {
			w.format("WithField(%)", change.To)
		}
		w.WriteString(strings.Repeat("))", len(change.Path)-1))
	}
	w.WriteString(")")
}
