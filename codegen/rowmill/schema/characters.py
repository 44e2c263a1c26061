"""The sets of characters that XSD patterns name, as ranges for a regex."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from sys import maxunicode

from elementpath.regex import UnicodeData

Range = tuple[int, int]  # from, and up to but without

# Fixed, so that a module's bytes do not depend on the Python that generated it.
_UNICODE = "15.0.0"
_NAME_STARTS = (
    ": AZ _ az \xc0\xd6 \xd8\xf6 \xf8\u02ff \u0370\u037d \u037f\u1fff \u200c\u200d"
    " \u2070\u218f \u2c00\u2fef \u3001\ud7ff \uf900\ufdcf \ufdf0\ufffd"
    " \U00010000\U000effff"
)
_LISTED = {
    "s": ["\t\n", "\r", " "],
    "i": _NAME_STARTS.split(" "),
    "c": f"{_NAME_STARTS} -. 09 \xb7 \u0300\u036f \u203f\u2040".split(" "),
}


@cache
def _unicode() -> UnicodeData:
    return UnicodeData(_UNICODE)


def _ranges(name: str) -> Iterable[Range]:
    if name in _LISTED:
        return [(ord(ends[0]), ord(ends[-1]) + 1) for ends in _LISTED[name]]
    if name == "w":
        return _complement(found for other in "PZC" for found in _ranges(other))
    is_block = name.startswith("Is")
    subset = _unicode().block(name[2:]) if is_block else _unicode().category(name)
    return [(p, p + 1) if isinstance(p, int) else p for p in subset.codepoints]


def _complement(ranges: Iterable[Range]) -> Iterator[Range]:
    at = 0
    for start, stop in [*sorted(ranges), (maxunicode + 1, 0)]:
        if at < start:
            yield at, start
        at = max(at, stop)


def _spelled(code: int) -> str:
    if code < 0x100:
        return chr(code) if bytes([code]).isalnum() else f"\\x{code:02x}"
    return f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}"


@cache
def ranges_of(escape: str) -> str:
    r"""The ranges of `\p{name}` or `\P{name}`. Raises KeyError for an unknown name.

    A name is a Unicode category or block, or one of XSD's sets s, i, c and w.
    """
    ranges = _ranges(escape[3:-1])
    return "".join(
        _spelled(start) + (f"-{_spelled(stop - 1)}" if stop - start > 1 else "")
        for start, stop in (_complement(ranges) if escape[1] == "P" else ranges)
    )
