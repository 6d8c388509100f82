"""A cache serves the same SQL text only while its variables have the same values."""
from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
rows = spark.range(5)
for day in ("1", "2", "1"):
    spark.conf.set("job.day", day)
    queried = spark.sql("SELECT ${job.day} AS day").cache()
    filtered = rows.filter("id = ${job.day}").cache()
    print(queried.collect(), filtered.collect())
