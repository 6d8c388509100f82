// Package schedule runs a physical plan, one stage after another.
//
// # Stages, jobs and tasks
//
// A stage is the operators between exchanges. An [Execution] asks the planner for the next stage whose inputs
// are written, and runs it into a [Store]. The planner learns the sizes of that store and plans the rest again.
// The last stage runs into the result: see [Execution.Stream], [Execution.Write] and [Execution.Count].
//
// A [Job] is a stage to be run into a sink, as a number of tasks. A task is one partition of the stage; only a write
// gives it several. A worker is a goroutine with its own tree of the stage's operators, and its own end of the sink.
// Workers take tasks in order, and push each batch from the leaf to the sink. Before they start, the stage builds
// what all of them read: broadcast tables, and the key sets of runtime filters.
//
// # Who frees what
//
//   - A worker owns its operators and their resources. It closes them when all workers have stopped, or sooner if
//     a union moves on to another branch. It closes its end of the sink as soon as it has stopped itself.
//   - A stage owns what its workers share, and frees that after them.
//   - The execution owns the stores. It closes one when no exchange in the plan reads it any more. If only one does,
//     each partition is freed as soon as the last task that reads it has ended.
//
// So an execution ends with nothing reserved, also after an error, a panic or a cancel.
//
// # When memory runs out
//
// Operators spill when their share is used up. If the budget refuses a charge all the same, the job starts again with
// half the workers, each with a larger share. It cannot once it has delivered rows or freed some of its input, and
// then the query fails. If a broadcast table does not fit, the stage ends with an [Overflow], and the planner
// chooses another way to join.
//
// # Order
//
// Where the order of rows matters, the first unfinished task emits its rows as they come, and later tasks run ahead
// into bounded buffers. An error waits for its task's turn too, because a limit may never need that task.
//
// # Clusters
//
// Each job is first offered to the [Cluster], if there is one. That may cut its tasks into spans, each of which another
// process runs as a [Part], in just the way described here. How plans and rows get there is the cluster's business.
package schedule
