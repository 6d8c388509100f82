package dataframe

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/parallel"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/arrowin"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// Local rows within these bounds are constants of the plan. Any more are kept in files.
const (
	maxConstantValues = 5_000
	maxConstantBytes  = 1 << 20
	// maxUnkeepableValues is the bound for types that the files cannot hold.
	maxUnkeepableValues = 500_000
)

// localRows are rows that the client has sent.
type localRows struct {
	read, declared []types.Field // as they are held, and as the DataFrame has them
	metadata       []string      // of each column, or nil
	values         [][]types.Value
	kept           *syntax.Kept // nil if they are the values
}

// A chunk returns an Arrow stream, which is asked for only while it is needed.
type chunk func() ([]byte, error)

func (t *translator) localRelation(r *pb.LocalRelation) (syntax.Relation, error) {
	var chunks []chunk
	if len(r.GetData()) > 0 {
		chunks = append(chunks, func() ([]byte, error) { return r.GetData(), nil })
	}
	key := fmt.Sprintf("%x %s", sha256.Sum256(r.GetData()), r.GetSchema())
	return t.local(key, func() (*localRows, error) { return t.receive(chunks, r.GetSchema()) })
}

func (t *translator) artifact(hash string) ([]byte, error) {
	data, ok := t.session.Artifact(hash)
	if !ok {
		return nil, invalidPlan("the session has no local relation with the hash %.80q", hash)
	}
	return data, nil
}

func (t *translator) cachedLocalRelation(r *pb.CachedLocalRelation) (syntax.Relation, error) {
	return t.local(r.GetHash(), func() (*localRows, error) {
		data, err := t.artifact(r.GetHash())
		if err != nil {
			return nil, err
		}
		relation := &pb.LocalRelation{}
		if err := proto.Unmarshal(data, relation); err != nil {
			return nil, invalidPlan("the artifact %.80q is no local relation", r.GetHash())
		}
		return t.receive([]chunk{func() ([]byte, error) { return relation.GetData(), nil }}, relation.GetSchema())
	})
}

func (t *translator) chunkedLocalRelation(r *pb.ChunkedCachedLocalRelation) (syntax.Relation, error) {
	return t.local(fmt.Sprintf("%q %q", r.GetDataHashes(), r.GetSchemaHash()), func() (_ *localRows, err error) {
		var schema []byte
		if r.SchemaHash != nil {
			if schema, err = t.artifact(r.GetSchemaHash()); err != nil {
				return nil, err
			}
		}
		var chunks []chunk
		for _, hash := range r.GetDataHashes() {
			chunks = append(chunks, func() ([]byte, error) { return t.artifact(hash) })
		}
		return t.receive(chunks, string(schema))
	})
}

// local receives rows, unless the session has kept them under the key.
func (t *translator) local(key string, receive func() (*localRows, error)) (syntax.Relation, error) {
	state := &t.session.tables
	if known, ok := state.local.Load(key); ok {
		return known.(*localRows).tree(), nil
	}
	var received *localRows
	err := parallel.Guard(func() (err error) {
		received, err = receive()
		return err
	})
	if err != nil {
		return nil, err
	}
	if received.kept == nil {
		return received.tree(), nil
	}
	rows, isDuplicate := state.local.LoadOrStore(key, received)
	if isDuplicate { // Another request has received the same rows meanwhile.
		t.session.engine.Release(received.kept)
	}
	return rows.(*localRows).tree(), nil
}

func (l *localRows) tree() syntax.Relation {
	var rows syntax.Relation = &syntax.Rows{Fields: l.read, Values: l.values}
	if l.kept != nil {
		rows = &syntax.Kept{ID: l.kept.ID}
	}
	isSameType := func(a, b types.Field) bool { return a.Type.Equal(b.Type) }
	if l.metadata == nil && slices.EqualFunc(l.read, l.declared, isSameType) {
		return rows
	}
	casts := &syntax.Select{Input: rows}
	for i, field := range l.declared {
		item := &syntax.Alias{Expr: &syntax.ColumnAt{Index: i}, Names: []string{field.Name}}
		if !field.Type.Equal(l.read[i].Type) {
			item.Expr = &syntax.Cast{Value: item.Expr, Type: field.Type}
		}
		if i < len(l.metadata) {
			item.Metadata = l.metadata[i]
		}
		casts.Items = append(casts.Items, item)
	}
	return casts
}

var errTooMany = errors.New("too many values for constants")

func (t *translator) receive(chunks []chunk, schema string) (*localRows, error) {
	l := &localRows{metadata: schemaMetadata(schema)}
	size, err := l.settleFields(chunks, schema)
	if err != nil {
		return nil, err
	}
	produce := func(a *vector.Arena, emit vector.Emit) error {
		for _, chunk := range chunks {
			stream, err := chunk()
			if err != nil {
				return err
			}
			if err := arrowin.Read(stream, l.read, a, emit); err != nil {
				return err
			}
		}
		return nil
	}
	if !t.session.engine.CanKeep(l.read) {
		if err = l.collect(produce, maxUnkeepableValues); errors.Is(err, errTooMany) {
			err = sqlerr.Unsupported(
				"a local relation of more than %d values whose columns Parquet cannot hold", maxUnkeepableValues)
		}
		return l, err
	}
	if len(chunks) <= 1 && size <= maxConstantBytes {
		if err := l.collect(produce, maxConstantValues); !errors.Is(err, errTooMany) {
			return l, err
		}
	}
	l.values = nil
	l.kept, err = t.session.engine.Keep(t.ctx, l.read, produce)
	return l, err
}

// settleFields reads each column as its declared type if it is one already. It returns the size of the first chunk.
func (l *localRows) settleFields(chunks []chunk, schema string) (size int, err error) {
	if schema == "" && chunks == nil {
		return 0, invalidPlan("a local relation needs data or a schema")
	}
	if schema != "" {
		l.declared, err = schemaFields(schema)
		if err != nil || chunks == nil {
			l.read = l.declared
			return 0, err
		}
	}
	first, err := chunks[0]()
	if err != nil {
		return 0, err
	}
	l.read, err = arrowin.Fields(first)
	if err != nil || schema == "" {
		l.declared = l.read
		return len(first), err
	}
	if len(l.read) != len(l.declared) {
		return 0, invalidPlan("a local relation has %d columns, and its schema %d", len(l.read), len(l.declared))
	}
	for i, field := range l.declared {
		if !arrowin.Fits(l.read[i].Type, field.Type) {
			field.Type = l.read[i].Type
		}
		l.read[i] = field
	}
	return len(first), nil
}

// collect reads the rows into memory, or returns errTooMany if they have more than maxValues.
func (l *localRows) collect(produce func(*vector.Arena, vector.Emit) error, maxValues int) error {
	// One batch is open at a time, and the request that holds them all is bounded.
	budget := memory.NewBudget(math.MaxInt32)
	defer budget.Trim()
	account := budget.NewAccount("rows from the client")
	defer account.Close()
	return produce(vector.NewArena(account), func(b *vector.Batch) error {
		if (len(l.values)+b.Len)*max(len(b.Columns), 1) > maxValues {
			return errTooMany
		}
		return eachRow(b, func(row []types.Value) error {
			l.values = append(l.values, row)
			return nil
		})
	})
}

// eachRow visits a copy of each row of a batch.
func eachRow(b *vector.Batch, visit func([]types.Value) error) error {
	vectors, err := b.LoadAll(nil)
	if err != nil {
		return err
	}
	for i := range b.Len {
		row := make([]types.Value, len(vectors))
		for k, v := range vectors {
			row[k] = v.Value(i)
		}
		if err := visit(row); err != nil {
			return err
		}
	}
	return nil
}
