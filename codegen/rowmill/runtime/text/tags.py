"""Records and fields between tags that need not be closed, as in SGML."""

import re
from collections.abc import Collection
from typing import NamedTuple

from .cuts import Cut, Cutter, LineTests
from .delimiters import MASK, TextFault
from .fields import Entries, places_by_name

TAG_NAME = r"[^\W\d][\w.:-]*+"
TAG_REST = r"""(?:\s(?>[^<>"']++|"[^<"]*+"|'[^<']*+')*|/)?>"""
COMMENT_OR_CDATA = r"(?s)<!--.*?(-->|\Z)|<!\[CDATA\[(.*?)(\]\]>|\Z)"


class AtTag(NamedTuple):
    """From a tag to its end tag, or else to the next such tag."""

    name: str

    def cutter(self, predicates: LineTests) -> Cutter:
        return TagCutter(self.name).cut


class TagCutter:
    def __init__(self, name: str) -> None:
        self.name = name
        self.endings: set[bool] = set()  # of the records so far: whether by an end tag

    def masked(self, text: str, is_last: bool) -> str:
        def mask(found: re.Match[str]) -> str:
            if is_last and not (found[1] or found[3]):
                raise TextFault(found.start(), f"{found[0][:40]!r} is never closed")
            return MASK * len(found[0])

        return re.sub(COMMENT_OR_CDATA, mask, text) if "<!" in text else text

    def cut(self, text: str, is_last: bool) -> Cut:
        masked, spans = self.masked(text, is_last), []
        start = body = -1
        for tag in re.finditer(f"<(/?)(?i:{re.escape(self.name)}){TAG_REST}", masked):
            end = tag.end() if tag[1] else tag.start()
            if start >= 0 and text[body : tag.start()].strip():
                spans.append((start, end))
                self.endings.add(bool(tag[1]))
            # Attributes are content, so a record that has them is not blank.
            start, body = -1 if tag[1] else tag.start(), tag.end()
            if start >= 0 and "=" in tag[0]:
                body = start
            if tag[0].endswith("/>"):
                if body == start:
                    spans.append(tag.span())
                start = -1
        used = len(text)
        if is_last and start >= 0 and text[body:].strip():
            if self.endings == {True} and not closes_outer_tag(masked[body:]):
                reason = f"the input ends before </{self.name}>: is it cut short?"
                raise TextFault(start, reason)
            spans.append((start, used))
        elif not is_last:
            done = spans[-1][1] if spans else 0
            used = start if start >= 0 else self.settled(masked, done)
        return Cut([text[a:b] for a, b in spans], [a for a, _ in spans], used)

    def settled(self, masked: str, done: int) -> int:
        """Where the last whole start tag begins: no value before it can go on."""
        at = len(masked)
        whole = re.compile(f"<{TAG_NAME}{TAG_REST}")
        while (at := masked.rfind("<", done, at)) >= 0:
            if whole.match(masked, at):
                return at
        return done


def closes_outer_tag(text: str) -> bool:
    """Whether it has an end tag for a tag that it does not open."""
    folded = text.casefold()
    opened = set(re.findall(f"<({TAG_NAME})", folded))
    return not opened.issuperset(re.findall(f"</({TAG_NAME}){TAG_REST}", folded))


def without_sections(text: str) -> str:
    """Comments go, and CDATA becomes escaped text."""

    def plain(found: re.Match[str]) -> str:
        return (found[2] or "").replace("&", "&amp;").replace("<", "&lt;")

    return re.sub(COMMENT_OR_CDATA, plain, text) if "<!" in text else text


def entity_text(found: re.Match[str]) -> str:
    """What is no entity stays as it is written."""
    from html.entities import html5

    if found[3]:
        return html5.get(found[3], found[0])
    code = int(found[1]) if found[1] else int(found[2], 16)
    is_character = 0 < code < 0xD800 or 0xE000 <= code <= 0x10FFFF
    return chr(code) if is_character else found[0]


class ByTag(NamedTuple):
    """The text after each tag: to its end tag if it has one, else to the next tag."""

    excepted: tuple[str, ...] = ()  # these tags are left out, with all that they hold

    def without_excepted(self, text: str) -> str:
        """Each runs as far as a record of that tag would."""
        if not self.excepted:
            return text
        start = f"<({'|'.join(map(re.escape, self.excepted))}){TAG_REST}(?<!/>)"
        rest = rf"(?:[^<]++|<(?!/?\1{TAG_REST}))*+(?:</\1{TAG_REST})?"
        return re.sub(f"(?i){start}{rest}", "", text)

    def find(self, texts: list[str], wanted: Collection[str]) -> Entries:
        split = re.compile(f"(<(/?)({TAG_NAME}){TAG_REST})").split
        names: list[str] = []
        values: list[str] = []
        owners: list[int] = []
        for row, text in enumerate(texts):
            parts = split(self.without_excepted(without_sections(text)))
            opened: dict[str, tuple[int, int]] = {}  # its entry, and its part
            for at in range(1, len(parts), 4):
                tag, slash, name, after = parts[at : at + 4]
                if not slash:
                    is_empty = tag.endswith("/>")
                    if not is_empty:
                        opened[name.casefold()] = len(values), at
                    names.append(name)
                    values.append("" if is_empty else after)
                    continue
                entry, first = opened.pop(name.casefold(), (-1, at - 4))
                if first == at - 4:
                    continue
                if name.casefold() in wanted:  # the tags inside it are kept
                    inner = range(first + 4, at, 4)
                    values[entry] += "".join(parts[n] + parts[n + 3] for n in inner)
                elif parts[at - 3] and not values[entry].strip():
                    values[entry] = parts[at - 1]  # so it counts as having text
            owners += [row] * (len(names) - len(owners))
        entity = re.compile(r"&(?:#([0-9]{1,7});|#[xX]([0-9a-fA-F]{1,6});|(\w+;))")
        values = [entity.sub(entity_text, v) if "&" in v else v for v in values]
        return Entries(values, owners, places_by_name(names))
