"""What a shape loads, and how that is said to rowmill and to xml2arrow."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

XML2ARROW_TYPES = {"integer": "Int64", "double": "Float64", "boolean": "Boolean"}


class Column(NamedTuple):
    name: str
    path: str  # from the row's element: "a/b", "a/@b" or "@b"
    type: str = "string"  # as a descriptor's TYPE spells it
    optional: bool = False


class Table(NamedTuple):
    name: str
    path: str  # of the row's element, from its parent's; else from the root's name on
    columns: tuple[Column, ...]
    children: tuple["Table", ...] = ()


Tables = tuple[Table, ...]


def lineages(tables: Tables, ancestors: Tables = ()) -> Iterator[Tables]:
    """Each table, at the end of a tuple of its ancestors."""
    for table in tables:
        yield (*ancestors, table)
        yield from lineages(table.children, (*ancestors, table))


def descriptor(tables: Tables, spells_types: bool) -> str:
    def add_tables(parent: Element, tables: Tables) -> None:
        listed = SubElement(parent, "TABLELIST")
        for table in tables:
            named = SubElement(listed, "TABLE", NAME=table.name)
            row = SubElement(named, "ROW", NODE=table.path)
            columns = SubElement(row, "COLUMNLIST")
            for column in table.columns:
                node, _, attribute = column.path.partition("@")
                settings = {
                    "NAME": column.name,
                    "NODE": node.rstrip("/"),
                    "ATTR": attribute,
                    "TYPE": column.type if spells_types else "",
                }
                SubElement(columns, "COLUMN", {k: v for k, v in settings.items() if v})
            if table.children:
                add_tables(row, table.children)

    root = Element("XMLLOADFORMAT")
    add_tables(root, tables)
    indent(root)
    return tostring(root, encoding="unicode") + "\n"


def xml2arrow_config(tables: Tables, encoding: str) -> str:
    """JSON, which is YAML. xml2arrow ignores `encoding` and `cast`: peers/arrow.py reads them."""

    def entry(lineage: Tables) -> dict[str, Any]:
        row = "".join(f"/{table.path}" for table in lineage)
        is_document = "/" not in lineage[0].path  # one row, which takes no index
        return {
            "name": lineage[-1].name,
            "xml_path": row.rpartition("/")[0] or "/",
            "levels": [table.name for table in lineage[is_document:]],
            "fields": [
                {
                    "name": column.name,
                    "xml_path": f"{row}/{column.path}",
                    "data_type": XML2ARROW_TYPES.get(column.type, "Utf8"),
                    "nullable": column.optional,
                    "cast": column.type,
                }
                for column in lineage[-1].columns
            ],
        }

    # Its fastest settings, though they let through XML that is not well formed.
    options = {"validate_closing_tags": False, "validate_attributes": False}
    entries = list(map(entry, lineages(tables)))
    config = {"parser_options": options, "encoding": encoding, "tables": entries}
    return json.dumps(config, indent=2)
