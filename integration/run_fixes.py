"""Runs the doctor's fixes from standard input, and prints as JSON what went wrong with each."""

import json
import sys
from collections import Counter
from contextlib import redirect_stdout
from functools import cache
from typing import Any

from pyspark.sql import DataFrame, SparkSession

HELPER_COLUMNS = ("salt", "bin")


def rows_of(frame: DataFrame) -> Counter[tuple[Any, ...]]:
    kept = [i for i, name in enumerate(frame.columns) if name not in HELPER_COLUMNS]
    return Counter(tuple(row[i] for i in kept) for row in frame.collect())


@cache
def rows_of_query(spark: SparkSession, sql: str) -> Counter[tuple[Any, ...]]:
    return rows_of(spark.sql(sql))


def drop_copies(spark: SparkSession) -> None:
    for table in spark.sql("SHOW TABLES LIKE '*_bucketed|*_retyped'").collect():
        spark.sql(f"DROP TABLE {table.tableName}")


def check(spark: SparkSession, fix: dict[str, str]) -> str:
    """Runs both forms of a fix. If it has an original, they must give the rows of that."""
    frames = [spark.sql(statement) for statement in fix["SQL"].removesuffix(";").split(";\n")]
    drop_copies(spark)
    names: dict[str, Any] = {"spark": spark}
    with redirect_stdout(sys.stderr):
        exec(fix["PySpark"], names)
    drop_copies(spark)
    if not fix["Original"]:
        frames[-1].collect()
        return ""
    want = rows_of_query(spark, fix["Original"])
    got = [rows_of(frame) for frame in (frames[-1], names["joined"])]
    if want and got == [want, want]:
        return ""
    return f"{want.total()} rows became {got[0].total()} in SQL and {got[1].total()} in PySpark"


def main() -> None:
    spark = (
        SparkSession.builder.master("local[2]")
        .config("spark.sql.warehouse.dir", sys.argv[1])
        .config("spark.sql.shuffle.partitions", "2")
        .config("spark.sql.adaptive.enabled", "false")
        .config("spark.sql.codegen.wholeStage", "false")
        .config("spark.ui.enabled", "false")
        .getOrCreate()
    )
    work = json.load(sys.stdin)
    for statement in work["Setup"]:
        spark.sql(statement)
    print(json.dumps([check(spark, fix) for fix in work["Fixes"]]))


main()
