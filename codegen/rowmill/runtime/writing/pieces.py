"""The texts of many rows, held as columns until they must be joined."""

from collections.abc import Sequence
from itertools import repeat
from typing import TypeAlias

from .cells import is_uniform

# In turn, they make a text for each row. A string is the same in all rows.
Pieces: TypeAlias = list[str | Sequence[str]]


def piece_of(texts: Sequence[str]) -> str | Sequence[str]:
    return texts[0] if is_uniform(texts) else texts


def merged_constants(pieces: Pieces) -> Pieces:
    merged: Pieces = [""]
    for piece in pieces:
        if isinstance(piece, str) and isinstance(merged[-1], str):
            merged[-1] += piece
        else:
            merged.append(piece)
    return list(filter(None, merged)) or [""]


def joined_rows(pieces: Pieces, size: int) -> list[str]:
    columns = [
        repeat(p, size) if isinstance(p, str) else p for p in merged_constants(pieces)
    ]
    return list(map("".join, zip(*columns, strict=True)))


def joined_run(pieces: Pieces, size: int) -> str:
    """All rows as one text, without a string for each."""
    pieces = merged_constants(pieces)
    woven = [piece if isinstance(piece, str) else "" for piece in pieces] * size
    for index, piece in enumerate(pieces):
        if not isinstance(piece, str):
            woven[index :: len(pieces)] = piece
    return "".join(woven)


def pieces_between(pieces: Pieces, start: int, stop: int) -> Pieces:
    return [piece if isinstance(piece, str) else piece[start:stop] for piece in pieces]


def spread(
    texts: Sequence[str], rows: Sequence[int], size: int, filler: str = ""
) -> list[str]:
    whole = [filler] * size
    for index, text in zip(rows, texts, strict=True):
        whole[index] = text
    return whole
