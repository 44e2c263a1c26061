"""Flat rows to three levels of XML, against a hand-written lxml.etree.xmlfile writer."""

import csv
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from lxml import etree

from .contests import Effort
from .inputs import Case
from .results import Finding, Gauge, Lap, Note, Race
from .timing import ROWMILL, Failure, best_of, run, seconds_of, usage_of

WRITE = Race("generated write()", "lxml.etree.xmlfile", 3, 3)
EXAMPLE = Path(__file__).parents[1] / "generated_examples" / "catalog" / "catalog"
COMPILE = ("-s", f"{EXAMPLE}.xsd", "-d", f"{EXAMPLE}.load.xml")
ROWS_PER_MB = 10_000
MEMORY_ROWS_PER_MB = 200_000  # 20 million at the usual size
NAMESPACE = "urn:example:catalog"
CATALOG, PRODUCT, TITLE, PACK, OFFER, VENDOR, PRICE = (
    f"{{{NAMESPACE}}}{name}"
    for name in ("catalog", "product", "title", "pack", "offer", "vendor", "price")
)


def offers(numbers: Iterable[int]) -> Iterator[dict[str, Any]]:
    """Three to a pack, and two packs to a product."""
    for n in numbers:
        yield {
            "sku": n // 6,
            "title": f"Screws & plugs, size {n // 6 % 977}",
            "barcode": f"{n // 3:013}",
            "units": n // 3 % 50 or None,
            "vendor": f"Vendor number {n * 7 % 1009}",
            "price": Decimal(n * 37 % 100_000).scaleb(-2),
        }


def write_with_lxml(rows: Iterable[dict[str, Any]], path: Path) -> None:
    """It trusts the rows to be sorted and valid."""
    xmlfile: Any = vars(etree)["xmlfile"]
    with xmlfile(str(path), encoding="utf-8") as out:
        element, write = out.element, out.write
        out.write_declaration()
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


def writing(case: Case, effort: Effort) -> Iterator[Finding]:
    folder = case.new_output("writing")
    folder.mkdir()
    run([*ROWMILL, "generate", *COMPILE, "--writer", "-o", case.folder / "writer.py"])
    module, ours, theirs = case.imported("writer"), folder / "a.xml", folder / "b.xml"
    rows = list(offers(range(int(effort.size * ROWS_PER_MB))))
    seconds = best_of(
        effort.repeat,
        lambda: seconds_of(lambda: module.write(rows, ours, indent=False)),
        lambda: seconds_of(lambda: write_with_lxml(rows, theirs)),
    )
    if (
        ours.read_bytes().split(b"?>")[1].strip()
        != theirs.read_bytes().split(b"?>")[1].strip()
    ):
        raise Failure("rowmill and lxml wrote different documents")
    yield Lap(WRITE, "catalog", True, ours.stat().st_size / 1e6, seconds[0], seconds[1])
    yield Note("Only rowmill checks what it writes against the XSD.")


def writing_memory(case: Case, effort: Effort) -> Iterator[Finding]:
    folder, count = case.new_output("writing"), int(effort.size * MEMORY_ROWS_PER_MB)
    folder.mkdir()
    orders = {
        "sorted": [range(count)],
        "unsorted": [range(0, count, 2), range(1, count, 2)],
    }
    for order, parts in orders.items():
        with open(folder / "rows.csv", "w", encoding="utf-8", newline="") as file:
            lines = csv.writer(file)
            lines.writerow(next(offers([0])))
            lines.writerows(row.values() for part in parts for row in offers(part))
        output = ("-o", folder / "out.xml", "--if-exists", "replace")
        usage = usage_of([*ROWMILL, "write", *COMPILE, folder / "rows.csv", *output])
        what = f"Peak memory of rowmill write, {count:,} {order} rows"
        yield Gauge(what, "catalog", usage.peak_megabytes, "MB", at_most=500)
