package textcodec

import (
	"strconv"

	"github.com/dovetail/dovetail/internal/value/spark/csvtext"
	"github.com/dovetail/dovetail/internal/value/spark/jsontext"
	"github.com/dovetail/dovetail/internal/value/types"
)

// SchemaOfJSON spells the type that Spark infers from one value.
func SchemaOfJSON(v jsontext.Value) string {
	inference := jsontext.Inference{KeepsRepeats: true}
	var shape jsontext.Shape
	inference.Observe(&shape, v)
	return inference.TypeOf(&shape).AsNullable().DDL()
}

// SchemaOfCSV spells the type that Spark infers from one record.
func SchemaOfCSV(record string, options *CSVOptions) (string, error) {
	times, err := options.timeParser(types.Date, types.Timestamp)
	if err != nil {
		return "", err
	}
	inference := csvtext.Inference{Syntax: &options.Syntax, Times: &times, PreferDate: options.PreferDate}
	var fields []types.Field
	room := make([]byte, len(record)+1)
	for cell := (csvtext.Cell{Rest: record}); !cell.Last; {
		cell = options.Cut(cell.Rest, room)
		field := types.Field{Name: "_c" + strconv.Itoa(len(fields)), Type: types.Of(types.String), Nullable: true}
		if !cell.Null {
			field.Type = inference.TypeOf(cell.Text, types.Null)
		}
		fields = append(fields, field)
	}
	return types.StructOf(fields...).DDL(), nil
}
