// Package join is the join operators.
//
// # Pairs
//
// The rows of one input, the build side, are loaded into a table and indexed. The other input, the probe side, streams
// past a batch at a time. Either input can be the build side. An algorithm does nothing but find pairs of a probe row
// and a build row, which it returns in bounded runs, each as two selection vectors:
//
//	probe side     build side     pairs
//	row  key       row  key       probe  build
//	 0    7         1    5          0      2
//	 1    9         2    7          0      3
//	 2    5         3    7          2      1
//
// Build rows count from 1, so that 0 can mean "no row" in a slot, a chain or a pair: an outer join that keeps probe
// row 1 above returns the pair (1, 0). The rest of the condition, the join type and the output are written once, over
// pairs, for all algorithms.
//
// # The life of a join
//
//  1. Load. A loader copies the build side into a buildTable, column by column. A large broadcast table leaves wide
//     rows in the exchange's pages, and keeps only their addresses (inplace.go).
//  2. Index. newIndex picks an index from the condition: hashIndex for equal keys, orIndex for an OR of equalities,
//     rangeIndex for inequalities, and loopIndex, the nested loop, for anything else.
//  3. Probe. The index's finder turns each probe batch into runs of pairs. The joiner filters them by the rest of the
//     condition, and flags the rows of either side that have matched.
//  4. Output. Pairs leave as batches of lazy columns, so a column that nothing reads is never gathered. Probe rows that
//     are returned by themselves (unmatched, or by a semi join) leave with their batch, and such build rows at the end.
//
// Steps 2 to 4 over one load of the table are a pass. A hash index leads from a key to a slot, and from there along a
// chain of the build rows with that key. For the tables above it could be:
//
//	slots  | 0 | 2 | 0 | 1 |    the head of a chain: key 7 hashes to slot 1, and key 5 to slot 3
//	next   | - | 0 | 3 | 0 |    by build row: row 2 is followed by row 3, and rows 1 and 3 end their chains
//
// # Operators, and how they spill
//
//   - [Broadcast] builds one table, which all workers probe. It never spills: the planner chooses it only for a side
//     that fits.
//   - [Shuffled] is a grace hash join, with a table for each partition. If one outgrows the worker's share of memory,
//     both sides are partitioned again into shuffle stores, which spill, and joined part by part.
//   - [Merge] is a sort-merge join. Its table is a window of the sorted build side, and a key with too many rows for
//     the window goes to a shuffle store.
//   - [Blocked] is a block nested loop join: a pass for each block of the build side that fits. The two before it fall
//     back on the same for the rows of a single key, which no partitioning can divide.
//
// # Tuned loops
//
// A lookup in a large table is mostly waiting for memory. So lookups go in stages, each a short loop over a whole
// batch with no branch on the data, which lets the processor have the cache misses of many rows in flight at once.
// Four idioms recur, and each looks as if it could be simpler:
//
//   - "out[n] = i; n += vector.Bit(keep)" builds a selection vector with no branch to mispredict.
//   - "ys = ys[:len(xs)]" before a loop over xs spares the bounds check of ys[i].
//   - Fields are copied to locals before a loop, as the compiler must otherwise load them again after each store.
//   - "//go:noinline" gives a loop the registers to itself.
package join
