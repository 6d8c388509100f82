"""A DataFrame keeps what its glob matched, and the definition of a stored view."""
import tempfile

from pyspark.sql import SparkSession

root = tempfile.mkdtemp()
spark = SparkSession.builder.config("spark.sql.warehouse.dir", f"{root}/warehouse").getOrCreate()


def show(label, *frames):
    print(label, [sorted(row[0] for row in frame.select("*").collect()) for frame in frames])


def add(value, folder):
    spark.range(value, value + 1).write.mode("append").parquet(f"{root}/{folder}")


add(1, "days/a")
days = spark.read.parquet(f"{root}/days/*/").cache()
show("cached", days)
add(2, "days/b")
show("new match", days, spark.read.parquet(f"{root}/days/*/"))
add(3, "days/a")
show("old match", days)
spark.catalog.refreshByPath(root)
show("refreshed", days)

add(1, "flat")
files = spark.read.parquet(f"{root}/flat/*.parquet").cache()
show("files", files)
add(2, "flat")
show("more files", files, spark.read.parquet(f"{root}/flat/*.parquet"))

spark.sql("CREATE VIEW inner_view AS SELECT 1 AS a")
spark.sql("CREATE VIEW outer_view AS SELECT a FROM inner_view")
first = spark.table("inner_view")
outer = spark.sql("SELECT * FROM outer_view")
spark.sql("CREATE OR REPLACE VIEW inner_view AS SELECT 2 AS a")
second = spark.table("inner_view").cache()
show("replaced", second, first, outer, spark.table("outer_view"))
spark.sql("CREATE OR REPLACE VIEW inner_view AS SELECT 3 AS a")
spark.sql("CACHE TABLE inner_view")
show("cached view", first, second, spark.table("inner_view"))
spark.sql("DROP VIEW inner_view")
show("dropped", first, outer)
