"""The program of a lean module: the machine alone, on plain files, bytes and streams."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypedDict

from ..inputs.plain import Source, plain_inputs
from ..inputs.streams import Input
from ..options import Limits
from ..program import BaseProgram
from ..rows.builders import TableBatch, TableBuilder
from ..rows.raw import RawRows
from ..rows.run import BatchPolicy, FlushRules, Run
from ..rows.vectors import Vectors
from .caches import Caches
from .elements import ResolvedElement
from .machine import Machine, locate_element
from .mending import XML_1_1
from .reader import XmlReader
from .states import StateMachine

NEWER_LINE_END = "\x85|\u2028".encode()


class LeanOptions(TypedDict, total=False):
    """The keyword arguments of `rows`, `batches` and `read`."""

    limits: Limits
    block_size: int | None
    engine: str


class LeanReader(XmlReader):
    """It reads XML 1.1 as 1.0, and refuses the line ends that only 1.1 has."""

    def decoded(self, input: Input) -> Input:
        plain = super().decoded(input)
        self.is_1_1 = bool(re.match(XML_1_1, plain.peek(256)))
        return plain

    def feed(self, wanted: int, is_last: bool = False) -> None:
        window = self.window
        if self.is_1_1 and re.search(NEWER_LINE_END, window.data[window.at : wanted]):
            reason = "a lean module cannot read XML 1.1's line ends (U+0085, U+2028)"
            raise self.error(f"{reason}; generate it without --lean")
        super().feed(wanted, is_last)


class LeanProgram(BaseProgram):
    def __init__(
        self, states: StateMachine, builders: Iterable[TableBuilder], rules: FlushRules
    ) -> None:
        super().__init__(builders, rules)
        self.document = ResolvedElement(states, Caches())

    def run(
        self, source: Source, policy: BatchPolicy, keywords: Mapping[str, Any]
    ) -> Iterator[TableBatch]:
        for name in keywords.keys() - LeanOptions.__annotations__:
            raise TypeError(
                f"a lean module takes no {name}=; generate it without --lean"
            )
        size = keywords.get("block_size")
        reader = LeanReader(keywords.get("limits", Limits()), size)
        machine = Machine(self.document, reader, RawRows(locate_element))
        policy = policy._replace(size=size) if size else policy
        run = Run(self.builders, self.rules, machine, Vectors(), policy)
        return run.batches(plain_inputs(source))
