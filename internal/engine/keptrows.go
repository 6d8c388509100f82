package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/dovetail/dovetail/internal/base/parallel"
	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/format/filewrite"
	"github.com/dovetail/dovetail/internal/run/schedule"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/table/output"
	"github.com/dovetail/dovetail/internal/table/warehouse"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// keptRows are rows in Parquet files under the scratch folder. Those go when the last holder lets go.
type keptRows struct {
	id      int64
	change  *warehouse.Change
	table   *dataset.Table
	fields  []types.Field // what the table's stand for
	holders int           // the keeper's lock guards it
}

// A keeper has the kept rows of all an engine's sessions.
type keeper struct {
	mu   sync.Mutex
	last int64
	rows map[int64]*keptRows
}

// add gives the rows their number and their first holder.
func (k *keeper) add(rows *keptRows) *keptRows {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.rows == nil {
		k.rows = map[int64]*keptRows{}
	}
	k.last++
	rows.id, rows.holders, k.rows[k.last] = k.last, 1, rows
	return rows
}

func (k *keeper) find(id int64) *keptRows {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.rows[id]
}

// hold adds a holder to all of the rows or, if some are gone, to none.
func (k *keeper) hold(all ...*keptRows) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if slices.ContainsFunc(all, func(rows *keptRows) bool { return rows == nil || rows.holders == 0 }) {
		return rowsAreGone()
	}
	for _, rows := range all {
		rows.holders++
	}
	return nil
}

func (k *keeper) holdersOf(rows *keptRows) int {
	k.mu.Lock()
	defer k.mu.Unlock()
	return rows.holders
}

func rowsAreGone() error {
	return sqlerr.CheckpointRDDBlockIDNotFound.New("the rows of a checkpoint or a local relation have been released; compute them again")
}

func (k *keeper) release(all ...*keptRows) {
	var unheld []*keptRows
	k.mu.Lock()
	for _, rows := range all {
		if rows == nil {
			continue
		}
		if rows.holders--; rows.holders == 0 {
			delete(k.rows, rows.id)
			unheld = append(unheld, rows)
		}
	}
	k.mu.Unlock()
	for _, rows := range unheld {
		rows.change.Abort()
	}
}

// beginScratch starts a folder that goes when the change is aborted or its process is dead.
func (e *Engine) beginScratch() (*warehouse.Change, error) {
	dir := filepath.Join(e.scratch, "cache")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	caches, err := warehouse.Open(dir, storage.Local{}, syntax.ParseType)
	if err != nil {
		return nil, err
	}
	return caches.BeginScratch(warehouse.Name{Database: warehouse.DefaultDatabase, Table: "cache"})
}

// namedByPlace renames fields, since a file cannot have the same name twice.
func namedByPlace(fields []types.Field) []types.Field {
	named := slices.Clone(fields)
	for i := range named {
		named[i].Name = fmt.Sprint("c", i)
	}
	return named
}

// storedFields returns the columns of the files. A value that Parquet has no type for is stored as its bytes.
func storedFields(fields []types.Field) []types.Field {
	stored := namedByPlace(fields)
	for i := range stored {
		switch t := stored[i].Type; {
		case t.Kind == types.CalendarInterval:
			stored[i].Type = types.DecimalOf(types.MaxPrecision, 0)
		case t.IsNested() && !CanKeep(stored[i:i+1]):
			stored[i].Type = types.Of(types.Binary)
		}
	}
	return stored
}

func keptFormat(fields []types.Field) (filewrite.Format, error) {
	return filewrite.Choose("parquet", nil, namedByPlace(fields), filewrite.Defaults{ParquetCodec: "snappy"})
}

// CanKeep reports whether Keep takes rows of the fields.
func CanKeep(fields []types.Field) bool {
	_, err := keptFormat(fields)
	return err == nil
}

// openKept returns the files of a change as rows of the fields. It aborts the change if it fails.
func (s *statement) openKept(ctx context.Context, change *warehouse.Change, fields []types.Field, name string) (*keptRows, error) {
	table, err := s.OpenFiles(ctx, "parquet", map[string]string{"path": change.Dir()}, storedFields(fields))
	if err != nil {
		change.Abort()
		return nil, err
	}
	table.Path, table.Fields = name, storedFields(fields)
	return s.session.engine.keeper.add(&keptRows{change: change, table: table, fields: fields}), nil
}

// Keep holds the batches that produce emits, until Release or the session's end. They take no memory meanwhile.
func (s *Session) Keep(ctx context.Context, fields []types.Field, produce func(*vector.Arena, vector.Emit) error) (*syntax.Kept, error) {
	change, err := s.engine.beginScratch()
	if err != nil {
		return nil, err
	}
	if err := parallel.Guard(func() error { return s.engine.writeBatches(ctx, change, fields, produce) }); err != nil {
		change.Abort()
		return nil, err
	}
	return s.own(s.newStatement(Params{}).openKept(ctx, change, fields, "local rows"))
}

func (e *Engine) writeBatches(ctx context.Context, to schedule.Folder, fields []types.Field, produce func(*vector.Arena, vector.Emit) error) error {
	const maxRowGroupBytes = 16 << 20
	format, err := keptFormat(fields)
	if err != nil {
		return err
	}
	release, err := e.admit(ctx)
	if err != nil {
		return err
	}
	defer release()
	out, err := to.Create(output.Part{Bucket: -1, Extension: format.Extension})
	if err != nil {
		return err
	}
	account := e.budget.NewAccount("rows from the client")
	defer account.Close()
	space := spill.NewSpace(e.disk)
	defer space.Close()
	room := filewrite.Room{Account: account, BufferBytes: min(e.granted(ctx)/8, maxRowGroupBytes), Spill: space}
	writer, err := format.NewWriter(out, room)
	if err == nil {
		err = produce(vector.NewArena(account), func(b *vector.Batch) error { return cmp.Or(ctx.Err(), writer.Write(b)) })
	}
	if err == nil {
		err = writer.Close()
	}
	return cmp.Or(err, out.Close())
}

// Checkpoint runs the query and holds its rows, in their order and partitions, until Release or the session's end.
func (q *Query) Checkpoint(ctx context.Context) (kept *syntax.Kept, err error) {
	err = q.onPresentTables(ctx, func(q *Query) error {
		kept, err = q.statement.session.own(q.keep(ctx, "checkpoint"))
		return err
	})
	return kept, err
}

func (q *Query) keep(ctx context.Context, name string) (*keptRows, error) {
	fields := q.Fields()
	// The session's settings for files are not meant for these, and one would round their times.
	s := new(*q.statement)
	s.values.ParquetTimestamps = ""
	s.values.MaxRowsPerFile = 0
	project := &plan.Project{Input: q.plan}
	columns := q.plan.Output()
	for i, field := range storedFields(fields) {
		value := expr.Ref(columns[i])
		if field.Type.Kind != value.Type.Kind {
			value = expr.Reinterpret(value, field.Type)
		}
		project.Columns = append(project.Columns, expr.Named{ID: s.ids.Next(), Name: field.Name, Expr: value})
	}
	renamed := *q
	renamed.statement = s
	renamed.plan = project
	var change *warehouse.Change
	begin := func() (_ schedule.Folder, err error) {
		change, err = s.session.engine.beginScratch()
		return change, err
	}
	written, err := renamed.writeFiles(ctx, plan.Write{Format: "parquet", PerPartition: true}, begin)
	if err != nil {
		if change != nil {
			change.Abort()
		}
		return nil, err
	}
	rows, err := s.openKept(ctx, change, fields, name)
	if err != nil {
		return nil, err
	}
	// The listing is in the order of the tasks.
	slices.SortFunc(written.Files, func(a, b schedule.DataFile) int { return a.Part.Task - b.Part.Task })
	rows.table.Partitions = &dataset.Partitions{Count: max(written.Tasks, 1), Exact: written.Exact}
	for i, file := range written.Files {
		rows.table.Files[i].Bucket = file.Part.Task
	}
	return rows, nil
}

// own makes the session the holder of new rows.
func (s *Session) own(rows *keptRows, err error) (*syntax.Kept, error) {
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.frames.closed {
		s.engine.keeper.release(rows)
		return nil, errors.New("the session is closed")
	}
	s.frames.owned = append(s.frames.owned, rows)
	return &syntax.Kept{ID: rows.id}, nil
}

// Release lets go of kept rows. Their files stay while a view or a running query reads them.
func (s *Session) Release(kept *syntax.Kept) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.frames.owned, func(rows *keptRows) bool { return rows.id == kept.ID }); i >= 0 {
		s.engine.keeper.release(s.frames.owned[i])
		s.frames.owned = slices.Delete(s.frames.owned, i, i+1)
	}
}

// KeptRows implements bind.Sources.
func (s *statement) KeptRows(id int64) (*dataset.Table, []types.Field, error) {
	rows := s.session.engine.keeper.find(id)
	if rows == nil {
		return nil, nil, rowsAreGone()
	}
	s.keptRead = append(slices.Clip(s.keptRead), rows)
	return rows.table, rows.fields, nil
}
