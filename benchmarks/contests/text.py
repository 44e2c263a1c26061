"""Text: a generated module against ofxparse, rispy and the csv module; Arrow against pyarrow."""

import csv
import random
import runpy
import warnings
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, date, timedelta
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from ..inputs.files import ShapeFiles
from ..report.results import Comparison, Finding, Timing
from ..timing import ROWMILL, Failure, best_of, drain, run, seconds_of
from .tabular import CsvFormat, against_pyarrow
from .xml import RunSettings

WORDS = [
    "tide",
    "salt",
    "harbour",
    "lantern",
    "moss",
    "quarry",
    "meadow",
    "signal",
    "copper",
    "orchard",
]
Rows = Iterable[tuple[Any, ...]]


class TextShape(NamedTuple):
    comparison: Comparison
    share: float  # of the size that is asked for
    row: str  # of its descriptor
    around: tuple[str, str]
    record: Callable[[random.Random, int], str]
    peer: Callable[[Path], Rows]


def phrase(chance: random.Random, words: int) -> str:
    return " ".join(chance.choices(WORDS, k=words))


def day(chance: random.Random) -> date:
    return date(2030, 1, 1) + timedelta(chance.randrange(700))


def transaction(chance: random.Random, number: int) -> str:
    return (
        f"<STMTTRN>\n<TRNTYPE>DEBIT\n<DTPOSTED>{day(chance):%Y%m%d}120000.000[-5:EST]\n"
        f"<TRNAMT>-{chance.randrange(1, 99999) / 100:.2f}\n<FITID>{number}\n"
        f"<NAME>{phrase(chance, 2)}\n<MEMO>{phrase(chance, 5)}\n</STMTTRN>\n"
    )


def by_ofxparse(path: Path) -> Rows:
    from ofxparse import OfxParser  # type: ignore[import-untyped,unused-ignore]

    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        account = OfxParser.parse(file).account
    for t in account.statement.transactions:
        posted = t.date.replace(tzinfo=UTC)
        yield t.type.upper(), posted, t.amount, t.id, t.payee, t.memo, account.number


def reference(chance: random.Random, number: int) -> str:
    lines = [
        ("TY", "JOUR"),
        ("TI", phrase(chance, 9)),
        *(("AU", phrase(chance, 2)) for _ in range(chance.randint(1, 6))),
        ("PY", str(day(chance).year)),
        ("JO", phrase(chance, 3)),
        ("AB", f"{phrase(chance, 40)}\n{phrase(chance, 40)}"),
        *(("KW", phrase(chance, 2)) for _ in range(chance.randint(0, 6))),
        ("DO", f"10.0000/{number}"),
        ("ER", ""),
    ]
    return "".join(f"{name}  - {value}\n" for name, value in lines) + "\n"


def by_rispy(path: Path) -> Rows:
    import rispy  # type: ignore[import-untyped,unused-ignore]

    for entry in rispy.load(path, encoding="utf-8"):
        yield (
            entry["type_of_reference"],
            entry["title"],
            entry["authors"],
            int(entry["year"]),
            entry["journal_name"],
            entry["abstract"],
            entry.get("keywords", []),
            entry["doi"],
        )


def sale(chance: random.Random, number: int) -> str:
    price = chance.randrange(1, 99999) / 100
    item, shop = phrase(chance, 3), phrase(chance, 1)
    return f"{number},{day(chance)},{shop},{item},{chance.randint(1, 40)},{price:.2f}\n"


def by_csv(path: Path) -> Rows:
    with path.open(encoding="utf-8", newline="") as file:
        lines = csv.reader(file)
        next(lines)
        for no, sold, shop, item, count, price in lines:
            yield int(no), date.fromisoformat(sold), shop, item, int(count), Decimal(
                price
            )


SHAPES = {
    "ofx": TextShape(
        Comparison("generated rows(), OFX", "ofxparse", 5, 5),
        0.02,
        """<ROW TAG="STMTTRN"><COLUMNLIST><COLUMN TAG="TRNTYPE"/>
        <COLUMN TAG="DTPOSTED" FORMAT="ofx"/><COLUMN TAG="TRNAMT" TYPE="decimal"/>
        <COLUMN TAG="FITID"/><COLUMN TAG="NAME"/><COLUMN TAG="MEMO"/>
        <COLUMN TAG="ACCTID" OUTER="true"/></COLUMNLIST></ROW>""",
        (
            "OFXHEADER:100\nDATA:OFXSGML\n\n<OFX><BANKMSGSRSV1><STMTTRNRS><STMTRS>"
            "<BANKACCTFROM><ACCTID>0042</BANKACCTFROM><BANKTRANLIST>\n",
            "</BANKTRANLIST></STMTRS></STMTTRNRS></BANKMSGSRSV1></OFX>\n",
        ),
        transaction,
        by_ofxparse,
    ),
    "ris": TextShape(
        Comparison("generated rows(), RIS", "rispy", 1.5, 1.5),
        0.5,
        """<ROW STARTS="TY  -" ENDS="ER  -">
        <COLUMNLIST ASSIGN="  -" CONTINUES="(?![A-Z][A-Z0-9]  -)">
        <COLUMN FIELD="TY"/><COLUMN FIELD="TI"/><COLUMN FIELD="AU" LIST="true"/>
        <COLUMN FIELD="PY" TYPE="integer"/><COLUMN FIELD="JO"/><COLUMN FIELD="AB"/>
        <COLUMN FIELD="KW" LIST="true"/><COLUMN FIELD="DO"/></COLUMNLIST></ROW>""",
        ("", ""),
        reference,
        by_rispy,
    ),
    "csv": TextShape(
        Comparison("generated rows(), delimited", "csv, same conversions", 0.67, 0.67),
        0.5,
        """<ROW><COLUMNLIST SEPARATOR="," QUOTE='"' HEADER="true">
        <COLUMN FIELD="no" TYPE="integer"/><COLUMN FIELD="sold" TYPE="date"/>
        <COLUMN FIELD="shop"/><COLUMN FIELD="item"/><COLUMN FIELD="n" TYPE="integer"/>
        <COLUMN FIELD="price" TYPE="decimal"/></COLUMNLIST></ROW>""",
        ("no,sold,shop,item,n,price\n", ""),
        sale,
        by_csv,
    ),
}


def write_input(path: Path, shape: TextShape, size: float) -> None:
    chance, number, written = random.Random(1), 0, 0
    with path.open("w", encoding="utf-8") as file:
        file.write(shape.around[0])
        while written < size:
            number += 1
            written += file.write(shape.record(chance, number))
        file.write(shape.around[1])


def comparison(
    name: str, shape: TextShape, folder: Path, settings: RunSettings
) -> Timing:
    path, load, module = (folder / f"{name}.{end}" for end in ("txt", "xml", "py"))
    write_input(path, shape, settings.size * shape.share * 1e6)
    tables = f"<TABLELIST><TABLE>{shape.row}</TABLE></TABLELIST>"
    load.write_text(f"<TEXTLOADFORMAT>{tables}</TEXTLOADFORMAT>")
    run([*ROWMILL, "generate", "-d", load, "-o", module])
    rows = runpy.run_path(str(module))["rows"]
    for (_, row), expected in zip(rows(path), shape.peer(path), strict=True):
        if row[:-1] != expected:
            raise Failure(f"{name}: rowmill has {row}, and the peer {expected}")
    ours, theirs = best_of(
        settings.repeat,
        lambda: seconds_of(lambda: drain(rows(path))),
        lambda: seconds_of(lambda: drain(shape.peer(path))),
    )
    return Timing(shape.comparison, name, True, path.stat().st_size / 1e6, ours, theirs)


def text(case: ShapeFiles, settings: RunSettings) -> Iterator[Finding]:
    """It brings its own shapes."""
    with TemporaryDirectory() as folder:
        for name, shape in SHAPES.items():
            yield comparison(name, shape, Path(folder), settings)
    yield from against_pyarrow(CsvFormat(), settings)
