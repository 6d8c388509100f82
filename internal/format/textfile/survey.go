package textfile

import (
	"context"
	"runtime"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/parallel"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

const (
	// surveyorBytes is a generous share of the budget for each goroutine of a survey.
	surveyorBytes = 16 << 20
	// rangesPerSurveyor bounds the findings that are held before they are merged.
	rangesPerSurveyor = 16
)

// A Site is the files of a table that is being opened.
type Site struct {
	Store  storage.Store
	Budget *memory.Budget
	Files  []File
}

// Peek reads one of the files from its start, until the cutter or the visitor has had enough.
func (s *Site) Peek(ctx context.Context, file File, o *Options, cutter Cutter) error {
	input, done := s.newInput(o)
	defer done()
	_, err := input.Read(ctx, file, Whole(), cutter, func(*Batch) error { return nil })
	return err
}

// Locate is Input.Locate.
func (s *Site) Locate(file File, o *Options, offset int64) string {
	input, done := s.newInput(o)
	defer done()
	return input.Locate(file, offset)
}

func (s *Site) newInput(o *Options) (input *Input, done func()) {
	account := s.Budget.NewAccount("reading text files for their schema")
	return NewInput(s.Store, o, account, vector.BatchRows), account.Close
}

// Begin returns the spec as far as the start of the first file shows it, with the declared fields, which may be nil.
func (s *Site) Begin(ctx context.Context, o *Options, declared []types.Field) (*Spec, error) {
	f := &Spec{Options: *o, Fields: declared, RecordBytes: 1}
	if i := f.CorruptField(); i >= 0 && declared[i].Type.Kind != types.String {
		return nil, sqlerr.InvalidCorruptRecordType.New("the column `%s` must be a STRING", f.CorruptColumn)
	}
	first := slices.IndexFunc(s.Files, func(file File) bool { return file.Size > 0 })
	if first < 0 {
		return f, nil
	}
	start, err := s.Start(ctx, s.Files[first], o)
	if o.Detect && o.Encoding == "" && (strings.HasPrefix(start, "\xff\xfe") || strings.HasPrefix(start, "\xfe\xff")) {
		f.Encoding = "utf-16"
	}
	ends := o.LineEnds()
	lines := max(strings.Count(start, string(ends[:1])), strings.Count(start, string(ends[1:])), 1)
	f.RecordBytes = max(float64(len(start))/float64(lines), 1)
	return f, err
}

// Start returns the first few thousand bytes of a file's text.
func (s *Site) Start(ctx context.Context, file File, o *Options) (string, error) {
	var first firstText
	unlined := Options{Framing: Documents, MultiLine: true, Encoding: o.Encoding, LineEnd: o.LineEnd}
	err := s.Peek(ctx, file, &unlined, &first)
	return string(first), err
}

type firstText string

func (*firstText) Begin(bool) {}

func (t *firstText) Cut(b *Batch) (int, error) {
	*t = firstText(strings.Clone(b.Text))
	return 0, ErrEnough
}

// A Surveyor gathers findings from the records of one range.
type Surveyor interface {
	Cutter
	Observe(b *Batch) error
}

// A plot is a range of a survey, and what came of reading it.
type plot[S Surveyor] struct {
	file         int
	wanted, read Range
	surveyor     S
	rows         int64
	err          error
}

// Survey reads all the files in parallel, with a new surveyor for each range, and hands those to merge in
// order. It keeps within the files' Cuts, and sets them and the spec's RecordBytes.
//
// Where a quoted value may hold line ends, a range's first line may not start a record. That shows
// when the range before it has been read, and it is then read again from the right place.
func Survey[S Surveyor](
	ctx context.Context, s *Site, f *Spec, newSurveyor func() S, merge func(file int, surveyor S) error,
) error {
	var plots []plot[S]
	for i, file := range s.Files {
		ranges := f.evenRanges(file, f.hasLines())
		if file.Cuts != nil {
			ranges = f.Ranges(file)
		}
		for _, r := range ranges {
			plots = append(plots, plot[S]{file: i, wanted: r})
		}
	}
	read := func(ctx context.Context, p *plot[S], tentative bool) {
		input, done := s.newInput(&f.Options)
		defer done()
		input.tentative = tentative
		p.surveyor = newSurveyor()
		p.rows = 0
		p.read, p.err = input.Read(ctx, s.Files[p.file], p.wanted, p.surveyor, func(b *Batch) error {
			p.rows += int64(b.Len)
			return p.surveyor.Observe(b)
		})
	}
	var rows, bytes int64
	workers := max(min(runtime.GOMAXPROCS(0), int(s.Budget.Free()/surveyorBytes)), 1)
	for wave := range slices.Chunk(plots, workers*rangesPerSurveyor) {
		err := parallel.For(ctx, workers, len(wave), func(ctx context.Context, _, i int) error {
			read(ctx, &wave[i], wave[i].wanted.From > 0)
			return nil
		})
		for i := 0; i < len(wave) && err == nil; i++ {
			p := &wave[i]
			file := &s.Files[wave[i].file]
			if p.wanted.From == 0 {
				file.Cuts = []int64{0}
			} else if from := file.Cuts[len(file.Cuts)-1]; from >= p.wanted.To {
				continue // One record covers the range.
			} else if p.err != nil || p.read.From != from {
				p.wanted.From = from
				read(ctx, p, false)
			}
			if err = p.err; err == nil {
				file.Cuts = append(file.Cuts, p.read.To)
				rows += p.rows
				bytes += p.read.To - p.read.From
				err = merge(p.file, p.surveyor)
			}
		}
		clear(wave)
		if err != nil {
			return err
		}
	}
	f.RecordBytes = max(float64(bytes)/float64(max(rows, 1)), 1)
	return nil
}
