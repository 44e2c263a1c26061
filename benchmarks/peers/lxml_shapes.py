"""The lxml peer: for each generated shape, the loop that a careful programmer writes.

Each streams a file, finds children by name and not by position, allows for what is optional,
and yields rowmill's tuples. None calls `find` or `findtext`, which are slower.
"""

import gzip
from collections.abc import Iterator
from contextlib import nullcontext
from datetime import date, datetime
from decimal import Decimal
from itertools import count
from pathlib import Path
from typing import Any

from lxml import etree

from ..inputs.trees import NAMESPACE

Rows = Iterator[tuple[str, tuple[Any, ...]]]
Source = Path | bytes  # a file to stream, or one small document
Schema = etree.XMLSchema | None
TRUE = ("true", "1")
FASTEST: dict[str, Any] = {"remove_blank_text": True, "collect_ids": False}
TRADE_TAGS = [
    f"{{{NAMESPACE}}}{name}"
    for name in ("Trade", "Reference", "Name", "Country", "Amount", "Units")
]
PARSER = etree.XMLParser(**FASTEST)


def records(source: Source, schema: Schema, *tags: str) -> Iterator[Any]:
    """The elements with these tags. A small document is quicker to parse whole."""
    if isinstance(source, bytes):
        return etree.fromstring(source, PARSER).iter(*tags)
    return _streamed(source, schema, tags)


def _streamed(path: Path, schema: Schema, tags: tuple[str, ...]) -> Iterator[Any]:
    """Each such element once it is whole. It is then freed, with all before it."""
    with gzip.open(path) if path.suffix == ".gz" else nullcontext(str(path)) as source:
        for _, element in etree.iterparse(source, tag=tags, schema=schema, **FASTEST):
            yield element
            element.clear()
            while element.getprevious() is not None:
                del element.getparent()[0]


def products(source: Source, schema: Schema) -> Rows:
    for key, product in enumerate(records(source, schema, "product"), 1):
        text = {child.tag: child.text or "" for child in product}
        yield "products", (
            int(product.get("number")),
            text["sku"],
            text["name"],
            text["category"],
            float(text["price"]),
            float(text["weight"]),
            int(text["stock"]),
            text["active"] in TRUE,
            text["origin"],
            text.get("note"),
            key,
        )


def customers(source: Source, schema: Schema) -> Rows:
    order_key = line_key = 0
    for key, customer in enumerate(records(source, schema, "customer"), 1):
        text = {child.tag: child.text or "" for child in customer}
        number = int(customer.get("number"))
        yield "customers", (number, text["name"], text["city"], text["country"], key)
        for order in customer.iter("order"):
            order_key += 1
            text = {child.tag: child.text or "" for child in order}
            yield "orders", (
                int(order.get("number")),
                text["status"],
                float(text["total"]),
                text.get("comment"),
                order_key,
                key,
            )
            for line in order.iter("line"):
                line_key += 1
                text = {child.tag: child.text or "" for child in line}
                quantity, price = int(text["quantity"]), float(text["price"])
                yield "lines", (text["sku"], quantity, price, line_key, order_key)


def readings(source: Source, schema: Schema) -> Rows:
    for key, reading in enumerate(records(source, schema, "reading"), 1):
        get = reading.get
        yield "readings", (
            int(get("number")),
            get("station"),
            float(get("lat")),
            float(get("lon")),
            float(get("value")),
            get("unit"),
            int(get("samples")),
            get("checked") in TRUE,
            get("remark"),
            key,
        )


def articles(source: Source, schema: Schema) -> Rows:
    for key, article in enumerate(records(source, schema, "article"), 1):
        text = {child.tag: child.text or "" for child in article}
        number = int(article.get("number"))
        yield "articles", (number, text["title"], text["author"], text["body"], key)


def trades(source: Source, schema: Schema) -> Rows:
    record, *wanted = TRADE_TAGS
    for key, trade in enumerate(records(source, schema, record), 1):
        # All are required, so the schema fixes their order: one pass in C finds them.
        reference, buyer, _, _, country, amount, units = trade.iter(*wanted)
        yield "trades", (
            reference.text or "",
            buyer.text or "",
            country.text or "",
            float(amount.text),
            amount.get("currency"),
            int(units.text),
            key,
        )


def invoices(folder: Path, schema: Schema) -> Rows:
    """Small documents are quicker to parse whole, with one parser."""
    parser, item_keys = etree.XMLParser(schema=schema, **FASTEST), count(1)
    for key, path in enumerate(sorted(folder.iterdir()), 1):
        root: Any = etree.fromstring(path.read_bytes(), parser)
        part = {child.tag: child for child in root}
        seller = {child.tag: child.text or "" for child in part["seller"]}
        buyer = {child.tag: child.text or "" for child in part["buyer"]}
        yield "invoices", (
            part["number"].text or "",
            date.fromisoformat(part["issued"].text),
            part["currency"].text or "",
            seller["name"],
            seller["country"],
            buyer["name"],
            buyer["country"],
            Decimal(part["total"].text),
            key,
        )
        for item in part["items"]:
            text = {child.tag: child.text or "" for child in item}
            quantity, amount = int(text["quantity"]), Decimal(text["amount"])
            yield "items", (text["description"], quantity, amount, next(item_keys), key)


def payments(source: Source, schema: Schema) -> Rows:
    for key, payment in enumerate(records(source, schema, "payment"), 1):
        text = {child.tag: child.text or "" for child in payment}
        settled = text.get("settled")
        yield "payments", (
            int(payment.get("number")),
            datetime.fromisoformat(text["created"]),
            datetime.fromisoformat(settled) if settled else None,
            date.fromisoformat(text["due"]),
            Decimal(text["amount"]),
            Decimal(text["fee"]),
            Decimal(text["rate"]),
            text["currency"],
            key,
        )
