"""A column of another DataFrame raises where it is used, unless Spark finds it there too."""
from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.getOrCreate()
rows = spark.createDataFrame([(1, "a")], "id long, x string")
other = spark.range(2).withColumn("y", F.lit("b"))
wider = rows.withColumn("z", F.lit(1))
rows.createOrReplaceTempView("rows")
viewed = spark.table("rows")

for label, make in {
    "select": lambda: rows.select(other["y"]),
    "same name": lambda: rows.select(other["id"]),
    "filter": lambda: rows.filter(other.y == "b"),
    "withColumn": lambda: rows.withColumn("n", other.id + 1),
    "sort": lambda: rows.orderBy(other.y),
    "group": lambda: rows.groupBy(other.y).count(),
    "join": lambda: rows.join(wider.alias("w"), rows.x == other.y),
    "added later": lambda: rows.select(wider.z),
    "shared": lambda: rows.select(wider.id),
    "shared through a view": lambda: viewed.select(rows.id),
    "drop": lambda: rows.drop(other.y),
}.items():
    try:
        make()
        print(label, "works")
    except AnalysisException:
        print(label, "raises")
