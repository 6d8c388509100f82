package dataset

import (
	"context"
	"math"
	"slices"

	"github.com/dovetail/dovetail/internal/format/csv"
	"github.com/dovetail/dovetail/internal/format/json"
	"github.com/dovetail/dovetail/internal/format/lines"
	"github.com/dovetail/dovetail/internal/format/textfile"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// Format returns the name of the files' format.
func (t *Table) Format() string {
	if t.Text != nil {
		return t.Text.Name
	}
	return "parquet"
}

// textFile returns a file of a table that is read with the options.
func (f *Files) textFile(file *File, options *textfile.Options) textfile.File {
	text := textfile.File{Path: file.Path, Size: file.Size, Cuts: file.Cuts}
	if options.Footer {
		// Only its last cut tells where its totals start, so it must be what was listed, down to the ctime.
		text.Pin = storage.NewPin(f.listed(file))
	} else {
		text.Pin = f.pinOf(file)
	}
	return text
}

// savedOptions returns the options for files as people save them, if the first one is named as CSV or JSON.
func savedOptions(t *Table, options Options) (*textfile.Options, error) {
	if len(t.Files) == 0 || textfile.FormatOf(t.Files[0].Path) == "" {
		return nil, nil
	}
	return textfile.ReadOptions(textfile.FormatOf(t.Files[0].Path), map[string]string{"detect": "true"}, options.Zone)
}

// openText settles the table's format, and returns the files' fields: the declared ones, unless those are nil.
func (f *Files) openText(ctx context.Context, t *Table, options Options, declared []types.Field) (_ []types.Field, err error) {
	site := &textfile.Site{Store: f.store, Budget: options.Budget}
	for i := range t.Files {
		site.Files = append(site.Files, f.textFile(&t.Files[i], options.Text))
	}
	open := csv.Open
	switch options.Text.Name {
	case textfile.JSON:
		open = json.Open
	case textfile.Text:
		open = lines.Open
	}
	if t.Text, err = open(ctx, site, options.Text, declared); err != nil {
		return nil, err
	}
	for i, file := range site.Files {
		t.Files[i].Cuts = file.Cuts
	}
	return slices.Clone(t.Text.Fields), checkDistinct(t.Path, t.Text.Fields)
}

// splitText cuts a file without reading it.
// The rows are estimates, and each field counts for an equal share of a record.
func (f *Files) splitText(t *Table, file int, fields []int) (splits []table.Split) {
	text := f.textFile(&t.Files[file], &t.Text.Options)
	if text.Cuts != nil && !t.Text.Footer && !f.isUntouched(&t.Files[file]) {
		text.Cuts = nil // They may have been found in other bytes.
	}
	var rowBytes float64
	for _, field := range fields {
		layout := t.Fields[field].Type.Layout()
		if rowBytes += float64(layout.Width()); layout == types.BytesLayout {
			rowBytes += t.Text.RecordBytes / float64(max(len(t.Text.Fields), 1))
		}
	}
	for i, r := range t.Text.Ranges(text) {
		stored, decoded := t.Text.Sizes(text, r)
		rows := math.Ceil(float64(decoded) / t.Text.RecordBytes)
		splits = append(splits, table.Split{Part: file, Index: i, From: r.From, To: r.To, Rows: int64(rows), Bytes: stored, RawBytes: int64(rows * rowBytes)})
	}
	return splits
}

// readText is Read for a table of text files.
func (r *Reader) readText(ctx context.Context, split table.Split, emit vector.Emit) error {
	if r.text == nil {
		if err := r.startText(); err != nil {
			return err
		}
	}
	for i, field := range r.fields {
		if value, ok := r.table.constant(&r.table.Files[split.Part], field); ok {
			r.textSources[i].Constant = vector.NewConstant(r.table.Fields[field].Type, value)
		}
	}
	text := r.files.textFile(&r.table.Files[split.Part], &r.table.Text.Options)
	return r.text.Scan(ctx, text, textfile.Range{From: split.From, To: split.To}, r.textSources, emit)
}

func (r *Reader) startText() error {
	format := *r.table.Text
	format.Fields = slices.Clone(format.Fields)
	var read []int
	r.textSources = make([]textfile.Source, len(r.fields))
	for i, field := range r.fields {
		if !slices.Contains(r.table.PartitionFields, field) {
			at := indexOfName(format.Fields, r.table.Fields[field].Name)
			r.textSources[i].Field, read = at, append(read, at)
			format.Fields[at].Type = r.table.Fields[field].Type // It may have been narrowed.
		}
	}
	newDecoder := csv.NewDecoder
	switch format.Name {
	case textfile.JSON:
		newDecoder = json.NewDecoder
	case textfile.Text:
		newDecoder = lines.NewDecoder
	}
	decoder, err := newDecoder(&format, read)
	if err == nil {
		r.text = textfile.NewScanner(r.files.store, &format, decoder, r.account, r.options.BatchRows)
	}
	return err
}
