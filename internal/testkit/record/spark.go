package main

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

// sparkVersion is the one whose answers dovetail gives.
const sparkVersion = "4.1.2"

//go:embed spark.py
var script string

// A spark is a PySpark process, which answers one request at a time.
type spark struct {
	process  *exec.Cmd
	requests io.WriteCloser
	answers  *json.Decoder
}

// A request begins a file that lies in a folder, or else runs a statement.
type request struct {
	Folder string
	SQL    string
	AsText bool // its rows are wanted, cast to STRING
}

type answer struct {
	Version string // only in the first, which is to no request
	Error   string
	Columns []string
	Rows    [][]*string
}

// startSpark starts the PySpark of a conda environment, which the caller must stop.
func startSpark(env, warehouse string) (*spark, error) {
	python := filepath.Join(env, "bin/python")
	process := exec.Command(python, "-c", script, warehouse)
	process.Env = append(os.Environ(),
		"JAVA_HOME="+filepath.Join(env, "lib/jvm"), "PYSPARK_PYTHON="+python, "SPARK_LOCAL_IP=127.0.0.1", "TZ=UTC")
	process.Stderr = os.Stderr
	requests, inErr := process.StdinPipe()
	answers, outErr := process.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := process.Start(); err != nil {
		return nil, err
	}
	s := &spark{process, requests, json.NewDecoder(answers)}
	first, err := s.read()
	if err == nil && first.Version != sparkVersion {
		err = fmt.Errorf("%s has Spark %s, and answers are recorded from %s", env, first.Version, sparkVersion)
	}
	if err != nil {
		return nil, errors.Join(err, s.stop())
	}
	return s, nil
}

// ask returns an error only if the process is lost. Spark's own is in the answer.
func (s *spark) ask(r request) (answer, error) {
	if err := json.NewEncoder(s.requests).Encode(r); err != nil {
		return answer{}, err
	}
	return s.read()
}

func (s *spark) read() (a answer, err error) {
	if err := s.answers.Decode(&a); err != nil {
		return a, fmt.Errorf("no answer from Spark: %w", err)
	}
	return a, nil
}

// run is ask for a request that must succeed.
func (s *spark) run(r request) (answer, error) {
	a, err := s.ask(r)
	if err == nil && a.Error != "" {
		err = fmt.Errorf("%.500s", a.Error)
	}
	return a, err
}

func (s *spark) stop() error { return errors.Join(s.requests.Close(), s.process.Wait()) }
