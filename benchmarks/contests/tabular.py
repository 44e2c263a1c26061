"""CSV and JSON Lines to Arrow and to Parquet, against pyarrow's readers on one core.

pyarrow is given the types, so that it does not spend time on inferring them.
"""

import csv
import json
from collections.abc import Callable, Iterator
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, TextIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet as pq

import rowmill

from ..inputs.files import saved
from ..report.results import Comparison, Timing
from ..timing import Failure, best_of, seconds_of
from .xml import RunSettings, engine_shares

Record = dict[str, Any]
WORDS = ("tide", "salt", "harbour", "lantern", "moss", "quarry", "meadow", "signal")
PROSE = (*WORDS * 8, "so,", '"said"', "Málaga", "end.\nThen")
MONEY = pa.decimal128(38, 2)
TYPES = {
    pa.string(): "string",
    pa.int64(): "integer",
    pa.float64(): "double",
    pa.bool_(): "boolean",
    pa.date32(): "date",
    pa.timestamp("us"): "datetime",
    MONEY: "decimal",
}


class TabularShape(NamedTuple):
    record: Callable[[Random], Record]
    dialect: dict[str, Any] | None = None  # for csv.writer


def phrase(chance: Random, count: int, words: tuple[str, ...] = WORDS) -> str:
    return " ".join(chance.choices(words, k=count))


def sale(chance: Random) -> Record:
    return {
        "no": chance.randrange(10**7),
        "sold": date(2030, 1, 1) + timedelta(chance.randrange(700)),
        "shop": phrase(chance, 1),
        "item": phrase(chance, 3),
        "count": chance.randint(1, 40),
        "price": Decimal(chance.randrange(10**5)).scaleb(-2),
    }


def event(chance: Random) -> Record:
    return {
        "at": datetime(2030, 1, 1) + timedelta(seconds=chance.randrange(10**8)),
        "user": chance.randrange(10**7),
        "action": phrase(chance, 1),
        "page": phrase(chance, 3),
        "is_new": chance.random() < 0.2,
        "seconds": chance.randrange(10**5) / 100,
    }


def point(chance: Random) -> Record:
    return {"sensor": chance.randrange(1000), "value": round(chance.gauss(), 4)}


def wide(chance: Random) -> Record:
    groups = (
        (chance.randrange(10**4), phrase(chance, 1), chance.random()) for _ in range(40)
    )
    return {f"field_{n}_{m}": v for n, g in enumerate(groups) for m, v in enumerate(g)}


def sparse(chance: Random) -> Record:
    return dict(chance.sample(list(wide(chance).items()), 12))


def post(chance: Random) -> Record:
    return {
        "no": chance.randrange(10**7),
        "title": phrase(chance, 6),
        "body": phrase(chance, chance.randint(20, 300), PROSE),
    }


def order(chance: Random) -> Record:
    address = {"city": phrase(chance, 1), "postcode": f"{chance.randrange(10**5):05}"}
    return {
        "ref": chance.randrange(10**7),
        "tags": chance.sample(WORDS, chance.randint(1, 3)),
        "customer": {"number": chance.randrange(10**6), "address": address},
        "lines": [point(chance) for _ in range(chance.randint(1, 5))],
    }


CSV_SHAPES = {
    "sales": TabularShape(sale),
    "narrow": TabularShape(point),
    "wide": TabularShape(wide),
    "sparse": TabularShape(sparse),
    "quoted": TabularShape(sale, {"quoting": csv.QUOTE_ALL}),
    "crlf": TabularShape(event, {"lineterminator": "\r\n"}),
    "prose": TabularShape(post),
}
JSON_SHAPES = {
    "events": TabularShape(event),
    "narrow": TabularShape(point),
    "wide": TabularShape(wide),
    "sparse": TabularShape(sparse),
    "nested": TabularShape(order),
    "crlf": TabularShape(event, {"lineterminator": "\r\n"}),
    "prose": TabularShape(post),
}


def schema_of(shape: TabularShape) -> pa.Schema:
    chance = Random(0)
    fields = pa.array([shape.record(chance) for _ in range(300)]).type
    return pa.schema(
        field.with_type(MONEY) if pa.types.is_decimal(field.type) else field
        for field in fields
    )


def leaves(rows: pa.Table) -> pa.Table:
    """With a column such as `customer.number` for each field of a struct."""
    while any(map(pa.types.is_struct, rows.schema.types)):
        rows = rows.flatten()
    return rows


def has_rows(type_: pa.DataType) -> bool:
    return pa.types.is_list(type_) and pa.types.is_struct(type_.value_type)


class CsvFormat:
    name, extension, target, shapes = "CSV", "csv", 0.6, CSV_SHAPES

    def descriptor(self, schema: pa.Schema) -> str:
        columns = (f'<COLUMN FIELD="{f.name}" TYPE="{TYPES[f.type]}"/>' for f in schema)
        return f"""<TEXTLOADFORMAT><TABLELIST><TABLE NAME="rows"><ROW>
            <COLUMNLIST SEPARATOR="," QUOTE='"' HEADER="true">{"".join(columns)}
            </COLUMNLIST></ROW></TABLE></TABLELIST></TEXTLOADFORMAT>"""

    def writer(
        self, file: TextIO, schema: pa.Schema, dialect: dict[str, Any]
    ) -> Callable[[Record], object]:
        writer = csv.DictWriter(file, schema.names, **dialect)
        writer.writeheader()
        return lambda record: writer.writerow(
            {key: spelled(value) for key, value in record.items()}
        )

    def read(self, path: Path, shape: TabularShape, schema: pa.Schema) -> pa.Table:
        return pyarrow.csv.read_csv(
            path,
            pyarrow.csv.ReadOptions(use_threads=False),
            pyarrow.csv.ParseOptions(newlines_in_values=shape.record is post),
            pyarrow.csv.ConvertOptions(column_types=schema, strings_can_be_null=True),
        )


class JsonLinesFormat:
    name, extension, target, shapes = "JSON Lines", "jsonl", 0.5, JSON_SHAPES

    def descriptor(self, schema: pa.Schema) -> str:
        tables = self.table("rows", "", schema)
        return f"<JSONLOADFORMAT><TABLELIST>{tables}</TABLELIST></JSONLOADFORMAT>"

    def table(self, name: str, node: str, schema: pa.Schema) -> str:
        columns = tables = ""
        for field in leaves(schema.empty_table()).schema:
            key, type_ = field.name, field.type
            if has_rows(type_):
                tables += self.table(key, f'NODE="{key}"', pa.schema(type_.value_type))
                continue
            kind = (
                'LIST="true"' if pa.types.is_list(type_) else f'TYPE="{TYPES[type_]}"'
            )
            columns += f'<COLUMN NAME="{key.replace(".", "_")}" NODE="{key.replace(".", "/")}" {kind}/>'
        tables = tables and f"<TABLELIST>{tables}</TABLELIST>"
        row = f"<ROW {node}><COLUMNLIST>{columns}</COLUMNLIST>{tables}</ROW>"
        return f'<TABLE NAME="{name}">{row}</TABLE>'

    def writer(
        self, file: TextIO, schema: pa.Schema, dialect: dict[str, Any]
    ) -> Callable[[Record], object]:
        dumps = partial(json.dumps, default=spelled, ensure_ascii=False)
        return lambda record: file.write(dumps(record) + dialect["lineterminator"])

    def read(self, path: Path, shape: TabularShape, schema: pa.Schema) -> pa.Table:
        return pyarrow.json.read_json(
            path,
            pyarrow.json.ReadOptions(use_threads=False),
            pyarrow.json.ParseOptions(explicit_schema=schema),
        )


def spelled(value: object) -> str:
    if isinstance(value, date):
        return value.isoformat()
    return str(value).lower() if isinstance(value, bool) else str(value)


def check_columns(ours: dict[str, pa.Table], name: str, theirs: pa.Table) -> None:
    theirs = leaves(theirs)
    for key, values in zip(theirs.column_names, theirs.columns, strict=True):
        if has_rows(values.type):
            children = pa.Table.from_struct_array(pc.list_flatten(values))
            parents = pc.add(pc.list_parent_indices(values), 1)
            check_columns(ours, key, children.append_column("PARENT_ID", parents))
        elif not ours[name][key.replace(".", "_")].cast(values.type).equals(values):
            raise Failure(f"{name}.{key} differs from pyarrow's")


def timings(
    format_: CsvFormat | JsonLinesFormat, name: str, folder: Path, settings: RunSettings
) -> Iterator[Timing]:
    shape, chance = format_.shapes[name], Random(1)
    schema, path = schema_of(shape), folder / f"{name}.{format_.extension}"
    with path.open("w", encoding="utf-8", newline="") as file:
        dialect = {"lineterminator": "\n"} | (shape.dialect or {})
        write = format_.writer(file, schema, dialect)
        records = [shape.record(chance) for _ in range(5000)]
        while file.tell() < settings.size * 1e6 / 2:
            for _ in range(20):
                write(chance.choice(records))
    descriptor = saved(folder / f"{name}.load.xml", format_.descriptor(schema))
    parser, out = rowmill.compile(descriptor=descriptor), folder / name
    parser.to_arrow(path, engine="scanner")  # which compiles the kernels, if need be
    to_arrow = partial(parser.to_arrow, path, threads=1)
    load = partial(
        rowmill.load, path, out, descriptor=descriptor, if_exists="replace", threads=1
    )
    read = partial(format_.read, path, shape, schema)

    def read_and_write() -> None:
        pq.write_table(read(), folder / "peer.parquet")

    tables = to_arrow()
    check_columns(tables, "rows", read())
    load()
    check_columns(
        {n: pq.read_table(out / f"{n}.parquet") for n in tables}, "rows", read()
    )
    del tables
    calls = to_arrow, read, load, read_and_write
    seconds = best_of(settings.repeat, *(partial(seconds_of, call) for call in calls))
    megabytes, shares = path.stat().st_size / 1e6, engine_shares(parser.engine_bytes)
    reading = Comparison(f"to_arrow, {format_.name}", "pyarrow", format_.target)
    loading = Comparison(f"load, {format_.name}", "pyarrow, to Parquet", format_.target)
    yield Timing(
        reading, name, True, megabytes, seconds[0], seconds[1], {"Engines": shares}
    )
    yield Timing(loading, name, True, megabytes, seconds[2], seconds[3])


def against_pyarrow(
    format_: CsvFormat | JsonLinesFormat, settings: RunSettings
) -> Iterator[Timing]:
    for name in format_.shapes:
        with TemporaryDirectory() as folder:
            yield from timings(format_, name, Path(folder), settings)
