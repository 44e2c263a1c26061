"""JSON: a generated module against pandas.json_normalize; Arrow against pyarrow."""

import json
import random
from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ..inputs.files import Input, ShapeFiles, saved
from ..report.results import Comparison, Finding, Note
from ..timing import ROWMILL, Failure, best_of, run, seconds_of
from .tabular import JsonLinesFormat, against_pyarrow
from .xml import RunSettings, timed

JSON = Comparison("generated read(), JSON", "json.loads and pandas.json_normalize", 2)
CITIES = ("Bergen", "Graz", "Lyon", "Málaga", "Tartu")
DESCRIPTOR = """\
<JSONLOADFORMAT><TABLELIST><TABLE NAME="orders"><ROW NODE="orders" KEY="ref">
  <COLUMNLIST>
    <COLUMN NODE="ref" TYPE="integer"/>
    <COLUMN NODE="status"/>
    <COLUMN NODE="paid" TYPE="boolean"/>
    <COLUMN NODE="tags" LIST="true"/>
    <COLUMN NODE="customer/number" NAME="customer_number" TYPE="integer"/>
    <COLUMN NODE="customer/address/city" NAME="customer_address_city"/>
    <COLUMN NODE="customer/address/postcode" NAME="customer_address_postcode"/>
  </COLUMNLIST>
  <TABLELIST><TABLE NAME="lines"><ROW NODE="lines"><COLUMNLIST>
    <COLUMN NODE="sku"/>
    <COLUMN NODE="quantity" TYPE="integer"/>
    <COLUMN NODE="price/amount" NAME="price_amount" TYPE="double"/>
    <COLUMN NODE="price/currency" NAME="price_currency"/>
  </COLUMNLIST></ROW></TABLE></TABLELIST>
</ROW></TABLE></TABLELIST></JSONLOADFORMAT>
"""


def order(ref: int, rng: random.Random) -> dict[str, Any]:
    address = {"city": rng.choice(CITIES), "postcode": f"{rng.randrange(10**5):05}"}
    return {
        "ref": ref,
        "status": rng.choice(("open", "packed", "shipped")),
        "paid": rng.random() < 0.8,
        "tags": rng.sample(("gift", "rush", "trade", "fragile"), rng.randrange(3)),
        "customer": {"number": rng.randrange(10**6), "address": address},
        "lines": [
            {
                "sku": f"SKU-{rng.randrange(10**5)}",
                "quantity": rng.randrange(1, 20),
                "price": {"amount": rng.randrange(10**4) / 100, "currency": "EUR"},
            }
            for _ in range(rng.randrange(1, 6))
        ],
    }


def orders_file(path: Path, megabytes: float) -> Input:
    rng = random.Random(0)
    with path.open("wb") as file:
        file.write(b'{"orders": [' + json.dumps(order(0, rng)).encode())
        while file.tell() < megabytes * 1e6:
            file.write(b",\n" + json.dumps(order(file.tell(), rng)).encode())
        file.write(b"]}")
    return Input(path, path.stat().st_size / 1e6)


def normalized(path: Path) -> dict[str, Any]:
    pandas = import_module("pandas")
    orders = json.loads(path.read_bytes())["orders"]
    return {
        "orders": pandas.json_normalize(orders, sep="_").drop(columns="lines"),
        "lines": pandas.json_normalize(orders, "lines", "ref", sep="_"),
    }


def json_contest(case: ShapeFiles, settings: RunSettings) -> Iterator[Finding]:
    yield from against_pyarrow(JsonLinesFormat(), settings)
    if not find_spec("pandas"):
        yield Note("json leaves out pandas, which is not installed.")
        return
    input = orders_file(case.folder / "orders.json", settings.size / 5)
    load = saved(case.folder / "json.load.xml", DESCRIPTOR)
    run([*ROWMILL, "generate", "-d", load, "-o", case.folder / "json_parser.py"])
    module = case.imported("json_parser")
    tables = module.read(input.path)
    for name, frame in normalized(input.path).items():
        for column in frame:
            field = "PARENT_ID" if (name, column) == ("lines", "ref") else column
            if [getattr(row, field) for row in tables[name]] != list(frame[column]):
                raise Failure(f"{name}.{column} differs from pandas's")
    del tables, frame
    ours, theirs = best_of(
        settings.repeat,
        lambda: seconds_of(lambda: module.read(input.path)),
        lambda: seconds_of(lambda: normalized(input.path)),
    )
    yield timed(JSON, case, input, ours, theirs)
