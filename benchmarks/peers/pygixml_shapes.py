"""The pygixml peer for the five core shapes. It holds the whole document in memory."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pygixml

from ..inputs.trees import PREFIX
from .lxml_shapes import TRUE, Rows


def _optional(parent: Any, name: str) -> str | None:
    child = parent.child(name)
    return (child.child_value() or "") if child else None


def products(root: Any) -> Rows:
    for key, product in enumerate(root.children(), 1):
        text = product.child_value
        yield "products", (
            int(product.attribute("number").value),
            text("sku") or "",
            text("name") or "",
            text("category") or "",
            float(text("price")),
            float(text("weight")),
            int(text("stock")),
            text("active") in TRUE,
            text("origin") or "",
            _optional(product, "note"),
            key,
        )


def customers(root: Any) -> Rows:
    order_key = line_key = 0
    for key, customer in enumerate(root.children(), 1):
        text = customer.child_value
        yield "customers", (
            int(customer.attribute("number").value),
            text("name") or "",
            text("city") or "",
            text("country") or "",
            key,
        )
        for order in customer.child("orders").children():
            order_key += 1
            yield "orders", (
                int(order.attribute("number").value),
                order.child_value("status") or "",
                float(order.child_value("total")),
                _optional(order, "comment"),
                order_key,
                key,
            )
            for line in order.child("lines").children():
                line_key += 1
                text = line.child_value
                quantity, price = int(text("quantity")), float(text("price"))
                yield "lines", (text("sku") or "", quantity, price, line_key, order_key)


def readings(root: Any) -> Rows:
    for key, reading in enumerate(root.children(), 1):
        attribute = reading.attribute
        yield "readings", (
            int(attribute("number").value),
            attribute("station").value,
            float(attribute("lat").value),
            float(attribute("lon").value),
            float(attribute("value").value),
            attribute("unit").value,
            int(attribute("samples").value),
            attribute("checked").value in TRUE,
            attribute("remark").value,
            key,
        )


def articles(root: Any) -> Rows:
    for key, article in enumerate(root.children(), 1):
        text = article.child_value
        yield "articles", (
            int(article.attribute("number").value),
            text("title") or "",
            text("author") or "",
            text("body") or "",
            key,
        )


def trades(root: Any) -> Rows:
    """pygixml knows no namespaces, so this relies on the document's prefix."""
    header, reference, parties, buyer, seller, identity, name, address, country = (
        f"{PREFIX}:{each}"
        for each in (
            *("Header", "Reference", "Parties", "Buyer", "Seller"),
            *("Identity", "Name", "Address", "Country"),
        )
    )
    product, terms, notional, amount, units = (
        f"{PREFIX}:{each}"
        for each in ("Product", "Terms", "Notional", "Amount", "Units")
    )
    for key, trade in enumerate(root.child(f"{PREFIX}:Trades").children(), 1):
        party = trade.child(parties).child
        size = trade.child(product).child(terms).child(notional)
        money = size.child(amount)
        yield "trades", (
            trade.child(header).child_value(reference) or "",
            party(buyer).child(identity).child_value(name) or "",
            party(seller).child(identity).child(address).child_value(country) or "",
            float(money.child_value()),
            money.attribute("currency").value,
            int(size.child_value(units)),
            key,
        )


LOOPS: dict[str, Callable[[Any], Rows]] = {
    "flat": products,
    "nested": customers,
    "attributes": readings,
    "text": articles,
    "wide": trades,
}


def rows(shape: str, path: Path) -> Rows:
    document = pygixml.parse_file(str(path))  # its nodes are valid only while it lives
    yield from LOOPS[shape](document.root)
