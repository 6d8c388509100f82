package csv

import (
	"context"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/format/textfile"
	"github.com/dovetail/dovetail/internal/types"
)

// detect settles the format of saved files. It reads them through, so no late value can fail to fit its column.
func detect(ctx context.Context, site *textfile.Site, f *textfile.Format) error {
	l, err := findLayout(ctx, site, f)
	switch {
	case err != nil:
		return err
	case l.rows == nil && f.Fields == nil:
		return noRecords(site)
	case l.rows == nil:
		return nil
	}
	first, declared := l.rows[0].cells, f.Fields != nil
	named := len(withoutTrailingBlanks(first))
	if f.Header {
		f.Names = first[:named]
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
	guesses, lasts, err := surveySaved(ctx, site, f)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(lasts, func(last lastRow) bool { return last.isTotal }); i >= 0 && !f.Has("footer") {
		return ambiguous(site.Place(site.Files[i], &f.Options, lasts[i].offset), site.Files[i],
			"the last row looks like totals; set the option footer to true to skip it, or to false to keep it")
	}
	for n := len(guesses); !declared && f.Header && n > named && guesses[n-1].traits == 0; n-- {
		f.Fields, guesses = f.Fields[:n-1], guesses[:n-1] // Lines end with a separator.
	}
	settleColumns(site, f, guesses, declared)
	return nil
}

func settleColumns(site *textfile.Site, f *textfile.Format, guesses []guess, declared bool) {
	commas := slices.ContainsFunc(guesses, func(g guess) bool { return g.needsComma() }) && f.Separator != ","
	for i := range f.Fields {
		field := &f.Fields[i]
		if field.Name == f.CorruptColumn {
			continue
		}
		g := guesses[len(f.Spellings)]
		t, spelling := g.settle(&f.Options, commas)
		if declared && field.Type.Kind == types.String || !declared && !f.InferSchema {
			t, spelling = field.Type, textfile.Spelling{}
		}
		if file := site.Files[g.example.file]; spelling.Doubt != "" {
			spelling.Doubt = ambiguous(site.Place(file, &f.Options, g.example.offset), file, "%.40q in `%s` %s", g.example.text, field.Name, spelling.Doubt).Message
		}
		if f.Spellings = append(f.Spellings, spelling); !declared {
			field.Type = t
		}
	}
}

// cutFooters ends each file before its last record.
func cutFooters(ctx context.Context, site *textfile.Site, f textfile.Format) error {
	f.Mode = textfile.Permissive
	_, lasts, err := surveySaved(ctx, site, &f)
	for i := 0; i < len(lasts) && err == nil; i++ {
		if cuts, end := site.Files[i].Cuts, lasts[i].offset; lasts[i].found {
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

func surveySaved(ctx context.Context, site *textfile.Site, f *textfile.Format) (guesses []guess, lasts []lastRow, err error) {
	p, err := newParser(&f.Options, textfile.Spelling{})
	if err != nil {
		return nil, nil, err
	}
	width := len(f.Fields)
	if f.CorruptField() >= 0 {
		width--
	}
	guesses, lasts = make([]guess, width), make([]lastRow, len(site.Files))
	return guesses, lasts, textfile.Survey(ctx, site, f, func() *savedSurvey {
		return &savedSurvey{records: newRecords(f, width), parser: *p, guesses: make([]guess, width)}
	}, func(file int, part *savedSurvey) error {
		for i := range guesses {
			part.guesses[i].example.file = file
			guesses[i].merge(&part.guesses[i])
		}
		if part.last.found {
			lasts[file] = part.last
		}
		return nil
	})
}

// A savedSurvey guesses at the columns of one range.
type savedSurvey struct {
	records
	parser  parser
	guesses []guess
	last    lastRow
}

func (s *savedSurvey) Observe(b *textfile.Batch) error {
	if s.format.Mode == textfile.FailFast {
		if err := b.CheckEncoding(int(s.ends[b.Len-1])); err != nil {
			return err
		}
	}
	s.last = lastRow{offset: b.Offset + int64(s.cellAt(b.Len-1, 0)), found: true, isTotal: s.isTotal(s.Record(b, b.Len-1))}
	texts, nulls, err := s.column(b, 0)
	for column := 0; column < len(s.guesses) && err == nil; column++ {
		g := &s.guesses[column]
		if g.isText() {
			continue
		}
		if column > 0 {
			err = s.values(b, column, texts, nulls)
		}
		if row := g.observe(&s.parser, texts, nulls); row >= 0 {
			g.example = example{text: strings.Clone(texts[row]), offset: b.Offset + int64(s.cellAt(row, column))}
		}
	}
	return err
}

// isTotal reports whether the first cell that a record fills names a sum.
func (s *savedSurvey) isTotal(record string) bool {
	around := " \t:" + s.separator + string(rune(s.quote))
	label, _, more := strings.Cut(strings.TrimLeft(record, around), s.separator)
	label = strings.Trim(label, around)
	return more && slices.ContainsFunc([]string{"total", "totals", "grand total", "sum"}, func(word string) bool { return strings.EqualFold(word, label) })
}
