package sparksource

import "testing"

func TestALakeIsNotTakenForItsFiles(t *testing.T) {
	for arguments, want := range map[string]string{
		"csv /t[id#1] Location: /t, Files: 1":                          "csv",
		"parquet [id#1L] Location: PreparedDeltaFileIndex(1 paths)":    "delta",
		"parquet /t[id#1] Location: /t (Delta version 3), Files: 1":    "delta",
		"parquet /t[id#1] Location: /t (Iceberg snapshot 7), Files: 1": "iceberg",
		"ExistingRDD[id#1]": "",
	} {
		if got, ok := OfScan(arguments); got != want || ok != (want != "") {
			t.Errorf("%s: got %q, want %q", arguments, got, want)
		}
	}
}
