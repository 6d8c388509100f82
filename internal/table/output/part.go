package output

import (
	"fmt"
	"strconv"
)

// A Part is one data file of a result.
type Part struct {
	Folder         string // its key=value folders, each with a slash after it
	Task, Sequence int    // the second counts the task's files
	Bucket         int    // or -1
	Extension      string
}

// Name returns the file's name in Spark's form, given what tells its write from all others.
// The names of a folder sort in the order of their tasks and sequences.
func (p Part) Name(write string) string {
	if p.Bucket >= 0 {
		write += fmt.Sprintf("_%05d", p.Bucket)
	}
	return fmt.Sprintf("part-%s-%s.c%s%s", sortable(p.Task, 5), write, sortable(p.Sequence, 3), p.Extension)
}

// sortable writes a number with Spark's digits. A longer one starts with a letter that grows with its length.
func sortable(number, digits int) string {
	if n := len(strconv.Itoa(number)); n > digits {
		return fmt.Sprintf("%c%d", 'a'+n-digits-1, number)
	}
	return fmt.Sprintf("%0*d", digits, number)
}
