// Package command carries out the statements that are no queries: CREATE, INSERT, ALTER, DROP, SHOW, DESCRIBE, ANALYZE,
// SET, CACHE and a DataFrame's saves.
//
// A command is a function of its syntax and an [Env], which is all that it can reach of its session. It is of one of
// two kinds. An action changes something and gives no rows. A report gives rows that are at hand when it returns.
// [For] is the one place that lists them, so a new command is a case there and a file beside this one.
//
// A command that has changed a table or a path tells the Env's Refresher before it returns, so that the session's
// caches and DataFrames see the change as they would in Spark.
package command

import (
	"context"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
)

// A Command is a statement that is ready to be carried out.
type Command struct {
	run func(context.Context, *Env) (*plan.Values, error)
	// IsAction is false for a report.
	IsAction bool
}

// For returns the command of a statement.
func For(statement syntax.Statement) (Command, error) {
	switch c := statement.(type) {
	case *syntax.Analyze:
		return action(analyze, c), nil
	case *syntax.Cache:
		return action(cacheTable, c), nil
	case *syntax.CreateDatabase:
		return action(createDatabase, c), nil
	case *syntax.CreateTable:
		return action(createTable, c), nil
	case *syntax.CreateView:
		return action(createView, c), nil
	case *syntax.Describe:
		return report(describeQuery, c), nil
	case *syntax.DescribeTable:
		return report(describeTable, c), nil
	case *syntax.DropDatabase:
		return action(dropDatabase, c), nil
	case *syntax.Insert:
		return action(insert, c), nil
	case *syntax.InsertDirectory:
		return action(insertDirectory, c), nil
	case *syntax.Reset:
		return action(reset, c), nil
	case *syntax.Save:
		return action(save, c), nil
	case *syntax.Set:
		return report(set, c), nil
	case *syntax.SetTimeZone:
		return report(setTimeZone, c), nil
	case *syntax.Show:
		return report(show, c), nil
	case *syntax.ShowSettings:
		return report(showSettings, c), nil
	case *syntax.TableCommand:
		return forVerb(c)
	case *syntax.Use:
		return action(use, c), nil
	default:
		return Command{}, sqlerr.Unsupported("the statement %T", c)
	}
}

// forVerb is For among the statements that share one type of syntax.
func forVerb(c *syntax.TableCommand) (Command, error) {
	switch c.Verb {
	case syntax.AddColumns:
		return action(addColumns, c), nil
	case syntax.AddPartition:
		return action(addPartition, c), nil
	case syntax.ClearCache:
		return action(clearCache, c), nil
	case syntax.DescribeDatabase:
		return report(describeDatabase, c), nil
	case syntax.DropPartition, syntax.Truncate:
		return action(removeRows, c), nil
	case syntax.DropTable, syntax.DropView:
		return action(drop, c), nil
	case syntax.Refresh:
		return action(refresh, c), nil
	case syntax.Rename:
		return action(rename, c), nil
	case syntax.ShowColumns:
		return report(showColumns, c), nil
	case syntax.ShowCreate:
		return report(showCreate, c), nil
	case syntax.ShowPartitions:
		return report(showPartitions, c), nil
	case syntax.Uncache:
		return action(uncacheTable, c), nil
	default:
		return Command{}, sqlerr.Unsupported("the statement %s", c.Verb)
	}
}

// Run carries the command out. The result of an action has no columns.
func (c Command) Run(ctx context.Context, env *Env) (*plan.Values, error) { return c.run(ctx, env) }

func action[S syntax.Statement](do func(context.Context, *Env, S) error, statement S) Command {
	run := func(ctx context.Context, env *Env) (*plan.Values, error) {
		return &plan.Values{}, do(ctx, env, statement)
	}
	return Command{run: run, IsAction: true}
}

func report[S syntax.Statement](list func(context.Context, *Env, S) (*result, error), statement S) Command {
	run := func(ctx context.Context, env *Env) (*plan.Values, error) {
		rows, err := list(ctx, env, statement)
		if err != nil {
			return nil, err
		}
		return rows.plan(env.Binding.IDs), nil
	}
	return Command{run: run}
}
