// Package rows lays rows out one after another in pages, which is how exchanges, sorts and spill files hold them.
// A row holds no pointer, so a page means the same wherever it is copied.
//
//	| null bits | field | field | ... | text | text | ... |
//
// There is one null bit for each nullable column, from the lowest bit of the first byte on. A field is the value
// itself or, for a string, the uint32 offset in the row where its text ends. A text starts where the one before it
// ended, so the last string's field is also the size of the row. Nothing is aligned. With a nullable INT and two
// strings, the row (7, "ab", "xyz") is:
//
//	offset  0    1             5             9             13    15
//	       | 00 | 07 00 00 00 | 0f 00 00 00 | 12 00 00 00 | a b | x y z |
//	        nulls      7        ends at 15    ends at 18
//
// The field of a NULL is arbitrary, except that a NULL string has no text.
//
// Batches are columns, so both ways go a column at a time over a list of row addresses. To write, [Layout.Prepare]
// measures a batch's rows, the caller finds room for each, and [Prepared.Scatter] fills them in. A [Buffer] does all
// three. To read, [Layout.Walk] lists the rows of a page, and [Layout.Gather] or a [Reader] makes vectors of them.
//
// An [Addr] is a bare address: reading through it checks no bounds, and it keeps nothing from the garbage collector.
// So rows must lie in blocks of a memory.Account, and a page from outside the process must pass [Layout.Holds] first.
//
// The loops over rows are tuned to be a load and a store each. They reslice first, to spare bounds checks, and are
// marked noinline where that gives them the registers to themselves.
package rows
