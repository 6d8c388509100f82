"""Run one query on Spark, and report what it cost without Spark's start-up.

Rows are printed with tabs between values, or written to --output. The report is JSON.
Spark is in local mode, or is the cluster at --master, of which only the time is known.
With --submitted the query runs on the server of `dovetail submit`.
"""

import argparse
import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession

DEFAULTS = {
    "spark.driver.memory": "8g",
    "spark.log.level": "OFF",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
}
# Loads the classes of the planner, the code generator and the shuffle, which is part of starting.
WARM_UP = "SELECT /*+ MERGE(b) */ count(*) FROM range(1000) a JOIN range(1000) b USING (id)"
JOB_GROUP = "timed"

Rows = list[tuple[str | None, ...]]


def pair(text: str) -> tuple[str, str]:
    key, value = text.split("=", 1)
    return key, value


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sql", required=True)
    parser.add_argument("--report", type=Path, required=True)
    parser.add_argument("--scratch", type=Path, required=True)
    parser.add_argument("--table", type=pair, action="append", default=[])
    parser.add_argument("--conf", type=pair, action="append", default=[])
    parser.add_argument("--threads", default="*")
    parser.add_argument("--output")
    parser.add_argument("--master")
    parser.add_argument("--submitted", action="store_true")
    return parser.parse_args()


@contextmanager
def start_spark(args: argparse.Namespace) -> Iterator[Any]:
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    folders = {
        "spark.local.dir": str(args.scratch),
        "spark.sql.warehouse.dir": str(args.scratch / "warehouse"),
    }
    builder = SparkSession.builder.master(f"local[{args.threads}]")
    spark: Any = builder.config(map=DEFAULTS | folders | dict(args.conf)).getOrCreate()
    jvm = spark.sparkContext._gateway.proc
    try:
        yield spark
    finally:
        spark.stop()
        # The JVM ends with its input. Only a child that was waited for counts in our peak RSS.
        jvm.stdin.close()
        jvm.wait()


def run_query(spark: Any, sql: str, output: str | None) -> Rows:
    frame = spark.sql(sql)
    if output:
        frame.write.parquet(output, compression="snappy")
        return []
    return list(frame.select([frame[name].cast("string") for name in frame.columns]).collect())


def cpu_ns(spark: Any) -> int:
    system = spark._jvm.java.lang.management.ManagementFactory.getOperatingSystemMXBean()
    # The bean's own class is not exported, so the method is taken from its interface.
    interface = spark._jvm.java.lang.Class.forName("com.sun.management.OperatingSystemMXBean")
    return int(interface.getMethod("getProcessCpuTime", None).invoke(system, None))


def spilled_bytes(spark: Any) -> int:
    """What the timed query spilled to disk. Spark does not count its shuffle files as spill."""
    tracker = spark.sparkContext.statusTracker()
    store = spark._jsc.sc().statusStore()
    jobs = (tracker.getJobInfo(job) for job in tracker.getJobIdsForGroup(JOB_GROUP))
    stages = {stage for job in jobs for stage in job.stageIds}
    return sum(store.lastStageAttempt(stage).diskBytesSpilled() for stage in stages)


def last_plan(spark: Any) -> str:
    executions = spark._jsparkSession.sharedState().statusStore().executionsList()
    return str(executions.last().physicalPlanDescription())


def add_views(spark: Any, tables: list[tuple[str, str]]) -> None:
    for name, path in tables:
        if name.endswith("_csv"):
            spark.read.csv(path, header=True, inferSchema=True).createTempView(name)
        else:
            spark.read.parquet(path).createTempView(name)


def prepare(spark: Any, tables: list[tuple[str, str]]) -> None:
    add_views(spark, tables)
    spark.sql(WARM_UP).collect()


def run_locally(args: argparse.Namespace) -> tuple[Rows, dict[str, int | str]]:
    with start_spark(args) as spark:
        prepare(spark, args.table)
        spark.sparkContext.setJobGroup(JOB_GROUP, "the query")
        cpu, wall = cpu_ns(spark), time.perf_counter_ns()
        rows = run_query(spark, args.sql, args.output)
        times = {"wall_ns": time.perf_counter_ns() - wall, "cpu_ns": cpu_ns(spark) - cpu}
        spark._jsc.sc().listenerBus().waitUntilEmpty()
        return rows, {**times, "spilled_bytes": spilled_bytes(spark), "plan": last_plan(spark)}


def run_on_cluster(args: argparse.Namespace) -> tuple[Rows, dict[str, int | str]]:
    spark: Any = SparkSession.builder.remote(args.master).config(map=dict(args.conf)).getOrCreate()
    try:
        prepare(spark, args.table)
        wall = time.perf_counter_ns()
        rows = run_query(spark, args.sql, args.output)
        return rows, {"wall_ns": time.perf_counter_ns() - wall}
    finally:
        spark.stop()


def run_submitted(args: argparse.Namespace) -> tuple[Rows, dict[str, int | str]]:
    """The tables are opened within the time, as they are for `dovetail sql`."""
    spark: Any = SparkSession.builder.config(map=dict(args.conf)).getOrCreate()
    spark.sql("SELECT 1").collect()  # Finishes the client's imports, which are part of starting.
    wall = time.perf_counter_ns()
    add_views(spark, args.table)
    rows = run_query(spark, args.sql, args.output)
    return rows, {"wall_ns": time.perf_counter_ns() - wall}


def main() -> None:
    args = parse_arguments()
    run = run_submitted if args.submitted else run_on_cluster if args.master else run_locally
    rows, report = run(args)
    args.report.write_text(json.dumps(report))
    for row in rows:
        print("\t".join("NULL" if value is None else value for value in row))


if __name__ == "__main__":
    main()
