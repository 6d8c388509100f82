package main

// polars is Polars' streaming engine, through its SQL. It has no memory limit, and its time includes Python's start.
type polars struct{ python string }

func (polars) name() string { return "Polars" }

func (p polars) command(j job) []string {
	j.conf = nil
	j.master = ""
	return append([]string{p.python, "run_polars.py", "--sql=" + j.sql}, j.commonFlags()...)
}
