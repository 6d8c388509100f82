package expr

import (
	"fmt"
	"strings"
)

// List writes items as plans show them: "a#1, b#2".
func List[T fmt.Stringer](items []T) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return strings.Join(texts, ", ")
}

func (c Column) String() string { return Ref(c).String() }

func (n Named) String() string {
	if n.Expr.Op == OpColumn && n.Expr.Column == n.ID {
		return n.Column().String()
	}
	return fmt.Sprintf("%s AS %s", n.Expr, n.Column())
}

func (k SortKey) String() string {
	direction := "ASC"
	nulls := "LAST"
	if k.Descending {
		direction = "DESC"
	}
	if k.NullsFirst {
		nulls = "FIRST"
	}
	return fmt.Sprintf("%s %s NULLS %s", k.Expr, direction, nulls)
}
