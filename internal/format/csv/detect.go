package csv

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/format/textfile"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// detect settles the format of saved files. It reads them through, so no late value can fail to fit its column.
func detect(ctx context.Context, site *textfile.Site, f *textfile.Spec) error {
	l, err := findLayout(ctx, site, f)
	switch {
	case err != nil:
		return err
	case l.rows == nil && f.Fields == nil:
		return noRecords(site)
	case l.rows == nil:
		return nil
	}
	first := l.rows[0].cells
	declared := f.Fields != nil
	named := len(withoutTrailingBlanks(first))
	if f.Header {
		f.Names = first[:named]
	}
	if f.Header && l.hasWords() {
		f.RepeatedHeader = l.rows[0].text
	}
	if !declared {
		if f.Fields, err = fieldsOf(l.file, first, &f.Options); err != nil {
			return err
		}
	}
	if f.Footer {
		if err := cutFooters(ctx, site, *f); err != nil {
			return err
		}
	}
	guesses, files, labels, err := surveySaved(ctx, site, f)
	if err != nil {
		return err
	}
	if err := settleRepeats(site, f, guesses, files); err != nil {
		return err
	}
	if err := settleLabels(site, f, guesses, labels); err != nil {
		return err
	}
	if err := checkEnds(site, f, files); err != nil {
		return err
	}
	if err := findPaddedFiles(ctx, site, f, files); err != nil {
		return err
	}
	for n := len(guesses); !declared && f.Header && n > named && guesses[n-1].traits == 0; n-- {
		// Lines end with a separator.
		f.Fields = f.Fields[:n-1]
		guesses = guesses[:n-1]
	}
	settleColumns(site, f, guesses, declared)
	return nil
}

// settleLabels fails if words that look like labels are all that would make a column STRING.
func settleLabels(site *textfile.Site, f *textfile.Spec, guesses []guess, labels doubts) error {
	for column, doubt := range labels {
		if doubt == nil {
			continue
		}
		if guesses[column].isTyped() {
			return doubt.explain(site, f)
		}
		guesses[column].traits |= isText
	}
	return nil
}

// checkEnds fails if a file may lose rows at its start, or have one too many at its end.
func checkEnds(site *textfile.Site, f *textfile.Spec, files []fileSurvey) error {
	for i, found := range files {
		file := site.Files[i]
		if f.SkipRows > 0 && !f.Has("skiprows") && file.Size > 0 && !found.hasFirstRow {
			return ambiguous(file.Path, file, "there is no header below line %d, where the first file has it; "+
				"set the option skipRows to the number of lines above the header", f.SkipRows)
		}
		if found.last.isTotal && !f.Has("footer") {
			return ambiguous(site.Locate(file, &f.Options, found.last.offset), file,
				"the last row looks like totals; set the option footer to true to skip it, or to false to keep it")
		}
	}
	return nil
}

// settleRepeats decides whether lines that repeat the header are left out. Among text alone, they may be values.
func settleRepeats(site *textfile.Site, f *textfile.Spec, guesses []guess, files []fileSurvey) error {
	i := slices.IndexFunc(files, func(file fileSurvey) bool { return file.repeatOffset > 0 })
	if i < 0 {
		f.RepeatedHeader = ""
		return nil
	}
	place := func() string { return site.Locate(site.Files[i], &f.Options, files[i].repeatOffset) }
	isTyped := slices.ContainsFunc(guesses, func(g guess) bool { return g.isTyped() })
	switch {
	case isTyped || f.Mode == textfile.DropMalformed:
	case f.Has("headerrows") && f.HeaderRows == 1 || f.Mode == textfile.Permissive:
		f.RepeatedHeader = ""
		return nil
	default:
		return ambiguous(place(), site.Files[i], "this line repeats the header, and may be a record, "+
			"since every column is text; set the option mode to DROPMALFORMED to leave it out, "+
			"or headerRows to 1 to keep it")
	}
	if f.SkipRows > 0 || f.HeaderRows > 1 || f.Footer {
		return sqlerr.AmbiguousFileFormat.New("%s: the header comes again here, perhaps with its titles, units or "+
			"totals, which cannot be told from records; put each part in a file of its own", place())
	}
	return nil
}

func settleColumns(site *textfile.Site, f *textfile.Spec, guesses []guess, declared bool) {
	commas := slices.ContainsFunc(guesses, func(g guess) bool { return g.needsComma() }) && f.Separator != ","
	for i := range f.Fields {
		field := &f.Fields[i]
		if field.Name == f.CorruptColumn {
			continue
		}
		g := guesses[len(f.Spellings)]
		t, spelling := g.settle(&f.Options, commas)
		if declared && field.Type.Kind == types.String || !declared && !f.InferSchema {
			t = field.Type
			spelling = textfile.Spelling{}
		}
		if file := site.Files[g.example.file]; spelling.Doubt != "" {
			place := site.Locate(file, &f.Options, g.example.offset)
			doubt := ambiguous(place, file, "%.40q in `%s` %s", g.example.text, field.Name, spelling.Doubt)
			spelling.Doubt = doubt.Message
		}
		f.Spellings = append(f.Spellings, spelling)
		if !declared {
			field.Type = t
		}
	}
}

// cutFooters ends each file before its last record.
func cutFooters(ctx context.Context, site *textfile.Site, f textfile.Spec) error {
	f.Mode = textfile.Permissive
	_, files, _, err := surveySaved(ctx, site, &f)
	for i := 0; i < len(files) && err == nil; i++ {
		if cuts, end := site.Files[i].Cuts, files[i].last.offset; files[i].last.found {
			at, _ := slices.BinarySearch(cuts, end)
			site.Files[i].Cuts = append(cuts[:at], end)
		}
	}
	return err
}

// A lastRow is the last record of a file, or of a range.
type lastRow struct {
	offset         int64
	found, isTotal bool
}

// A fileSurvey is what has been found of one file, apart from its columns.
type fileSurvey struct {
	hasFirstRow  bool
	last         lastRow
	paddedWidths []int // of its first row
	repeatOffset int64 // of the first line that repeats the header; 0 if there is none
}

func (s *fileSurvey) merge(part *savedSurvey) {
	if part.last.found {
		s.last = part.last
	}
	if part.hasFirstRow {
		s.hasFirstRow = true
		s.paddedWidths = part.firstWidths
	}
	s.repeatOffset = cmp.Or(s.repeatOffset, part.repeatOffset)
}

func surveySaved(ctx context.Context, site *textfile.Site, f *textfile.Spec) ([]guess, []fileSurvey, doubts, error) {
	p, err := newParser(&f.Options, textfile.Spelling{})
	if err != nil {
		return nil, nil, nil, err
	}
	width := len(f.Fields)
	if f.CorruptField() >= 0 {
		width--
	}
	guesses := make([]guess, width)
	files := make([]fileSurvey, len(site.Files))
	labels := make(doubts, width)
	return guesses, files, labels, textfile.Survey(ctx, site, f, func() *savedSurvey {
		return &savedSurvey{
			records: newRecords(f, width), parser: *p,
			guesses: make([]guess, width), doubts: make(doubts, width),
		}
	}, func(file int, part *savedSurvey) error {
		for i := range guesses {
			part.guesses[i].example.file = file
			guesses[i].merge(&part.guesses[i])
		}
		files[file].merge(part)
		labels.merge(part.doubts)
		return nil
	})
}

// A savedSurvey guesses at the columns of one range.
type savedSurvey struct {
	records
	parser  parser
	guesses []guess
	doubts  doubts
	last    lastRow
}

func (s *savedSurvey) Observe(b *textfile.Batch) error {
	if s.format.Mode == textfile.FailFast {
		if err := b.CheckEncoding(int(s.ends[b.Len-1])); err != nil {
			return err
		}
	}
	s.last = lastRow{offset: b.Offset + int64(s.cellAt(b.Len-1, 0)), found: true, isTotal: s.isTotal(s.Record(b, b.Len-1))}
	labels := newLabelCheck(&s.records, &s.parser, s.doubts)
	labelRows, err := labels.belowHeaders(b)
	if err != nil {
		return err
	}
	texts := b.Arena.Strings(b.Len)
	nulls := vector.Alloc[bool](b.Arena, b.Len)
	for column := range s.guesses {
		if s.guesses[column].isText() {
			continue
		}
		if err := s.values(b, column, texts, nulls); err != nil {
			return err
		}
		labels.setAside(b, labelRows, column, texts, nulls)
		if err := s.observeColumn(b, labels, column, texts, nulls); err != nil {
			return err
		}
	}
	return nil
}

// observeColumn adds a column's texts to its guess, passing over the labels among them.
func (s *savedSurvey) observeColumn(
	b *textfile.Batch, labels labelCheck, column int, texts []string, nulls []bool,
) error {
	g := &s.guesses[column]
	for from := 0; ; {
		before := *g
		exampleRow, breakRow := g.observe(&s.parser, texts[from:], nulls[from:])
		if exampleRow >= 0 {
			row := from + exampleRow
			g.example = example{text: strings.Clone(texts[row]), offset: b.Offset + int64(s.cellAt(row, column))}
		}
		if breakRow < 0 {
			return nil
		}
		row := from + breakRow
		isLabel, err := labels.setsAsideBreak(b, row, column, texts[row])
		if err != nil || !isLabel {
			return err
		}
		before.example = g.example
		*g = before
		g.observe(&s.parser, texts[from:row], nulls[from:row])
		from = row + 1
	}
}

// isTotal reports whether the first cell that a record fills names a sum.
func (s *savedSurvey) isTotal(record string) bool {
	around := " \t:" + s.separator + string(rune(s.quote))
	label, _, more := strings.Cut(strings.TrimLeft(record, around), s.separator)
	label = strings.Trim(label, around)
	isLabel := func(word string) bool { return strings.EqualFold(word, label) }
	return more && slices.ContainsFunc([]string{"total", "totals", "grand total", "sum"}, isLabel)
}
