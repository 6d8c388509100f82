package json

import (
	"strings"
	"unsafe"

	"github.com/dovetail/dovetail/internal/format/textfile"
	"github.com/dovetail/dovetail/internal/value/spark/jsontext"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// batchCells bounds the batches of a wide table.
const batchCells = 64 << 10

// records cuts a file into objects, and notes their members that have a slot.
type records struct {
	*textfile.Options
	slots map[string]int

	room    int
	lines   []string // for each row, the record that it is from
	objects []string // for each row; empty if its record is malformed
	cells   []string // room for each slot; empty where there is no such member
	members []jsontext.Member

	resume, lineBytes int // in a line with an array whose rows fill several batches
	position          position
}

// A position is what may come next in a file that is read without regard to lines.
type position uint8

const (
	atStart position = iota
	atFirstElement
	atElement
	afterElement
	afterValue
)

// Begin implements textfile.Cutter.
func (r *records) Begin(bool) {
	r.resume = 0
	r.position = atStart
}

// Cut implements textfile.Cutter.
func (r *records) Cut(b *textfile.Batch) (used int, err error) {
	r.room = min(len(b.Damaged), batchCells/(len(r.slots)+1)+1, len(b.Text))
	r.lines = b.Arena.Strings(r.room)
	r.objects = b.Arena.Strings(r.room)
	r.cells = b.Arena.Strings(r.room * len(r.slots))
	switch {
	case !r.MultiLine:
		used, err = r.cutLines(b)
	case r.Mode == textfile.FailFast:
		used, err = r.cutStream(b)
	case b.Last: // What is malformed is then the whole file.
		err = r.cutLine(b, b.Text)
		if r.resume == 0 {
			used = len(b.Text)
		}
	}
	if err == nil && r.Mode == textfile.FailFast {
		err = b.CheckEncoding(used)
	}
	return used, err
}

// placeOf returns where a part of the batch's text starts.
func placeOf[T ~string](b *textfile.Batch, part T) int {
	start := uintptr(unsafe.Pointer(unsafe.StringData(b.Text)))
	return int(uintptr(unsafe.Pointer(unsafe.StringData(string(part)))) - start)
}

func (r *records) cutLines(b *textfile.Batch) (at int, err error) {
	ends := r.LineEnds()
	next := [2]int{-1, -1}
	for b.Len < r.room && at < b.Stop {
		end := at + r.lineBytes
		if r.resume == 0 {
			for i := range next {
				if next[i] < at {
					next[i] = at + int(min(uint(strings.IndexByte(b.Text[at:], ends[i])), uint(len(b.Text))))
				}
			}
			end = min(next[0], next[1])
		}
		if err = r.cutLine(b, b.Text[at:end]); err != nil || r.resume > 0 {
			r.lineBytes = end - at
			break
		}
		at = end + 1
	}
	return at, err
}

// cutLine adds the rows of a record: an object, or an array of them.
func (r *records) cutLine(b *textfile.Batch, line string) error {
	if r.resume > 0 {
		r.cutElements(b, line)
		return nil
	}
	if jsontext.IsBlank(line) {
		return nil
	}
	v, rest, ok := jsontext.Split(line, r.NonNumbers, &r.members)
	switch {
	case !ok:
		return r.reject(b, line, line[len(line)-len(rest):], "this is not valid JSON"+r.advice(line))
	case r.Mode == textfile.FailFast && !jsontext.IsBlank(rest): // Spark passes over it.
		return r.reject(b, line, rest, "text follows the line's value")
	case v.Kind() == jsontext.Object:
		r.add(b, line, v)
		return nil
	case v.Kind() != jsontext.Array:
		return r.reject(b, line, string(v), "a record must be an object")
	}
	for element := range v.Elements() {
		if element.Kind() != jsontext.Object {
			return r.reject(b, line, string(element), "a record must be an object")
		}
	}
	r.resume = strings.IndexByte(line, '[') + 1
	r.cutElements(b, line)
	return nil
}

func (r *records) advice(line string) string {
	line = strings.TrimSpace(line)
	if !r.MultiLine && (line == "[" || line == "{" || strings.HasSuffix(line, ",")) {
		return "; if a value takes several lines, set the option multiLine to true"
	}
	return ""
}

// cutElements goes on with a valid array of objects.
func (r *records) cutElements(b *textfile.Batch, line string) {
	for rest := line[r.resume:]; ; {
		rest = strings.TrimLeft(rest, ", \t\r\n")
		if rest[0] == ']' {
			r.resume = 0
			return
		}
		r.resume = len(line) - len(rest)
		if b.Len == r.room {
			return
		}
		var object jsontext.Value
		object, rest, _ = jsontext.Split(rest, r.NonNumbers, &r.members)
		r.add(b, line, object)
	}
}

// cutStream reads an object or an array of them. A saved file may have several of either.
func (r *records) cutStream(b *textfile.Batch) (used int, err error) {
	rest := b.Text
	for b.Len < r.room {
		rest = strings.TrimLeft(rest, " \t\r\n")
		inArray := r.position != atStart && r.position != afterValue
		used = len(b.Text) - len(rest)
		switch {
		case rest == "" && b.Last && inArray:
			return 0, b.Malformed(max(used-1, 0), "the file ends inside an array")
		case rest == "":
			return used, nil
		case r.position == afterValue && !r.Detect:
			return 0, b.Malformed(used,
				"text follows the file's value; if each line has a record, set the option multiLine to false")
		case rest[0] == '[' && !inArray:
			rest = rest[1:]
			r.position = atFirstElement
		case rest[0] == ']' && (r.position == atFirstElement || r.position == afterElement):
			rest = rest[1:]
			r.position = afterValue
		case rest[0] == ',' && r.position == afterElement:
			rest = rest[1:]
			r.position = atElement
		case rest[0] != '{' || r.position == afterElement:
			return 0, b.Malformed(used, "this is not valid JSON, or not an object: %.20q", rest)
		default:
			object, after, ok := jsontext.Split(rest, r.NonNumbers, &r.members)
			if !ok && (b.Last || strings.Contains(after, "\n")) { // No token goes on past a line end.
				return 0, b.Malformed(len(b.Text)-len(after), "this is not valid JSON: %.20q", after)
			} else if !ok {
				return used, nil
			}
			r.add(b, string(object), object)
			rest = after
			r.position = afterValue
			if inArray {
				r.position = afterElement
			}
		}
	}
	return len(b.Text) - len(rest), nil
}

// add adds the row of the object that has just been split.
func (r *records) add(b *textfile.Batch, line string, object jsontext.Value) {
	r.lines[b.Len] = line
	r.objects[b.Len] = string(object)
	for i := 0; len(r.slots) > 0 && i < len(r.members); i++ {
		if slot, ok := r.slots[r.members[i].Name.Text()]; ok {
			r.cells[slot*r.room+b.Len] = string(r.members[i].Value)
		}
	}
	b.Len++
}

// reject adds a row of NULLs for a malformed record, given the rest of it from its flaw on.
func (r *records) reject(b *textfile.Batch, line, from, reason string) error {
	at := placeOf(b, line) + len(line)
	if from != "" {
		at = placeOf(b, from)
	}
	r.lines[b.Len] = line
	b.Len++
	return b.Reject(b.Len-1, at, "in %.80q, %s", line, reason)
}

// Record implements textfile.Decoder.
func (r *records) Record(_ *textfile.Batch, row int) string { return r.lines[row] }

// column returns a slot's members, and flags those that are missing or null.
func (r *records) column(b *textfile.Batch, slot int) (values []string, nulls []bool) {
	values = r.cells[slot*r.room:][:b.Len]
	nulls = vector.Alloc[bool](b.Arena, b.Len)
	for row, v := range values {
		nulls[row] = v == "" || v == "null"
	}
	return values, nulls
}
