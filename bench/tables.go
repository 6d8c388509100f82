package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"text/template"
)

//go:embed tables.sql
var tablesTemplate string

// definitionFile holds the SQL that made a table, so that a changed definition is made again.
const definitionFile = "_definition.sql"

// definition returns the CREATE VIEW statement of a table at a scale.
func definition(table string, scale float64) (string, error) {
	whole := func(x float64) int64 { return max(1, int64(math.Round(x))) }
	parsed, err := template.New("tables.sql").Funcs(template.FuncMap{
		"scaled": func(n float64) int64 { return whole(n * scale) },
		"shrunk": func(n float64) int64 { return whole(n / scale) },
	}).Parse(tablesTemplate)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	if err := parsed.Execute(&text, nil); err != nil {
		return "", err
	}
	statement := regexp.MustCompile(`CREATE VIEW ` + table + ` AS[^;]*`).FindString(text.String())
	if statement == "" {
		return "", fmt.Errorf("tables.sql does not define %s", table)
	}
	return statement, nil
}

// A tableSet is a folder of tables that share a scale and a layout.
type tableSet struct {
	dir       string
	scale     float64
	groupRows int // in a row group; 0 for DuckDB's default
}

// ensure makes a table unless it is there.
func (s tableSet) ensure(ctx context.Context, db duckDB, table string) error {
	statement, err := definition(table, s.scale)
	if err != nil {
		return err
	}
	return ensureFolder(filepath.Join(s.dir, table), statement, func(dir string) error {
		return s.write(ctx, db, statement, table, dir)
	})
}

// write copies a table, which exists after the setup statement, to a file in dir.
func (s tableSet) write(ctx context.Context, db duckDB, setup, table, dir string) error {
	file := filepath.Join(dir, "data.parquet")
	options := s.copyOptions()
	if isCSV(table) {
		file = filepath.Join(dir, "data.csv")
		options = "FORMAT csv, HEADER"
	}
	if _, err := db.query(ctx, setup, fmt.Sprintf("COPY %s TO %s (%s)", table, quote(file), options)); err != nil {
		return err
	}
	return syncFile(file)
}

// isCSV reports whether a table is kept as CSV with a header. Each engine finds its types in every run.
func isCSV(table string) bool { return strings.HasSuffix(table, "_csv") }

// ensureFolder fills a folder unless the same statement made it. It gets its name only once it is whole.
func ensureFolder(final, statement string, fill func(dir string) error) (err error) {
	made, err := os.ReadFile(filepath.Join(final, definitionFile))
	if string(made) == statement {
		return nil
	}
	if err == nil { // The marker shows that the folder is ours to replace.
		if err := os.RemoveAll(final); err != nil {
			return err
		}
	}
	log.Printf("generating %s", final)
	parent, name := filepath.Split(final)
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return err
	}
	partial, err := os.MkdirTemp(parent, ".partial-"+name+"-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(partial)) }()
	if err := fill(partial); err != nil {
		return fmt.Errorf("generating %s: %w", name, err)
	}
	if err := os.WriteFile(filepath.Join(partial, definitionFile), []byte(statement), 0o644); err != nil {
		return err
	}
	return os.Rename(partial, final)
}

func (s tableSet) copyOptions() string {
	options := "FORMAT parquet, COMPRESSION snappy"
	if s.groupRows > 0 {
		options += fmt.Sprint(", ROW_GROUP_SIZE ", s.groupRows)
	}
	return options
}

func syncFile(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
