package command

import (
	"context"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/run/schedule"
	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A partitionSpec is a bound PARTITION (...): the values that it fixes for some of a table's partition columns.
type partitionSpec struct {
	values  map[int]types.Value // by the column's index in the table
	folders map[int]string      // that hold them, by their depth
}

// bindPartition computes the values of a PARTITION (...). A column that it names without one is not fixed.
func bindPartition(
	ctx context.Context, env *Env, t *catalog.Table, given []syntax.PartitionValue,
) (partitionSpec, error) {
	spec := partitionSpec{values: map[int]types.Value{}, folders: map[int]string{}}
	for _, v := range given {
		index := t.IndexOf(v.Column)
		if _, isRepeated := spec.values[index]; isRepeated || index < firstPartition(t) {
			return spec, sqlerr.PartitionsNotFound.New(
				"`%s` is not a partition column of the table, or is given twice", v.Column)
		}
		if v.Value == nil {
			continue
		}
		field := t.Fields()[index]
		value, err := constantAs(ctx, env, v.Value, field.Type)
		if err != nil {
			return spec, err
		}
		spec.values[index] = value
		spec.folders[index-firstPartition(t)] = schedule.FolderOf(field, value, env.Binding.Env)
	}
	return spec, nil
}

func bindPartitions(
	ctx context.Context, env *Env, t *catalog.Table, given [][]syntax.PartitionValue,
) ([]partitionSpec, error) {
	var specs []partitionSpec
	for _, values := range given {
		spec, err := bindPartition(ctx, env, t, values)
		if err != nil {
			return nil, err
		}
		specs = append(specs, spec)
	}
	return specs, nil
}

// constantAs computes an expression that reads no column, cast to a type.
func constantAs(ctx context.Context, env *Env, value syntax.Expr, to types.Type) (types.Value, error) {
	bound, err := bind.Constant(ctx, value, env.Binding)
	if err != nil {
		return types.Value{}, err
	}
	cast, err := expr.Cast(bound, to, expr.ExplicitCast)
	if err != nil {
		return types.Value{}, err
	}
	return expr.Constant(cast, env.Binding.Env)
}

// matches reports whether a partition, given by the names that a write gives its folders, has the fixed values.
func (s partitionSpec) matches(folders []string) bool {
	for depth, folder := range s.folders {
		if folders[depth] != folder {
			return false
		}
	}
	return true
}

// foldersOf returns the names that a write would give the folders of one of a table's partitions.
func foldersOf(env *Env, files *dataset.Table, partition []types.Value) []string {
	fields := make([]types.Field, len(files.PartitionFields))
	for i, field := range files.PartitionFields {
		fields[i] = files.Fields[field]
	}
	return env.Writer.FolderNames(fields, partition)
}
