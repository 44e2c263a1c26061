"""One small feed of orders, which any set of features reshapes, and its expected rows.

Each feature changes the inputs so that they cannot be read rightly without it.
"""

import csv
import importlib
import json
from itertools import count
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import rowmill
from rowmill.cli import main
from stores import DATABASES, Store

SCHEMA = """<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema"
    targetNamespace="urn:feed:{version}" elementFormDefault="qualified">
  <xs:element name="Feed"><xs:complexType>{content}</xs:complexType></xs:element>
</xs:schema>"""
ORDER = """<xs:element name="OrderNo" type="xs:int"/>
  <xs:element name="{buyer}" type="xs:string"/>
  <xs:element name="Lines"><xs:complexType><xs:sequence>
    <xs:element name="Line" minOccurs="0" maxOccurs="unbounded">
      <xs:complexType><xs:sequence>
        <xs:element name="ItemCode"><xs:simpleType><xs:restriction base="xs:string">
          <xs:pattern value="[a-z]+"/>
        </xs:restriction></xs:simpleType></xs:element>
        <xs:element name="Count" type="xs:int"/>
      </xs:sequence></xs:complexType>
    </xs:element>
  </xs:sequence></xs:complexType></xs:element>"""
RUNS = '<xs:sequence maxOccurs="unbounded">{}</xs:sequence>'
ELEMENTS = """<xs:sequence><xs:element name="Order" maxOccurs="unbounded">
  <xs:complexType><xs:sequence>{}</xs:sequence></xs:complexType>
</xs:element></xs:sequence>"""
DESCRIPTOR = """<XMLLOADFORMAT NODE="Feed" {envelope}><TABLELIST>
  <TABLE NAME="orders"><ROW {row} KEY="number">
    <COLUMNLIST>
      <COLUMN NODE="OrderNo" NAME="number"/><COLUMN NODE="{buyer}" NAME="buyer"/>
    </COLUMNLIST>
    <TABLELIST>
      <TABLE NAME="lines"><ROW NODE="Lines/Line"><COLUMNLIST/></ROW></TABLE>
    </TABLELIST>
  </ROW></TABLE>
</TABLELIST></XMLLOADFORMAT>"""
ENVELOPE = """<s:Envelope xmlns:s="urn:soap"><s:Header><OrderNo>0</OrderNo></s:Header>
<s:Body>{}</s:Body></s:Envelope>"""
BUYER_ELEMENTS = {1: "Buyer", 2: "Client"}
MODULE_FORMS = {
    "one-file": [],
    "lean": ["--lean"],
    "installed": ["--runtime", "installed"],
    "shared": ["--runtime", "_pairs_runtime"],
}
module_numbers = count()


class Case:
    """Writes its files to the current folder. `request` is pytest's, for the servers."""

    def __init__(self, features, request):
        self.features, self.request = set(features), request
        self.versions = [1, 1, 1]
        if "versions" in features:
            self.versions = [1, 2, 1]
        self.good = [
            [(1, "Ann", [("tea", 1), ("mug", 2)]), (2, "Bo & Cé", [])],
            [(3, "Di & Ed", [("pot", 3)]), (4, "Flo", [("cup", 4), ("tin", 5)])],
            [(1 if "merge" in features else 5, "Gus", [("jar", 6)])],
        ]
        self.bad = []
        if "rejects" in features:
            self.bad.append((8, "Hal", [("box", 7), ("lid", "many")]))
            if "strict" in features:
                self.bad.append((9, "Ivy", [("BAG", 8)]))
            if "repair" in features:
                self.bad.append((10, "Jo", [("urn</Typo>", 9)]))
        self.schemas = [self.schema(version) for version in sorted(set(self.versions))]
        Path("feed.load.xml").write_text(self.descriptor())

    def schema(self, version):
        order = ORDER.format(buyer=BUYER_ELEMENTS[version])
        content = (RUNS if "unit" in self.features else ELEMENTS).format(order)
        path = Path(f"v{version}.xsd")
        path.write_text(SCHEMA.format(version=version, content=content))
        return str(path)

    def descriptor(self):
        return DESCRIPTOR.format(
            envelope='ENVELOPE="Envelope/Body"' if "envelope" in self.features else "",
            row='UNIT="2"' if "unit" in self.features else 'NODE="Order"',
            buyer="Buyer|Client" if "versions" in self.features else "Buyer",
        )

    def order_xml(self, order, version):
        number, buyer, lines = order
        if "repair" in self.features:
            buyer = buyer.replace("é", "&eacute;")
        else:
            buyer = buyer.replace("&", "&amp;")
        name = BUYER_ELEMENTS[version]
        items = "".join(
            f"<Line><ItemCode>{code}</ItemCode><Count>{amount}</Count></Line>"
            for code, amount in lines
        )
        xml = (
            f"<OrderNo>{number}</OrderNo><{name}>{buyer}</{name}><Lines>{items}</Lines>"
        )
        return xml if "unit" in self.features else f"<Order>{xml}</Order>"

    def documents(self):
        """The second has the bad records, and the last never has an envelope."""
        first, second, third = self.good
        documents = []
        for orders, version in zip(
            [first, [second[0], *self.bad, second[1]], third],
            self.versions,
            strict=True,
        ):
            body = "\n".join(self.order_xml(order, version) for order in orders)
            xml = f'<Feed xmlns="urn:feed:{version}">\n{body}\n</Feed>'
            is_wrapped = "envelope" in self.features and orders is not third
            documents.append(ENVELOPE.format(xml) if is_wrapped else xml)
        return documents

    def expected(self):
        """The orders by number, and how many records are rejected."""
        last = {order[0]: order for orders in self.good for order in orders}
        return sorted(last.values()), len(self.bad)

    def files(self):
        paths = []
        for number, document in enumerate(self.documents()):
            paths.append(f"day-{number}.xml")
            Path(paths[-1]).write_text(document, encoding="utf-8")
        return paths

    def flags(self, **by_feature):
        chosen = [words for name, words in by_feature.items() if name in self.features]
        return [word for words in chosen for word in words.split()]

    def compile_flags(self):
        schemas = [word for path in self.schemas for word in ("-s", path)]
        flags = self.flags(strict="--strict", snake="--names snake")
        return [*schemas, "-d", "feed.load.xml", *flags]

    def through(self, outlet, engine="auto"):
        """What `expected` gives, as read through a module, a parser or a destination."""
        if outlet in MODULE_FORMS:
            return self.read(self.module(outlet), "read", engine)
        if outlet in ("read", "to_arrow"):
            return self.read(self.parser(), outlet, engine)
        return self.load(outlet, engine)

    def parser(self):
        return rowmill.compile(
            self.schemas,
            "feed.load.xml",
            strict="strict" in self.features,
            names="snake" if "snake" in self.features else None,
        )

    def module(self, form):
        name = f"pairs_module_{next(module_numbers)}"
        options = [word.replace("_pairs", f"_{name}") for word in MODULE_FORMS[form]]
        command("generate", *self.compile_flags(), *options, "-o", f"{name}.py")
        importlib.invalidate_caches()
        return importlib.import_module(name)

    def read(self, parser, method, engine):
        rejects, keywords = [], {"engine": engine}
        if "rejects" in self.features:
            keywords["rejects"] = rejects.append
        if "repair" in self.features:
            keywords["repair"] = True
        has_cells, is_nested = "cells" in self.features, "nested" in self.features
        source = rowmill.cells(self.documents()) if has_cells else self.files()
        if method == "to_arrow":
            arrow = parser.to_arrow(source, nested=is_nested, **keywords)
            tables = {name: rows.to_pylist() for name, rows in arrow.items()}
        elif is_nested:
            tables = {"orders": as_dicts(parser.records(source, **keywords))}
        else:
            read = parser.read(source, **keywords)
            tables = {name: as_dicts(rows) for name, rows in read.items()}
        join = "parent_id" if method == "read" else "_parent_id"
        return self.orders(tables, join), len(rejects)

    def load(self, kind, engine):
        """A merge takes two runs, of which the second has all the inputs."""
        flags = self.flags(
            repair="--repair",
            rejects="--rejects bad.jsonl",
            merge="--if-exists merge",
            nested="--nested",
            cells="--cells body",
        )
        target, stored_tables = destination(kind, self.request)
        flags += [*self.compile_flags(), *target]
        for taken in (2, 3) if "merge" in self.features else (3,):
            inputs = self.files()[:taken]
            if "cells" in self.features:
                inputs = ["log.parquet"]
                pq.write_table(pa.table({"body": self.documents()[:taken]}), *inputs)
            command("load", *inputs, *flags, "--engine", engine)
        rejects = Path("bad.jsonl").read_text().splitlines() if self.bad else []
        return self.orders(stored_tables(), "_parent_id"), len(rejects)

    def orders(self, tables, snake_join):
        code, amount, join = "ItemCode", "Count", "PARENT_ID"
        if "snake" in self.features:
            code, amount, join = "item_code", "count", snake_join
        orders = {int(order["number"]): order for order in tables["orders"]}
        assert len(orders) == len(tables["orders"])
        if "nested" not in self.features:
            for order in orders.values():
                order["lines"] = []
            for line in tables["lines"]:
                orders[int(line[join])]["lines"].append(line)
        return [
            (
                number,
                order["buyer"],
                [(n[code], int(n[amount])) for n in order["lines"]],
            )
            for number, order in sorted(orders.items())
        ]


class Refused(Exception):
    """A command ended with an error message."""


def command(*words):
    result = CliRunner().invoke(main, words, catch_exceptions=False)
    if result.exit_code not in (0, 3):
        raise Refused(result.output)


def as_dicts(rows):
    return [
        {
            name: as_dicts(value) if isinstance(value, list) else value
            for name, value in row._asdict().items()
        }
        for row in rows
    ]


def destination(kind, request):
    """The options that name it, and a function that reads its tables back."""
    if kind in (*DATABASES, "parquet"):
        store = Store(kind, request)
        return ["-o", store.target], store.tables
    if kind == "s3":
        bucket = request.getfixturevalue("bucket")
        return ["-o", f"{bucket.url}/out"], lambda: {
            Path(key).stem: bucket.rows(f"out/{key}")
            for key in bucket.keys("out")
            if not key.startswith("_")
        }
    if kind == "xlsx":
        return ["-o", "out.xlsx"], sheets
    return ["-o", "out", "--format", kind], lambda: {
        path.stem: file_rows(path) for path in Path("out").glob(f"*.{kind}")
    }


def sheets():
    tables = {}
    for sheet in pytest.importorskip("openpyxl").load_workbook("out.xlsx"):
        names, *rows = sheet.values
        tables[sheet.title] = [dict(zip(names, row, strict=True)) for row in rows]
    return tables


def file_rows(path):
    lines = path.read_text(encoding="utf-8").splitlines()
    return list(
        csv.DictReader(lines) if path.suffix == ".csv" else map(json.loads, lines)
    )
