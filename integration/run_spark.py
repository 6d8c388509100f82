"""Runs the JSON list of statements on standard input, and prints the rows of each as JSON."""

import json
import sys

from pyspark.sql import SparkSession


def main() -> None:
    spark = (
        SparkSession.builder.master("local[2]")
        .config("spark.sql.warehouse.dir", sys.argv[1])
        .config("spark.ui.enabled", "false")
        .getOrCreate()
    )
    results = []
    for statement in json.load(sys.stdin):
        frame = spark.sql(statement)
        texts = frame.select([frame[name].cast("string") for name in frame.columns]).collect()
        results.append(["\t".join("NULL" if v is None else v for v in row) for row in texts])
    print(json.dumps(results))


main()
