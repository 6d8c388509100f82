// Command record writes real Spark's answers into .slt files, whose format is in package slt.
//
//	go run ./internal/testkit/record [-check] FILE...
//
// A new case needs only its first line and its SQL. A file is changed only if Spark answers all of it.
// DOVETAIL_SPARK_ENV names a conda environment with PySpark and Java; by default it is the one that
// integration/run installs.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	"github.com/dovetail/dovetail/internal/testkit/slt"
)

func main() {
	log.SetFlags(0)
	check := flag.Bool("check", false, "write nothing, and fail where an answer differs")
	flag.Parse()
	if flag.NArg() == 0 {
		log.Fatal("usage: record [-check] FILE...")
	}
	if err := recordAll(flag.Args(), *check); err != nil {
		log.Fatal(err)
	}
}

func recordAll(paths []string, check bool) (err error) {
	warehouse, err := os.MkdirTemp("", "dovetail-record-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(warehouse)) }()
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(os.Getenv("HOME"), ".cache"))
	s, err := startSpark(cmp.Or(os.Getenv("DOVETAIL_SPARK_ENV"), filepath.Join(cache, "dovetail-ci/spark")), warehouse)
	if err != nil {
		return err
	}
	for _, path := range paths {
		err = errors.Join(err, recordFile(s, path, check))
	}
	return errors.Join(err, s.stop())
}

func recordFile(s *spark, path string, check bool) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	folder, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return err
	}
	if _, err := s.run(request{Folder: folder}); err != nil {
		return err
	}
	var problems error
	recorded, err := slt.Rewrite(string(text), folder, func(old slt.Record) slt.Record {
		r, err := s.answered(old)
		if err == nil && check && (r.Condition != old.Condition || !slices.Equal(r.Want, old.Want)) {
			err = fmt.Errorf("the answer of Spark is %s%q", r.Condition, r.Want)
		}
		if err != nil {
			problems = errors.Join(problems, fmt.Errorf("%s:%d: %w", path, r.Line, err))
		}
		return r
	})
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if problems != nil || check {
		return problems
	}
	return os.WriteFile(path, []byte(recorded), 0o666)
}
