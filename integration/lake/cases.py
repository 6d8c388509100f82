"""Rows to write, and the answers of the library that wrote them."""

import json
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

POINT = pa.struct([("x", pa.int64()), ("label", pa.string())])
SCHEMA = pa.schema(
    [
        ("id", pa.int64()),
        ("small", pa.int32()),
        ("flag", pa.bool_()),
        ("ratio", pa.float32()),
        ("amount", pa.float64()),
        ("price", pa.decimal128(9, 2)),
        ("wide", pa.decimal128(30, 4)),
        ("city", pa.string()),
        ("note", pa.string()),
        ("raw", pa.binary()),
        ("day", pa.date32()),
        ("at", pa.timestamp("us", "UTC")),
        ("wall", pa.timestamp("us")),
        ("point", POINT),
        ("path", pa.list_(POINT)),
        ("tags", pa.map_(pa.string(), pa.int64())),
    ]
)
CITIES = ["Oslo", "São Paulo", "a/b=c", "50% & more", None]


def row(n: int) -> dict[str, Any]:
    if n % 11 == 10:
        return {"id": n}
    wall = datetime(2024, 2, 28) + timedelta(hours=7 * n, microseconds=999)
    return {
        "id": n,
        "small": n % 3 - 1,
        "flag": n % 2 == 0,
        "ratio": n / 10,
        "amount": n * 1.5,
        "price": Decimal(n % 4 * 125 - 130) / 100,
        "wide": Decimal(10**24 + n),
        "city": CITIES[n % 5],
        "note": f"a text that is longer than any statistics keep of it, whoever writes them, {n}",
        "raw": bytes([n, 0, 255]),
        "day": date(1969, 12, 30) + timedelta(days=n % 4),
        "at": wall.replace(tzinfo=UTC),
        "wall": wall,
        "point": {"x": n, "label": str(n)},
        "path": [{"x": i, "label": None} for i in range(n % 3)],
        "tags": [("n", n)],
    }


def rows(start: int, end: int) -> Any:
    return pa.Table.from_pylist([row(n) for n in range(start, end)], SCHEMA)


class Cases:
    """Saves answers as Parquet, and lists in cases.json the relation that must equal each."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.cases: dict[str, dict[str, str]] = {}

    def add(self, name: str, relation: str, answer: Any) -> None:
        path = self.folder / f"{name}.parquet"
        pq.write_table(answer, path)
        self.cases[name] = {"relation": relation, "answer": str(path)}
        (self.folder / "cases.json").write_text(json.dumps(self.cases))
