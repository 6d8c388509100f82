"""Answers requests from real Spark: a line of JSON in, and a line of JSON out."""

import json
import logging
import sys
from typing import Any

from pyspark.sql import SparkSession


def begin_file(root: SparkSession, folder: str) -> SparkSession:
    """Returns a new session with an empty warehouse, whose relative paths start at the folder."""
    for database in root.catalog.listDatabases():
        if database.name != "default":
            root.sql(f"DROP DATABASE `{database.name}` CASCADE")
    for table in root.catalog.listTables():
        kind = "VIEW" if table.tableType == "VIEW" else "TABLE"
        root.sql(f"DROP {kind} `{table.name}`")
    context: Any = root.sparkContext
    hadoop = context._jvm.org.apache.hadoop.fs
    disk = hadoop.FileSystem.getLocal(context._jsc.hadoopConfiguration())
    disk.setWorkingDirectory(hadoop.Path(folder))
    return root.newSession()


def run(spark: SparkSession, sql: str, as_text: bool) -> dict[str, Any]:
    frame = spark.sql(sql)
    columns = [f"{field.name} {field.dataType.simpleString()}" for field in frame.schema]
    if not as_text:
        frame.collect()
        return {}
    numbered = frame.toDF(*(f"_{i}" for i in range(len(columns))))
    texts = numbered.select([numbered[name].cast("string") for name in numbered.columns])
    return {"Columns": columns, "Rows": [list(row) for row in texts.collect()]}


def main() -> None:
    logging.disable()  # PySpark would log each error that a file expects.
    root = (
        SparkSession.builder.master("local[1]")
        .config("spark.sql.warehouse.dir", sys.argv[1])
        .config("spark.sql.session.timeZone", "UTC")
        .config("spark.sql.shuffle.partitions", "2")
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .config("spark.log.level", "OFF")
        .getOrCreate()
    )
    spark = root
    print(json.dumps({"Version": root.version}), flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        answer: dict[str, Any] = {}
        try:
            if request["Folder"]:
                spark = begin_file(root, request["Folder"])
            else:
                answer = run(spark, request["SQL"], request["AsText"])
        except Exception as error:  # The JVM's errors arrive as several unrelated classes.
            answer = {"Error": str(error) or repr(error)}
        print(json.dumps(answer), flush=True)


main()
