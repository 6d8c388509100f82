package csv

import (
	"context"
	"slices"
	"unicode/utf8"

	"github.com/dovetail/dovetail/internal/format/textfile"
)

// findPaddedFiles notes the files in which spaces around text are not part of it: those whose every row is padded.
// Only a file whose first row is padded is read again.
func findPaddedFiles(ctx context.Context, site *textfile.Site, f *textfile.Spec, files []fileSurvey) error {
	for i, file := range files {
		if file.paddedWidths == nil {
			continue
		}
		one := &textfile.Site{Store: site.Store, Budget: site.Budget, Files: []textfile.File{site.Files[i]}}
		format := *f
		isPadded := true
		err := textfile.Survey(ctx, one, &format, func() *paddingSurvey {
			widths := file.paddedWidths
			return &paddingSurvey{records: newRecords(&format, len(widths)), paddedWidths: widths}
		}, func(_ int, part *paddingSurvey) error {
			isPadded = isPadded && !part.hasBareRow
			return nil
		})
		if err != nil {
			return err
		}
		if isPadded {
			f.PaddedFiles = append(f.PaddedFiles, site.Files[i].Path)
		}
	}
	slices.Sort(f.PaddedFiles)
	return nil
}

// writtenCell returns a cell with its quotes and spaces.
func (r *records) writtenCell(b *textfile.Batch, row, column int) string {
	starts := r.starts[row*(r.width+1)+column:]
	end := int(starts[1]) - len(r.separator)
	if int(starts[0]) >= end {
		return ""
	}
	return b.Text[starts[0]:end]
}

func (r *records) isPadded(cell string) bool {
	return cell != "" && (r.padding[cell[0]] || r.padding[cell[len(cell)-1]])
}

// paddedWidths returns the characters in each padded cell of a row, and 0 for the others. It is nil if none is padded.
func (r *records) paddedWidths(b *textfile.Batch, row int) (widths []int) {
	for column := range r.width {
		cell := r.writtenCell(b, row, column)
		if !r.isPadded(cell) {
			continue
		}
		if widths == nil {
			widths = make([]int, r.width)
		}
		widths[column] = utf8.RuneCountInString(cell)
	}
	return widths
}

// A paddingSurvey looks for a row that lacks the padding of its file's first row.
type paddingSurvey struct {
	records
	paddedWidths []int // of the first row
	hasBareRow   bool
}

func (s *paddingSurvey) Observe(b *textfile.Batch) error {
	for row := 0; row < b.Len && !s.hasBareRow; row++ {
		s.hasBareRow = s.isBare(b, row)
	}
	return nil
}

// isBare reports whether a row has no padding though it should. A value that fills an aligned column needs none.
func (s *paddingSurvey) isBare(b *textfile.Batch, row int) (bare bool) {
	for column, width := range s.paddedWidths {
		cell := s.writtenCell(b, row, column)
		if s.isPadded(cell) {
			return false
		}
		if width > 0 && cell != "" && utf8.RuneCountInString(cell) != width {
			bare = true
		}
	}
	return bare
}

// A trimming says from which ends of a cell white space is dropped.
type trimming struct{ left, right bool }

// textTrimming returns the trimming of a batch's text values. Spaces around any other value mean nothing.
func (r *records) textTrimming(b *textfile.Batch) trimming {
	f := r.format
	if _, isPadded := slices.BinarySearch(f.PaddedFiles, b.File().Path); isPadded || !f.Detect {
		return r.trimming
	}
	return trimming{
		left:  f.TrimLeading && f.Has("ignoreleadingwhitespace"),
		right: f.TrimTrailing && f.Has("ignoretrailingwhitespace"),
	}
}

func (r *records) trim(cell string, ends trimming) string {
	for ends.left && cell != "" && r.padding[cell[0]] {
		cell = cell[1:]
	}
	for ends.right && cell != "" && r.padding[cell[len(cell)-1]] {
		cell = cell[:len(cell)-1]
	}
	return cell
}

// trimAll trims the cells that have no quotes as it is told, and the others as the options say.
func (r *records) trimAll(texts []string, nulls []bool, unquoted trimming) {
	for row, cell := range texts {
		trimmed := r.trim(cell, r.trimming)
		if unquoted != r.trimming && (trimmed == "" || trimmed[0] != r.quote) {
			trimmed = r.trim(cell, unquoted)
		}
		texts[row] = trimmed
		nulls[row] = trimmed == ""
	}
}
