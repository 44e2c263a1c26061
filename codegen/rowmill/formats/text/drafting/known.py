"""Formats that say what they are."""

import re
from collections.abc import Iterator

from ..descriptor import EOL, Boundary, FieldLayout, TextColumn, TextTable
from .trials import TextHead


def by_pattern(name: str, pattern: str, outer: bool = False) -> TextColumn:
    return TextColumn(name=name, pattern=pattern, outer=outer)


OFX_NAME = "OFX"
OFX_ACCOUNT = by_pattern("ACCTID", r"(?s)<\w*ACCTFROM>.*?<ACCTID>([^<]*)", True)
RIS = TextTable(
    Boundary(starts="TY  -", ends="ER  -"),
    FieldLayout(EOL, "  -", continues="(?![A-Z][A-Z0-9]  -)"),
)
MEDLINE = TextTable(Boundary(starts="PMID-"), FieldLayout(EOL, "-", continues=" "))
WEB_OF_SCIENCE = TextTable(
    Boundary(starts="PT ", ends=r"ER\s*$"), FieldLayout(EOL, namewidth=2, continues=" ")
)
# Its fields that have an author, an address or a reference on each line.
LISTS_OF_LINES = ("AU", "AF", "BA", "BF", "BE", "CA", "GP", "C1", "CR")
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

    if has("(?i)<STMTTRN>|<OFX>"):
        tag = "STMTTRN" if has("(?i)<STMTTRN>") else "OFX"
        yield OFX_NAME, TextTable(Boundary(tag=tag))
    if has(r"^PT [A-Z]\s*$") and has(r"^(?:ER\s*$|VR \d)"):
        yield "Web of Science", WEB_OF_SCIENCE
    if has("^TY  -"):
        yield "RIS", RIS
    if has("^PMID- "):
        yield "MEDLINE", MEDLINE
    if has(r"^[ \t]*@\w+[ \t]*\{[^,\n]*[,\n]\s*[\w-]+\s*=") or has(r"(?i)^@string\{"):
        yield "BibTeX", BIBTEX
    if has(r"^\^[ \t]*$") and has("^!(?:Type:|Account|Option:)|^D.*\n[TU][-+\\d]"):
        yield "QIF", QIF
