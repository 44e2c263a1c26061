"""The likely ways to cut a text into records, best first."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ....runtime.text.tags import TAG_NAME
from ..descriptor import EMPTYLINE, EOL, Boundary, FieldLayout, TextTable
from .delimited import delimited_tables
from .known import by_pattern, known_formats
from .trials import TRIED, TextHead, best_named, entries_of

# How lines that begin a record look, where nothing else marks them.
OPENINGS = {
    "date": r"\[?(\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{2,4})",
    "number": r"(\d+)[.):]?\s",
}
SURE = 1.0  # the score of a format that says what it is


@dataclass(frozen=True)
class Split:
    """One way to cut a text into records and fields."""

    table: TextTable  # with all but the columns that its fields give
    count: int  # of records, in the head of the text
    remark: str


Guess = tuple[float, TextTable, str]  # a score from 0 to 1, and a remark for `preview`


def likely_splits(head: TextHead) -> list[Split]:
    guesses = [
        *((SURE, table, name) for name, table in known_formats(head)),
        *tagged(head),
        *tagged_lines(head),
        *delimited(head),
        *(judged(head, prior, cut) for prior, cut in boundaries(head)),
        *variable(head),
    ]
    best: dict[Boundary, Split] = {}
    for score, table, remark in sorted(guesses, key=lambda guess: -guess[0]):
        cut = replace(table.boundary, skip=0)
        if cut not in best:
            count = len(head.records(table))
            is_empty_table = table.fields.header and not re.search("[,;] ", head.text)
            is_lines = cut.delimiter == EOL and (count or is_empty_table)
            if count > 1 or score == SURE or is_lines:
                best[cut] = Split(table, count, remark)
    return list(best.values())


def delimited(head: TextHead) -> Iterator[Guess]:
    for share, table in delimited_tables(head):
        remark = "a line a row" + (", under a header" if table.fields.header else "")
        yield share * (0.9 if share > 0.7 else 0.25), table, remark


def tagged(head: TextHead) -> Iterator[Guess]:
    """Tags that repeat and hold other tags; the more values they hold, the better."""
    holders = Counter(re.findall(rf"<({TAG_NAME})(?:\s[^<>]*)?>\s*(?=<\w)", head.text))
    values = len(re.findall(r"<\w[^<>]*>\s*[^<\s]", head.text))
    is_markup = values > len(head.lines) / 4
    for name, count in holders.most_common(12):
        table = TextTable(Boundary(tag=name))
        if count > 1 and (texts := head.texts(table)):
            entries = entries_of(table, texts)
            filled = [at for at, value in enumerate(entries.values) if value.strip()]
            names = {at: n for n, places in entries.places.items() for at in places}
            distinct = {(entries.owners[at], names[at]) for at in filled}
            share = min(1, len(distinct) / max(1, values))
            yield (0.9 if is_markup else 0.2) + share / 20, table, "tags that repeat"


def tagged_lines(head: TextHead) -> Iterator[Guess]:
    """Lines that begin with a tag of two characters, as `AU Moss` and `%A Moss` do."""
    lines = [line for line in head.lines if not line[0].isspace()]
    found = (re.match(r"(%\S|[A-Z][A-Z0-9])(?: |$)", line) for line in lines)
    tags = Counter(tag[1] for tag in found if tag)
    first = next((tag for tag, count in tags.items() if count > 1), "")
    if first and tags.total() > 0.95 * len(lines):
        starts = rf"{re.escape(first)}(?: |$)"
        table = TextTable(
            Boundary(starts=starts), FieldLayout(EOL, namewidth=2, continues=r"[ \t]")
        )
        texts = head.texts(table)
        entries = entries_of(table, texts)
        owners = (
            {entries.owners[at] for at in entries.places.get(t, ())} for t in tags
        )
        if sum(len(own) >= 0.9 * len(texts) for own in owners) >= 3:
            yield 0.97, table, "lines that begin with a tag"


def boundaries(head: TextHead) -> Iterator[tuple[float, Boundary]]:
    """The record boundaries that the text could have, each with its score if no field is named."""
    text, lines = head.text, head.lines
    yield 0.3, Boundary(EOL)
    if re.search(r"\S[^\S\n]*\n[^\S\n]*\n\s*\S", text):
        yield 0.5, Boundary(EMPTYLINE)
    for delimiter, character in (("{FF}", "\f"), ("{VTAB}", "\v")):
        if character in text:
            yield 0.6, Boundary(delimiter)
    if len(lines) == 1 and "\t" in text:
        yield 0.2, Boundary("{TAB}")
    is_rule = re.compile(r"[^\w\s\"{}]+").fullmatch
    rules = Counter(filter(is_rule, map(str.rstrip, lines)))
    for rule, count in rules.most_common(2):
        is_only_there = text.count(rule) == count and len(rule) > 1
        yield 0.58, Boundary(rule if is_only_there else EOL + rule)
    leads = Counter(line[0] for line in lines if line.rstrip() not in rules)
    for lead, count in leads.most_common():
        if re.fullmatch(r"[^\w\s\"'<({\[]", lead) and 1 < count < 0.75 * len(lines):
            prior = 0.56 if lines[0][0] == lead else 0.35
            if len(re.findall(re.escape(lead), re.sub('"[^"]*"', "", text))) == count:
                yield prior, Boundary(lead)
            else:
                yield prior, Boundary(starts=re.escape(lead))
    names = [re.match(r"[^\W\d][\w -]{0,30}[:=]", line) for line in lines[:TRIED]]
    counts = Counter(name[0] for name in names if name)
    for name in [name for name, count in counts.items() if count > 1][:1]:
        if counts[name] < len(names):
            yield 0.25, Boundary(starts=name)


def judged(head: TextHead, prior: float, boundary: Boundary) -> Guess:
    regularity, table = best_named(head, boundary)
    if regularity > 0.5:
        return 0.5 + 0.45 * regularity + prior / 50, table, "named fields that repeat"
    table = TextTable(boundary)
    sizes = {text.strip().count("\n") + 1 for text in head.texts(table)[:TRIED]}
    if len(sizes) == 1 and 1 < min(sizes) <= 20:
        table = TextTable(boundary, FieldLayout(EOL))
        return prior + 0.05, table, f"{min(sizes)} lines each"
    return prior, table, "plain text"


def variable(head: TextHead) -> Iterator[Guess]:
    """Records whose first line differs from the lines that follow it."""
    lines = head.lines
    for name, opening in OPENINGS.items():
        found = list(map(re.compile(opening).match, lines))
        hits = [match for match in found if match]
        if 1 < len(hits) < len(lines) and any(found[:5]):
            starts = re.sub(r"\((?!\?)", "(?:", opening)
            if name == "number":  # a year may begin a line too, so the width counts
                widths = Counter(len(match[1]) for match in hits)
                width, count = widths.most_common(1)[0]
                is_fixed = width > 4 and count > len(hits) / 2 and max(widths) == width
                digits = r"\d{5,}" if is_fixed else r"\d+"
                starts = digits + r"[.):]?\s"
            columns = (
                by_pattern(name, rf"\A{opening}"),
                by_pattern("heading", rf"\A{starts}(.*)"),
                by_pattern("details", r"(?s)\n(.*)"),
            )
            table = TextTable(Boundary(starts=starts), columns=columns)
            yield 0.57, table, f"lines that begin with a {name}"
    indented = sum(line[0] in " \t" for line in lines)
    if len(lines) / 4 < indented and lines[0][0] not in " \t":
        yield 0.4, TextTable(Boundary(starts=r"\S")), "lines that are not indented"
