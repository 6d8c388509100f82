"""Prints Spark's own lists of SQL settings and of file options as JSON, for settings_test.go."""

import json
from typing import Any

from pyspark.sql import SparkSession

OPTIONS = {
    "parquet": "execution.datasources.parquet.ParquetOptions",
    "csv": "catalyst.csv.CSVOptions",
    "json": "catalyst.json.JSONOptions",
    "text": "execution.datasources.text.TextOptions",
    "files": "execution.datasources.FileIndexOptions",
}

spark = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate()
jvm: Any = spark._jvm


def scala_object(name: str) -> Any:
    loaded = jvm.org.apache.spark.util.Utils.classForName(
        f"org.apache.spark.sql.{name}$", True, False
    )
    return loaded.getField("MODULE$").get(None)


def items(collection: Any) -> list[Any]:
    return list(jvm.scala.jdk.javaapi.CollectionConverters.asJava(collection.toSeq()))


# These register their settings when they are loaded.
for holder in ["internal.StaticSQLConf", "hive.HiveUtils", "connect.config.Connect"]:
    scala_object(holder)

registry = scala_object("internal.SQLConf")
untouched = jvm.org.apache.spark.sql.internal.SQLConf()
settings = {}
for entry in registry.getConfigEntries().toArray():
    key = entry.key()
    default = untouched.getConfString(key)
    settings[key] = {
        "scope": "static" if registry.isStaticConfigKey(key) else "session",
        "default": default,
    }
    for alias in items(entry.alternatives()):
        settings[alias] = {"scope": "alias", "default": default}
for removed in items(registry.removedSQLConfigs().values()):
    settings[removed.key()] = {"scope": "removed", "default": removed.defaultValue()}

options = {name: items(scala_object(holder).getAllOptions()) for name, holder in OPTIONS.items()}
print(json.dumps({"settings": settings, "options": options}))
