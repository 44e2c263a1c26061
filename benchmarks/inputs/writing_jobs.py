"""Rows to be written, each with a hand-written lxml writer that trusts them."""

from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime, timedelta
from decimal import Decimal
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from random import Random
from typing import Any, NamedTuple, TypeAlias

Row: TypeAlias = dict[str, Any]

EXAMPLES = Path(__file__).parents[2] / "generated_examples"
SCHEMAS = Path(__file__).parents[1] / "written"
NAMESPACE = "urn:example:catalog"
CATALOG, PRODUCT, TITLE, PACK, OFFER, VENDOR, PRICE = (
    f"{{{NAMESPACE}}}{name}"
    for name in ("catalog", "product", "title", "pack", "offer", "vendor", "price")
)
NAMES = ("Marks & Sons", "Müller GmbH", "Acme Tools", "North Star", "Dubois et Fils")
CONTACT_TEXTS = (
    "company",
    "street",
    "town",
    "region",
    "country",
    "phone",
    "email",
    "website",
)
CONTACT_COUNTS = ("floor", "room", "visits", "orders", "points")


class WritingJob(NamedTuple):
    stem: Path  # of its XSD and descriptor
    rows_per_mb: int
    rows: Callable[[Iterable[int]], Iterator[Row]]
    by_hand: Callable[[Iterable[Row], Any], None]  # to an open xmlfile

    @property
    def options(self) -> tuple[str, ...]:
        return "-s", f"{self.stem}.xsd", "-d", f"{self.stem}.load.xml"


def offers(numbers: Iterable[int]) -> Iterator[Row]:
    """Three levels: three to a pack, and two packs to a product."""
    for n in numbers:
        yield {
            "sku": n // 6,
            "title": f"Screws & plugs, size {n // 6 % 977}",
            "barcode": f"{n // 3:013}",
            "units": n // 3 % 50 or None,
            "vendor": f"Vendor number {n * 7 % 1009}",
            "price": Decimal(n * 37 % 100_000).scaleb(-2),
        }


def offers_by_hand(rows: Iterable[Row], out: Any) -> None:
    element, write = out.element, out.write
    with element(CATALOG, nsmap={None: NAMESPACE}):
        for sku, group in groupby(rows, itemgetter("sku")):
            own = list(group)
            with element(PRODUCT, {"sku": str(sku), "offers": str(len(own))}):
                with element(TITLE):
                    write(own[0]["title"])
                packs = groupby(own, itemgetter("barcode", "units"))
                for (barcode, units), inner in packs:
                    attributes = {"barcode": barcode}
                    if units is not None:
                        attributes["units"] = str(units)
                    with element(PACK, attributes):
                        for row in inner:
                            with element(OFFER, {"currency": "EUR"}):
                                with element(VENDOR):
                                    write(row["vendor"])
                                with element(PRICE):
                                    write(str(row["price"]))


def readings(numbers: Iterable[int]) -> Iterator[Row]:
    """One level of attributes, some of them nullable."""
    for n in numbers:
        yield {
            "id": n,
            "station": f"ST{n * 7 % 1009:04}",
            "at": datetime(2030, 1, 1) + timedelta(seconds=n * 7),
            "level": Decimal(n * 37 % 100_000).scaleb(-3),
            "samples": n * 13 % 600,
            "state": ("ok", "low", "high")[n % 3],
            "checked": n % 5 == 0,
            "battery": n * 11 % 101 if n % 4 else None,
            "remark": None if n % 10 else f"drift < {n % 97} mm",
        }


def readings_by_hand(rows: Iterable[Row], out: Any) -> None:
    element, write = out.element, out.write
    with element("readings"):
        for row in rows:
            attributes = {
                "id": str(row["id"]),
                "station": row["station"],
                "at": row["at"].isoformat(),
                "state": row["state"],
                "samples": str(row["samples"]),
                "checked": "true" if row["checked"] else "false",
            }
            if row["battery"] is not None:
                attributes["battery"] = str(row["battery"])
            if row["remark"] is not None:
                attributes["remark"] = row["remark"]
            with element("reading", attributes):
                write(str(row["level"]))


def payments(numbers: Iterable[int]) -> Iterator[Row]:
    """Elements with facets, some optional; text to escape; a count and a sum."""
    for n in numbers:
        yield {
            "batch": f"B{n // 500:06}",
            "due": date(2030, 1, 1) + timedelta(n // 500 % 365),
            "reference": f"E2E-{n:010}",
            "currency": ("EUR", "CHF", "GBP")[n % 3],
            "amount": Decimal(1 + n * 37 % 1_000_000).scaleb(-2),
            "booked": date(2029, 1, 1) + timedelta(n * 7 % 365),
            "name": f"{NAMES[n % 5]} {n * 7 % 1009}",
            "town": f"Town {n % 313}" if n % 3 else None,
            "iban": f"DE{n % 97:02}{n * 7919:018}",
            "note": f"Invoice <{n}>" if n % 2 else None,
        }


def payments_by_hand(rows: Iterable[Row], out: Any) -> None:
    element, write = out.element, out.write
    with element("payments"):
        for batch, group in groupby(rows, itemgetter("batch")):
            own = list(group)
            with element("batch", {"id": batch}):
                with element("count"):
                    write(str(len(own)))
                with element("sum"):
                    write(str(sum(row["amount"] for row in own)))
                with element("due"):
                    write(own[0]["due"].isoformat())
                for row in own:
                    with element("payment"):
                        with element("reference"):
                            write(row["reference"])
                        with element("amount", {"currency": row["currency"]}):
                            write(str(row["amount"]))
                        with element("booked"):
                            write(row["booked"].isoformat())
                        with element("creditor"):
                            with element("name"):
                                write(row["name"])
                            if row["town"] is not None:
                                with element("town"):
                                    write(row["town"])
                            with element("iban"):
                                write(row["iban"])
                        if row["note"] is not None:
                            with element("note"):
                                write(row["note"])


def contacts(numbers: Iterable[int]) -> Iterator[Row]:
    """Optional elements, three in ten of them null, in a new pattern for most rows."""
    chance = Random(0).random
    for n in numbers:
        texts = {name: f"{name} {n * 7 % 100_003}" for name in CONTACT_TEXTS}
        counts = {name: int(chance() * 5000) for name in CONTACT_COUNTS}
        rest = {k: v if chance() > 0.3 else None for k, v in (texts | counts).items()}
        yield {"name": f"Person {n}", **rest}


def contacts_by_hand(rows: Iterable[Row], out: Any) -> None:
    element, write = out.element, out.write
    with element("contacts"):
        for row in rows:
            with element("contact"):
                for name, value in row.items():
                    if value is not None:
                        with element(name):
                            write(str(value))


WRITING_JOBS = {
    "catalog": WritingJob(
        EXAMPLES / "catalog" / "catalog", 10_000, offers, offers_by_hand
    ),
    "readings": WritingJob(SCHEMAS / "readings", 7_000, readings, readings_by_hand),
    "payments": WritingJob(SCHEMAS / "payments", 4_000, payments, payments_by_hand),
    "contacts": WritingJob(SCHEMAS / "contacts", 3_500, contacts, contacts_by_hand),
}
