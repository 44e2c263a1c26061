"""Formats that say what they are."""

import re
from collections.abc import Iterator

from ..descriptor import EOL, Boundary, FieldLayout, TextColumn, TextTable
from .trials import TextHead


def by_pattern(name: str, pattern: str, outer: bool = False) -> TextColumn:
    return TextColumn(name=name, pattern=pattern, outer=outer)


OFX_ACCOUNT = by_pattern("ACCTID", r"(?s)<\w*ACCTFROM>.*?<ACCTID>([^<]*)", True)
RIS = TextTable(
    Boundary(starts="TY  -", ends="ER  -"),
    FieldLayout(EOL, "  -", continues="(?![A-Z][A-Z0-9]  -)"),
)
MEDLINE = TextTable(Boundary(starts="PMID-"), FieldLayout(EOL, "-", continues=" "))
BIBTEX = TextTable(
    Boundary(starts=r"[ \t]*@\w+\s*\{", where=r"(?i)\A\s*@(?!string|preamble|comment)"),
    FieldLayout(",", "=", quote='"', braces="{}"),
    (by_pattern("entry_type", r"@(\w+)"), by_pattern("entry_key", r"\{([^,]*)")),
)
QIF = TextTable(
    Boundary(delimiter="{EOL}^"),
    FieldLayout(EOL, namewidth=1),
    (by_pattern("type", "^!Type:(.*)", outer=True),),
)
# For the codes that are no use as the name of a column.
QIF_NAMES = {"!": "directive", "#": "comment", "$": "amount", "%": "percent"}


def known_formats(head: TextHead) -> Iterator[tuple[str, TextTable]]:
    def has(pattern: str) -> bool:
        return bool(re.search(pattern, head.text, re.MULTILINE))

    if has("(?i)<STMTTRN>"):
        account = (OFX_ACCOUNT,) if has("ACCTFROM>") else ()
        yield "OFX", TextTable(Boundary(tag="STMTTRN"), columns=account)
    if has("^TY  -"):
        yield "RIS", RIS
    if has("^PMID- "):
        yield "MEDLINE", MEDLINE
    if has(r"^[ \t]*@\w+[ \t]*\{[^,\n]*,\s*[\w-]+\s*=") or has(r"(?i)^@string\{"):
        yield "BibTeX", BIBTEX
    if has(r"^\^[ \t]*$") and has("^!(?:Type:|Account|Option:)|^D.*\n[TU][-+\\d]"):
        yield "QIF", QIF
