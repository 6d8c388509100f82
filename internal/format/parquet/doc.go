// Package parquet reads Parquet files into vectors.
//
// A file is row groups, a row group has one chunk for each column, and a chunk is pages:
//
//	PAR1 | chunk | chunk | ... | footer | footer's length | PAR1
//	chunk:     [header, dictionary page] header, data page, header, data page, ...
//	data page: [definition levels: 0 for NULL, 1 for a value] the values, without the NULLs
//
// [Open] parses and checks a footer, and maps its schema to types as Spark does. [File.Column]
// reconciles a stored column with the type that its table has; statistics are read only through
// the result. A large footer is not held: a [GroupReader] decodes its row groups from the file as they are wanted.
//
// A [Scanner] turns a row group into batches of [Rows], which are handles: a page is read and decompressed
// when a row of it is first loaded, and not at all otherwise. Only the page headers of text columns are
// read ahead, to keep the text of a batch near [vector.BatchBytes].
//
// A scanner holds one page and one dictionary of each column, charged to its account. Values are
// views of the page wherever the page has them in a vector's layout, and dictionary pages give coded
// vectors that share one dictionary for the chunk.
//
// The format puts no bound on a page, so [Options] do. A page above PageBytes is decompressed and decoded
// through small windows. Above HoldBytes, a dictionary is decompressed to a spill file and gives flat
// vectors, a page of BYTE_STREAM_SPLIT is spilled too, and text is read ahead for the lengths of its values.
//
// Nor is there a bound on the number of columns. Those whose pages do not fit in ScanBytes are spooled: they take
// turns to decode their coming batches to a spill file, and hold nothing in between. In an object store, a row
// group with more chunks than PrefetchBytes has room for is read through a copy in a spill file.
//
// A nested column has a chunk for each leaf, whose pages start with repetition levels. A pair of levels is
// an entry: a value, or the NULL or empty list above it. Only the leaves that the table's type has are
// read, a window of entries at a time, and rows are assembled from them as package nested encodes them.
// The size of a row shows only in its repetition levels, so these are read ahead.
//
// No input is trusted. Whatever is wrong with a file is an error that names the file and the cause.
package parquet
