// Package shuffle is the exchange: it holds rows by partition, between the stage that writes them and those that
// read them.
//
// # Writing and reading
//
// A [Partitioner] says which partition each row of a batch belongs to. Each worker has a [Writer], which keeps an open
// page for each partition and copies rows into them, in the format of package rows. A full page goes to the writer's
// own shard of the [Store], onto that partition's chain, so writers do not wait for one another:
//
//	           partition 0             partition 1
//	shard 0    extent, page, page      page
//	shard 1    page                    extent, extent
//
// Once all writers are closed, the store knows the size of each partition, and any number of [Reader]s turn a [Range]
// back into batches. A partition's rows are its chains in the order of the shards. That order never changes, so
// tasks can share a skewed partition by row number.
//
// # Spilling
//
// Pages stay in memory for as long as the budget has room. When anyone runs short, full pages move to disk, so a store
// never stands in the way of an operator's working memory. That can happen at any time: a reader pins the pages that
// its batch lies in, and finds the others wherever they are by then. On disk a chain is a list of extents, each
// followed by a record that leads to it and to the record before, so memory holds one link for each chain however
// much is spilled:
//
//	file:    | rows | record | rows | record | ...
//	record:  | row count, 4 | link to the rows, 16 | link to the chain's previous record, 16 |
//	link:    | offset, 8 | length, 4 | checksum, 4 |
//
// Sizes are in bytes, and numbers are little-endian. With thousands of partitions, even the chains can outgrow the
// budget. Once a sealed store has no pages in memory they go to disk too, as an index in blocks with a checksum each:
//
//	block:   | entry | entry | ...
//	entry:   | the chain's row count, 8 | link to its last record, 16 |
//
// # Narrow rows
//
// Writing new memory is much of an exchange's time. After [Store.KeepNarrow], rows of one width have no null bits, and
// integers of half their width, until a batch needs more. Its writer then starts a new shard with a wider layout.
//
// # Between processes
//
// On a cluster a task exports its store as a [File]. A task that reads it declares the sizes of all rows, from a
// [Summary], and imports only the ranges that it needs.
package shuffle
