package iceberg

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/iceberg-go"

	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/types"
)

type spec struct {
	ID     int              `json:"spec-id"`
	Fields []partitionField `json:"fields"`
}

type partitionField struct {
	ID        int    `json:"field-id"`
	Source    int    `json:"source-id"`
	Transform string `json:"transform"`
}

// UnmarshalJSON also takes a list of one source, as version 3 may have. A transform of several keeps the source 0.
func (f *partitionField) UnmarshalJSON(text []byte) error {
	type plain partitionField
	listed := struct {
		*plain
		Sources []int `json:"source-ids"`
	}{plain: (*plain)(f)}
	err := json.Unmarshal(text, &listed)
	if len(listed.Sources) == 1 {
		f.Source = listed.Sources[0]
	}
	return err
}

const (
	identity = "identity"
	// firstPartitionID is where version 1 counts from if it does not number the fields of a spec.
	firstPartitionID = 1000
)

// argument returns N if the transform is name[N], and otherwise 0.
func (f partitionField) argument(name string) int {
	text, ok := strings.CutPrefix(f.Transform, name+"[")
	if n, err := strconv.ParseInt(strings.TrimSuffix(text, "]"), 10, 32); ok && err == nil && n > 0 {
		return int(n)
	}
	return 0
}

func (r *reader) spec(id int) (*spec, error) {
	if len(r.Specs) == 0 {
		return &spec{ID: id, Fields: r.OnlySpec}, nil
	}
	if i := slices.IndexFunc(r.Specs, func(s spec) bool { return s.ID == id }); i >= 0 {
		return &r.Specs[i], nil
	}
	return nil, r.damaged("it has no partition spec %d", id)
}

// A partition is a spec, and a plainValue for each of its fields.
type partition struct {
	spec   *spec
	values []any
}

// unknownValue stands for a value that a manifest lacks.
type unknownValue struct{}

func (s *spec) partitionOf(file iceberg.DataFile) partition {
	p := partition{spec: s, values: make([]any, len(s.Fields))}
	tuple := file.Partition()
	for i, field := range s.Fields {
		if field.ID == 0 {
			field.ID = firstPartitionID + i
		}
		value, isListed := tuple[field.ID]
		switch {
		case field.Transform == "void":
			p.values[i] = nil
		case isListed:
			p.values[i] = plainValue(value)
		default:
			p.values[i] = unknownValue{}
		}
	}
	return p
}

func (p partition) key() string { return fmt.Sprintf("%d %#v", p.spec.ID, p.values) }

func (p partition) isWholeTable() bool {
	return !slices.ContainsFunc(p.spec.Fields, func(f partitionField) bool { return f.Transform != "void" })
}

// valueOf returns the value of the field that has a source and a transform, if the spec has one.
func (p partition) valueOf(like partitionField) (value any, ok bool) {
	i := slices.IndexFunc(p.spec.Fields, func(f partitionField) bool {
		return f.Source == like.Source && f.Transform == like.Transform
	})
	if i < 0 {
		return nil, false
	}
	return p.values[i], true
}

// withRanges adds to a data file's summaries what the transforms of its partition say of its columns.
func (r *reader) withRanges(summaries dataset.Summaries, p partition) dataset.Summaries {
	for i, field := range p.spec.Fields {
		if index, ok := r.columns.indexes[field.Source]; ok && field.Transform != identity {
			t := r.columns.fields[index].Type
			summaries = summaries.With(index, t, field.sourceRange(p.values[i], t))
		}
	}
	return summaries
}

// constantsOf returns the columns that a data file's partition gives.
func (r *reader) constantsOf(file listed) (constants []format.Constant, _ error) {
	for i, field := range file.partition.spec.Fields {
		index, ok := r.columns.indexes[field.Source]
		if !ok || field.Transform != identity {
			continue
		}
		column := r.columns.fields[index]
		value, ok := partitionValue(file.partition.values[i], column.Type, r.columns.stored[index].At.UUID)
		if !ok {
			return nil, fmt.Errorf("the partition of %s has no value of type %s for `%s`",
				file.name, column.Type.SQL(), column.Name)
		}
		constants = append(constants, format.Constant{Field: index, Value: value})
	}
	return constants, nil
}

// sourceRange returns the range of the values of type t that the transform makes a plain value of.
func (f partitionField) sourceRange(plain any, t types.Type) (known format.Statistics) {
	if text, ok := plain.(string); ok && t.Kind == types.String && f.argument("truncate") > 0 {
		return format.Statistics{Bounded: true, Min: types.Value{Str: text}, Max: types.Value{Str: text + "\xff"}}
	}
	n, ok := plain.(int64)
	if width := int64(f.argument("truncate")); ok && t.IsIntegral() && width > 0 {
		least, greatest, _ := types.Extremes(t)
		// The least values of a type wrap around to the greatest.
		return format.Statistics{
			Bounded: least.Int <= n && n <= greatest.Int-width,
			Min:     types.Value{Int: n},
			Max:     types.Value{Int: n + width - 1},
		}
	}
	if !ok || !t.IsDatetime() || n < 0 || n > math.MaxInt32 { // Old writers rounded times before 1970 the wrong way.
		return known
	}
	const hoursPerDay, lastYear = 24, 200_000
	var from, to int64 // hours
	switch months := map[string]int64{"year": 12, "month": 1}[f.Transform]; {
	case f.Transform == "hour":
		from = n
		to = n + 1
	case f.Transform == "day" && n < 365*lastYear:
		from = n * hoursPerDay
		to = (n + 1) * hoursPerDay
	case months > 0 && n*months < 12*lastYear:
		start := func(month int64) int64 { return datetime.Days(1970+int(month/12), 1+int(month%12), 1) * hoursPerDay }
		from = start(n * months)
		to = start((n + 1) * months)
	default:
		return known
	}
	if n == 0 { // Those old writers also put times from just before 1970 here.
		from = -to
	}
	known.Bounded = true
	if t.Kind == types.Date {
		known.Min.Int = from / hoursPerDay
		known.Max.Int = to/hoursPerDay - 1
	} else {
		const microsPerHour = datetime.MicrosPerDay / hoursPerDay
		known.Min.Int = from * microsPerHour
		known.Max.Int = to*microsPerHour - 1
	}
	return known
}

// layOut gives the table the partition columns and buckets that all its files share. The partitions are those of
// its list of files.
func (r *reader) layOut(t *dataset.Table, partitions []partition) {
	if len(partitions) == 0 {
		return
	}
	listed := t.Snapshot.Files.Partitions
	oldest := slices.MinFunc(partitions, func(a, b partition) int { return a.spec.ID - b.spec.ID })
	for _, field := range oldest.spec.Fields {
		index, ok := r.columns.indexes[field.Source]
		lacksField := func(p partition) bool {
			_, ok := p.valueOf(field)
			return !ok
		}
		if !ok || slices.ContainsFunc(partitions, lacksField) {
			continue
		}
		count := field.argument("bucket")
		// A UUID is a string here, but is not hashed as one.
		mayBucket := count > 0 && t.Buckets == nil && !r.columns.stored[index].At.UUID
		if mayBucket && setBuckets(listed, partitions, field, count) {
			t.Buckets = &table.Buckets{Hash: table.IcebergHash, Count: count, Fields: []int{index}}
		} else if field.Transform == identity && !slices.Contains(t.PartitionFields, index) {
			t.PartitionFields = append(t.PartitionFields, index)
		}
	}
	for i := range listed {
		p := &listed[i]
		for _, index := range t.PartitionFields {
			at := slices.IndexFunc(p.Constants, func(c format.Constant) bool { return c.Field == index })
			p.Values = append(p.Values, p.Constants[at].Value)
			p.Constants = slices.Delete(p.Constants, at, at+1)
		}
		if len(p.Constants) == 0 {
			p.Constants = nil
		}
	}
}

// maxBuckets bounds the tasks of a join by buckets, which has one for each.
const maxBuckets = 1 << 20

func setBuckets(listed []dataset.Partition, partitions []partition, field partitionField, count int) bool {
	for i, p := range partitions {
		value, _ := p.valueOf(field)
		bucket, ok := value.(int64)
		if !ok && value != nil || bucket < 0 || bucket >= int64(count) || count > maxBuckets {
			return false
		}
		listed[i].Bucket = int(bucket)
	}
	return true
}
