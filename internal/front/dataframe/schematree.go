package dataframe

import (
	"fmt"
	"math"
	"strings"

	"github.com/dovetail/dovetail/internal/value/types"
)

// schemaTree returns what printSchema prints, down to a level. A level below 1 is all of them.
func schemaTree(fields []types.Field, levels int) string {
	if levels <= 0 {
		levels = math.MaxInt
	}
	var out strings.Builder
	out.WriteString("root\n")
	writeParts(&out, types.StructOf(fields...), " |", levels)
	return out.String()
}

func writeParts(out *strings.Builder, t types.Type, prefix string, levels int) {
	for i := 0; i < len(t.Fields) && levels > 0; i++ {
		part := t.Fields[i]
		name := part.Type.JSONName()
		switch {
		case t.Kind == types.Struct:
			fmt.Fprintf(out, "%s-- %s: %s (nullable = %t)\n", prefix, controlEscaper().Replace(part.Name), name, part.Nullable)
		case t.Kind == types.Array:
			fmt.Fprintf(out, "%s-- element: %s (containsNull = %t)\n", prefix, name, part.Nullable)
		case i == 0:
			fmt.Fprintf(out, "%s-- key: %s\n", prefix, name)
		default:
			fmt.Fprintf(out, "%s-- value: %s (valueContainsNull = %t)\n", prefix, name, part.Nullable)
		}
		writeParts(out, part.Type, prefix+"    |", levels-1)
	}
}
