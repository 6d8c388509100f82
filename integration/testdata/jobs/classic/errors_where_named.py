"""What is missing raises on the line that names it."""
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.getOrCreate()
rows = spark.range(2).withColumn("s", F.struct(F.lit(1).alias("a")))
other = spark.range(2).withColumn("n", F.col("id") + 1)
chain = rows
for i in range(100):
    chain = chain.withColumn(f"c{i}", rows["id"] + i)

for label, make in {
    "item": lambda: rows["nope"],
    "item in another case": lambda: rows["ID"],
    "field": lambda: rows["s.a"],
    "missing field": lambda: rows["s.b"],
    "ambiguous item": lambda: rows.crossJoin(other)["id"],
    "attribute": lambda: rows.nope,
    "select": lambda: rows.select("nope"),
    "filter": lambda: chain.filter("nope > 1"),
    "filter on a dropped column": lambda: chain.drop("c5").filter("c5 > 1").select("c6"),
    "select a dropped column": lambda: chain.drop("c5").select("c5"),
    "alias": lambda: rows.alias("r").join(other.alias("o"), "id").select("r.s", "o.n"),
    "wrong alias": lambda: rows.alias("r").join(other.alias("o"), "id").select("r.n"),
    "join": lambda: other.join(chain, "nope"),
    "sum": lambda: rows.groupBy().sum("nope"),
    "pivot": lambda: rows.groupBy().pivot("nope"),
    "pivoted": lambda: other.groupBy().pivot("n").count().select("2"),
    "not pivoted": lambda: other.groupBy().pivot("n").count().select("3"),
    "sort": lambda: rows.orderBy("nope"),
    "dropDuplicates": lambda: rows.dropDuplicates(["nope"]),
    "unionByName": lambda: rows.unionByName(other),
    "fillna": lambda: rows.fillna(0, ["nope"]),
    "drop": lambda: rows.drop("nope"),
    "function": lambda: rows.selectExpr("nope(1)"),
    "syntax": lambda: rows.selectExpr("1 +"),
    "outer column": lambda: rows.filter(F.col("n").outer() > 1).select("id"),
    "path": lambda: spark.read.csv("nowhere", schema="a int"),
    "table": lambda: spark.table("nope"),
}.items():
    try:
        make()
        print(label, "works")
    except PySparkException as error:
        print(label, type(error).__name__, error.getCondition())

inner = spark.range(5).filter(F.col("id") < F.col("n").outer())
print(other.select("n").lateralJoin(inner).count(), other.select("n").filter(inner.exists()).count())
