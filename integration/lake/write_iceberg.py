"""Writes Iceberg tables with pyiceberg into the folder that is its argument."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
from cases import SCHEMA, Cases, rows
from pyiceberg import transforms
from pyiceberg.catalog.memory import InMemoryCatalog
from pyiceberg.types import DoubleType, LongType, StringType


def by_value(transform: Any, source: Any) -> Callable[[Any], Any]:
    """Transforms an array with pyiceberg's own function of one value."""
    apply = transform.transform(source)
    return lambda array: pa.array([apply(value) for value in array.to_pylist()], pa.int32())


class Writer:
    def __init__(self, folder: Path) -> None:
        self.cases = Cases(folder)
        self.catalog = InMemoryCatalog("test", warehouse=f"file://{folder}")
        self.catalog.create_namespace("db")

    def create(self, name: str, spec: dict[str, Any], version: int = 2) -> Any:
        table = self.catalog.create_table(
            f"db.{name}", SCHEMA, properties={"format-version": str(version)}
        )
        with table.update_spec() as update:
            for column, transform in spec.items():
                update.add_field(column, transform)
        return table

    def note(self, name: str, table: Any, snapshot: int | None = None) -> None:
        clause = "" if snapshot is None else f" VERSION AS OF {snapshot}"
        answer = table.scan(snapshot_id=snapshot).to_arrow()
        self.cases.add(name, f"iceberg.`{table.location()}`{clause}", answer)

    def layouts(self) -> None:
        same, buckets = transforms.IdentityTransform(), transforms.BucketTransform(4)
        specs: dict[str, dict[str, Any]] = {
            "plain": {},
            "cities": {"city": same},
            "numbers": {"small": same, "flag": same, "price": same},
            "times": {"day": same, "at": same, "wall": same},
            "days": {"at": transforms.DayTransform(), "day": transforms.MonthTransform()},
            "buckets": {"id": buckets},
            "text_buckets": {"city": buckets},
            "decimal_buckets": {"price": buckets},
            "date_buckets": {"day": buckets},
        }
        for name, spec in specs.items():
            table = self.create(name, spec, version=1 if name == "cities" else 2)
            table.append(rows(0, 12))
            table.append(rows(12, 24))
            self.note(name, table)
        for name in ["cities", "buckets"]:  # the other sides of joins
            table = self.create(f"few_{name}", specs[name])
            table.append(pa.concat_tables([rows(5, 7), rows(50, 51)]))
            self.note(f"few_{name}", table)

    def history(self) -> None:
        table = self.create("history", {})
        table.append(rows(0, 10))
        with table.update_spec() as update:
            update.add_identity("city")
        table.append(rows(10, 30))
        table.delete("id < 3 OR id = 17")
        with table.update_schema() as update:
            update.delete_column("raw")
            update.rename_column("point.label", "title")
            update.update_column("small", LongType())
            update.update_column("ratio", DoubleType())
            update.move_first("tags")
        with table.update_schema() as update:
            update.add_column("raw", StringType())
            update.add_column(("path", "z"), LongType())
        table.append(table.scan(row_filter="id > 25").to_arrow())
        self.note("history", table)
        for number, snapshot in enumerate(table.snapshots()):
            self.note(f"snapshot_{number}", table, snapshot.snapshot_id)

    def imported(self) -> None:
        table, path = self.create("imported", {}), self.cases.folder / "without_ids"
        pq.write_table(rows(0, 24), path)
        table.add_files([f"file://{path}"])
        with table.update_schema() as update:
            update.rename_column("raw", "bytes")
        # pyiceberg would read a NULL list of structs as an empty one.
        answer = rows(0, 24).rename_columns({"raw": "bytes"})
        self.cases.add("imported", f"iceberg.`{table.location()}`", answer)

    def uuids(self) -> None:
        ids = [UUID(int=n * 0x0123456789ABCDEF0123456789ABCDEF) for n in range(5)]
        data = rows(0, 5)
        stored = data.append_column("u", pa.array([u.bytes for u in ids], pa.uuid()))
        table = self.catalog.create_table("db.uuids", stored.schema)
        table.append(stored)
        spelled = data.append_column("u", pa.array([str(u) for u in ids]))
        self.cases.add("uuids", f"iceberg.`{table.location()}`", spelled)


def main() -> None:
    # For arrays, these transforms need pyiceberg-core, which is a separate package.
    for kind in [transforms.BucketTransform, transforms.DayTransform, transforms.MonthTransform]:
        kind.pyarrow_transform = by_value
    writer = Writer(Path(sys.argv[1]))
    writer.layouts()
    writer.history()
    writer.imported()
    writer.uuids()


if __name__ == "__main__":
    main()
