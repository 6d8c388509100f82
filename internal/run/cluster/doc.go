// Package cluster is the protocol by which a driver has parts of its stages run on other machines.
// Its subpackages are the parties to it, and what they pass things through:
//
//	driver        implements schedule.Cluster: it divides a job, hands out the parts and gathers their reports
//	worker        runs one part, in a process of its own
//	sparkconnect  starts those processes on the executors of Apache Spark
//	scratch       is the folder that all of them see, and the driver's lease on it
//	wire          is the encoding of assignments and reports
//
// A task, here, is the cluster's: one worker process, which runs a span of the stage's own tasks.
// Driver and workers never talk to each other. One line goes each way, and the rest is in scratch files:
//
//  1. The driver writes the stores that the job reads, unless they are in files already, and then an [Assignment].
//  2. A launcher starts a worker for each task, and gives it a [Task] line that says where the assignment is.
//  3. The worker loads the ranges of the stores that its span reads, and runs it. It writes the rows or the
//     data files that it made, then a [Report], and prints an [Answer] that says where the report is.
//  4. The driver reads the reports in the order of the tasks. Then it removes the assignment, which stops
//     any worker that is still running.
//
// A launcher may run a task several times, even at once. Each attempt names its files apart from all others, and only
// those of the one whose answer reaches the driver are ever read. The names of all files of a job have one prefix,
// by which the driver removes them without knowing what attempts there were.
package cluster
