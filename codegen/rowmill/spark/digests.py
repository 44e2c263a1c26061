"""The digests of a load's inputs, by which a later append skips them.

Tasks share a large file, so the digest of one is that of its blocks' digests.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from xxhash import xxh3_128

from ..arrow.stream import GZIP
from ..loading.digests import InputDigest
from ..runtime.errors import ParseError
from ..runtime.inputs.sources import Selection, file_size, inputs
from ..runtime.inputs.tracking import TrackedInput
from .cutting import COST_OF_A_FILE
from .rounds import Spread

DIGEST_BLOCK_BYTES = 128 << 20  # stored digests depend on it
READ_BYTES = 1 << 20  # a block has a whole number of these


class FilePiece(NamedTuple):
    """One block of a file that is not packed, or else all of a file."""

    path: str
    start: int | None = None


class BlockDigests(NamedTuple):
    """Of one input, or one block of it. There are none if it cannot be read."""

    name: str
    size: int
    digests: list[str]


def digests_of(
    paths: Sequence[str], extensions: tuple[str, ...], spread: Spread
) -> dict[str, list[InputDigest]]:
    """For each file, those of its inputs: an archive has several."""
    tasks: list[list[FilePiece]] = []
    filled = DIGEST_BLOCK_BYTES
    for path in paths:
        for piece in _pieces_of(path, extensions):
            if filled >= DIGEST_BLOCK_BYTES:
                tasks.append([])
                filled = 0
            tasks[-1].append(piece)
            filled += (file_size(path) or 0) + COST_OF_A_FILE
    task = partial(_digest_pieces, extensions)
    results = spread(task, tasks) if tasks[1:] else map(task, tasks)
    found: dict[str, list[list[BlockDigests]]] = {path: [] for path in paths}
    for piece, blocks in (each for result in results for each in result):
        if piece.start and found[piece.path]:
            found[piece.path][-1] += blocks
        else:
            found[piece.path] += [[each] for each in blocks]
    return {path: list(map(_joined, own)) for path, own in found.items()}


def _pieces_of(path: str, extensions: tuple[str, ...]) -> list[FilePiece]:
    if (size := file_size(path) or 0) > DIGEST_BLOCK_BYTES:
        with suppress(ParseError):
            if next(inputs(Selection([path]), extensions)).seekable():
                starts = range(0, size, DIGEST_BLOCK_BYTES)
                return [FilePiece(path, start) for start in starts]
    return [FilePiece(path)]


def _digest_pieces(
    extensions: tuple[str, ...], pieces: list[FilePiece]
) -> list[tuple[FilePiece, list[BlockDigests]]]:
    results = []
    for piece in pieces:
        found = []
        with suppress(ParseError):  # the task that loads it reports that
            for input in inputs(Selection([piece.path]), extensions, gzip=GZIP):
                found.append(_digest_input(input, piece.start))
        if piece.start is not None and not found:
            found.append(BlockDigests(piece.path, 0, []))
        results.append((piece, found))
    return results


def _digest_input(input: TrackedInput, start: int | None) -> BlockDigests:
    try:
        if start is None:
            blocks = list(_blocks(input))
        else:
            input.seek(start)
            blocks = [next(_blocks(input))]
    except ParseError:
        blocks = []
    return BlockDigests(input.name, sum(n for n, _ in blocks), [d for _, d in blocks])


def _blocks(input: TrackedInput) -> Iterator[tuple[int, str]]:
    """The size and digest of each. An empty input has one."""
    while True:
        digest, size = xxh3_128(), 0
        while size < DIGEST_BLOCK_BYTES and (data := input.read(READ_BYTES)):
            digest.update(data)
            size += len(data)
        yield size, digest.hexdigest()
        if not input.peek(1):
            return


def _joined(pieces: list[BlockDigests]) -> InputDigest:
    input = InputDigest(pieces[0].name)
    if all(piece.digests for piece in pieces):
        digests = [digest for piece in pieces for digest in piece.digests]
        joined = xxh3_128("".join(digests).encode()).hexdigest()
        input.size = sum(piece.size for piece in pieces)
        input.digest = input.start_digest = joined
    return input
