// Package toys has only tests. They add a file format, a table that is not files, and an object store to an engine,
// each in one file and one line of registration, and are the examples to follow for a real one.
package toys
