"""Writes Delta Lake tables with deltalake into the folder that is its argument."""

import sys
from pathlib import Path

import pyarrow as pa
from cases import Cases, rows
from deltalake import DeltaTable, QueryBuilder, write_deltalake


def note(cases: Cases, name: str, path: Path, version: int | None = None) -> None:
    table = DeltaTable(path, version=version)
    answer = QueryBuilder().register("t", table).execute("SELECT * FROM t").read_all()
    schema = pa.schema(table.schema().to_arrow())
    clause = "" if version is None else f" VERSION AS OF {version}"
    cases.add(name, f"delta.`{path}`{clause}", pa.table(answer).select(schema.names).cast(schema))


def history(cases: Cases) -> None:
    path = cases.folder / "history"
    features = {"delta.enableDeletionVectors": "true"}
    write_deltalake(path, rows(0, 10), partition_by=["city"], configuration=features)
    write_deltalake(path, rows(10, 30), mode="append")
    DeltaTable(path).delete("id % 4 = 1")
    DeltaTable(path).create_checkpoint()
    DeltaTable(path).update({"amount": "-1.0"}, predicate="id > 20")
    more = rows(30, 40).append_column("added", pa.array(range(10)))
    write_deltalake(path, more, mode="append", schema_mode="merge")
    DeltaTable(path).optimize.compact()
    DeltaTable(path).create_checkpoint()
    write_deltalake(path, more.slice(5), mode="overwrite")
    (path / "_delta_log" / f"{0:020}.json").unlink()
    for version in range(2, 7):
        note(cases, f"version_{version}", path, version)


def main() -> None:
    cases = Cases(Path(sys.argv[1]))
    history(cases)
    layouts = {"plain": [], "numbers": ["small", "flag"], "dates": ["day"], "times": ["at", "wall"]}
    for name, columns in layouts.items():
        for start in range(0, 24, 8):
            data = rows(start, start + 8)
            write_deltalake(cases.folder / name, data, partition_by=columns or None, mode="append")
        note(cases, name, cases.folder / name)


if __name__ == "__main__":
    main()
