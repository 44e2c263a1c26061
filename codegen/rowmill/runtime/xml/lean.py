"""The program of a lean module: the machine alone, on plain files, bytes and streams."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypedDict

from ..inputs.plain import Source, plain_inputs
from ..options import Limits
from ..program import BaseProgram
from ..rows.builders import TableBatch, TableBuilder
from ..rows.raw import RawRows
from ..rows.run import BatchPolicy, FlushRules, Run
from ..rows.vectors import Vectors
from .caches import Caches
from .elements import ResolvedElement
from .machine import Machine, locate_element
from .reader import XmlReader
from .states import StateMachine


class LeanOptions(TypedDict, total=False):
    """The keyword arguments of `rows`, `batches` and `read`."""

    limits: Limits
    block_size: int | None
    engine: str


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
        reader = XmlReader(keywords.get("limits", Limits()), size)
        machine = Machine(self.document, reader, RawRows(locate_element))
        policy = policy._replace(size=size) if size else policy
        run = Run(self.builders, self.rules, machine, Vectors(), policy)
        return run.batches(plain_inputs(source))
