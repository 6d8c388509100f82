"""A None where the schema allows none is named, and a folder's summary file gives its columns."""

import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.errors import PySparkValueError
from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()

for row, schema in [((None,), "id long not null"), (((None,),), "point struct<x: long not null>")]:
    try:
        spark.createDataFrame([row], schema).show()
    except PySparkValueError as error:
        print(error)

with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    pq.write_table(pa.table({"id": [1, None]}), folder / "part-0.parquet")
    pq.write_metadata(
        pa.schema([("note", pa.string()), ("id", pa.int64())]), folder / "_common_metadata"
    )
    spark.read.option("mergeSchema", "true").parquet(name).show()
    (folder / "part-1.parquet").touch()
    spark.read.parquet(name).show()
    spark.read.schema("id long not null").parquet(name).groupBy("id").count().orderBy("id").show()
