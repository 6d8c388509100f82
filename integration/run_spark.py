"""Runs the JSON list of statements on standard input, and prints the rows of each as JSON.

A statement that starts with "# python" is PySpark, which leaves its result in `frame`.
"""

import json
import sys
from typing import Any

from pyspark.sql import DataFrame, SparkSession


def run(spark: SparkSession, statement: str) -> DataFrame:
    if not statement.startswith("# python"):
        return spark.sql(statement)
    names: dict[str, Any] = {"spark": spark}
    exec(statement, names)
    frame: DataFrame = names["frame"]
    return frame


def main() -> None:
    spark = (
        SparkSession.builder.master("local[2]")
        .config("spark.sql.warehouse.dir", sys.argv[1])
        .config("spark.ui.enabled", "false")
        .getOrCreate()
    )
    results = []
    for statement in json.load(sys.stdin):
        frame = run(spark, statement)
        texts = frame.select([frame[name].cast("string") for name in frame.columns]).collect()
        results.append(["\t".join("NULL" if v is None else v for v in row) for row in texts])
    print(json.dumps(results))


main()
