package rehearsal

import "testing"

func TestWhatMayNameATable(t *testing.T) {
	for sql, want := range map[string]bool{
		"SELECT * FROM db.Sales":                             true,
		"SELECT * FROM `sales`":                              true,
		"SELECT * FROM parquet.`/mnt/link/sales/day=1`":      true,
		"CREATE TEMP VIEW v USING csv OPTIONS (path 'WH/*')": true,
		"SELECT * FROM IDENTIFIER('sa' || 'les')":            true,
		"SELECT * FROM ${name}":                              true,
		"SELECT 'never closed FROM sales":                    true,
		"SET x=/in/*; SELECT * FROM sales /* all */":         true,
		"SELECT * FROM sales_2020, presales":                 false,
		"SELECT 1 -- from sales":                             false,
		"/* sales */ SELECT 1":                               false,
	} {
		if got := mayName(sql, "sales", "wh"); got != want {
			t.Errorf("%s: got %t", sql, got)
		}
	}
}
