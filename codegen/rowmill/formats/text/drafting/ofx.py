"""The tables that together take every value of an OFX file.

Each kind of record has one: transactions, positions, securities and balances. So has each
statement, and so has the file, for the values that stand around those records.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ....runtime.text.tags import TAG_NAME, TAG_REST, without_sections
from ..descriptor import Boundary, FieldLayout, TextTable
from .known import OFX_ACCOUNT, by_pattern

# These are tables wherever they stand. So is whatever stands in a ...LIST.
TABLE_TAGS = re.compile(r"OFX|STMTTRN|ACCTINFO|\w+TRNRS|\w*BAL")
# It holds one STMTTRN, to whose row this column joins it.
JOINS = {"INVBANKTRAN": (by_pattern("FITID", "(?i)<FITID>([^<]*)"),)}


def table_tags(text: str) -> Iterator[tuple[str, list[str]]]:
    """Each tag that begins a row, with the tags that are open around it."""
    text = without_sections(text).upper()
    closed = set(re.findall(f"</({TAG_NAME})", text))
    around: list[str] = []
    for tag in re.finditer(rf"<(/?)({TAG_NAME}){TAG_REST}(?=\s*(<[^/])?)", text):
        is_end, name, holds_tags = tag.groups()
        if name in around:  # its end tag, or the next one where it has none
            del around[around.index(name) :]
        if is_end or not holds_tags or tag[0].endswith("/>"):
            continue
        # An empty value is followed by a tag as well, but it has no end tag.
        if name in closed or name in ("OFX", "STMTTRN"):
            if TABLE_TAGS.fullmatch(name) or (around and around[-1].endswith("LIST")):
                yield name, around
            around.append(name)


def ofx_tables(text: str) -> Iterator[TextTable]:
    """Each leaves out the tags of the other tables that stand within its own."""
    inner: dict[str, dict[str, None]] = {}
    in_account = set()
    for name, around in table_tags(text):
        inner.setdefault(name, {})
        for outer in filter(inner.__contains__, around):
            inner[outer][name] = None
        if around and around[-1] != "SECLIST" and not name.endswith(("TRNRS", "INFO")):
            in_account.add(name)
    has_account = "ACCTFROM>" in text
    for name in sorted(inner, key=lambda name: (name != "STMTTRN", bool(inner[name]))):
        is_in_account = has_account and (name in in_account or name == "STMTTRN")
        columns = (OFX_ACCOUNT,) * is_in_account + JOINS.get(name, ())
        fields = FieldLayout(excepted=tuple(inner[name]))
        yield TextTable(Boundary(tag=name), fields, columns, takes_all=True, name=name)


def with_values_only(tables: Sequence[TextTable]) -> tuple[TextTable, ...]:
    """Without the tables whose tags held no value of their own in the samples.

    A later value in such a tag is then an error of the table around it, and not lost.
    """
    kept = [table for table in tables if any(column.tag for column in table.columns)]
    names = {table.name for table in kept}

    def trimmed(table: TextTable) -> TextTable:
        excepted = tuple(filter(names.__contains__, table.fields.excepted))
        return replace(table, fields=replace(table.fields, excepted=excepted))

    return tuple(map(trimmed, kept or tables[:1]))
