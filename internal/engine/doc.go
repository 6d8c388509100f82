// Package engine takes a statement from its text to its rows. It is the face that the Go API, the front ends and the
// doctor use.
//
// # Lifetimes
//
// An [Engine] has what all its users share: the memory budget, the scratch folder, the warehouse, the [Registry] and
// the global views. A [Session] has one user's settings, current database, temporary views, functions, caches and
// DataFrames. Each call that takes SQL or a syntax tree begins a statement, which works on a copy of the session's
// state, so a SET beside it changes nothing that it has begun. Its result is a [Query].
//
// # The way of a statement
//
// [Session.Prepare] substitutes variables and parses. A query is then bound, and nothing more happens until its rows
// are asked for. Any other statement is carried out at once by package command, and its Query has the rows that it
// gave, if any.
//
// Each run of a query takes these steps:
//
//  1. It holds the versions of its tables. If one has been replaced since the binding, the query is bound again.
//  2. Its cached parts are replaced by scans of their rows, which are computed first if they are missing.
//  3. It waits for its share of the budget, if its statement takes turns.
//  4. It is optimized, and gets a physical planner for that share or for the cluster.
//  5. Package schedule runs its stages. The session's [Observer] sees its profile before and after.
//
// # The packages of this room
//
//   - tables turns names and paths into tables that a plan can scan.
//   - frame records what each step of a DataFrame meant when it was made.
//   - cache owns all rows that are kept on disk: caches and checkpoints.
//   - write commits a query's rows to a folder or a table.
//   - command carries out CREATE, INSERT, SHOW and the other statements that are no queries.
//   - admission divides the budget among the statements of a server.
//
// None of them imports this one. What they need of a session they declare, and this package hands it to them.
//
// # Locks
//
// Engines, sessions and queries are safe for concurrent use. No lock of this package is held while a query is bound or
// runs. Where several are needed, they are taken in this order: those of package frame, a session's, that of the global
// views, those of package cache.
package engine
