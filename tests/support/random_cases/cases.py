"""A case is all that one seed gives: a schema, a descriptor and documents, as files."""

import os
import random
from contextlib import contextmanager

from .documents import Author
from .mappings import Mapper
from .oracle import Oracle, Refused
from .schemas import Schema
from .spelling import Speller


def seeds(usual):
    """ROWMILL_SEEDS=5000 runs that many instead, and ROWMILL_SEEDS=70:72 just those."""
    return range(*map(int, os.environ.get("ROWMILL_SEEDS", str(usual)).split(":")))


class Case:
    """`mapping` is a method of Mapper, or None for a case without a descriptor."""

    def __init__(
        self, seed, folder, mapping=Mapper.descriptor, valid=False, ordered=False
    ):
        self.seed, self.folder = seed, folder
        self.rng = rng = random.Random(seed)
        self.files = {}
        units = (None,) * 9 + (1, 2, 2, 3)
        unit = rng.choice(units) if mapping is Mapper.descriptor else None
        self.schema = Schema(rng, unit)
        self.xsd = self.save("schema.xsd", self.schema.xsd().encode())
        self.descriptor = self.load_xml = None
        if mapping:
            self.descriptor = mapping(Mapper(rng, self.schema, unit))
            self.load_xml = self.save("load.xml", str(self.descriptor).encode())
        sloppy, strays = (0 if valid else rng.choice((0, 0.1)) for _ in range(2))
        if mapping is Mapper.of_everything:
            strays = 0
        author = Author(rng, self.schema, sloppy, strays, ordered)
        self.trees = [author.document() for _ in range(rng.choice((1, 1, 1, 2, 3)))]
        self.documents = self.spell("input")
        self.inputs = list(self.documents)

    def save(self, name, content):
        path = self.folder / name
        path.write_bytes(content)
        self.files[name] = content
        return str(path)

    def spell(self, stem, ordinary=False):
        """Write the trees down as they now are; {path: bytes}."""
        texts = [
            Speller(self.rng, self.schema.namespace, ordinary).document(t)
            for t in self.trees
        ]
        return {self.save(f"{stem}{n}.xml", text): text for n, text in enumerate(texts)}

    def oracle(self, documents=None):
        return Oracle(self.schema, self.descriptor, documents or self.documents)

    def has_rows(self):
        """Whether the documents load, and give at least one row."""
        return not self.is_refused() and bool(self.oracle().tables)

    def is_refused(self):
        try:
            self.oracle()
        except Refused:
            return True
        return False

    def block_sizes(self):
        """The default, one below most elements, and one that holds a few records."""
        return None, self.rng.randint(16, 200), self.rng.randint(200, 3000)

    @contextmanager
    def shown_on_failure(self):
        try:
            yield self
        except Exception as error:
            error.add_note(f"seed {self.seed}, in {self.folder}")
            for name, content in self.files.items():
                text = content.decode(errors="backslashreplace").replace("\r", "␍")
                error.add_note(f"--- {name}\n{text}")
            raise


def first_case(prepare, seed, folder, mapping=Mapper.descriptor):
    """The first case drawn from a seed for which `prepare(case)` is true.

    A test asks for the case that it needs, so no seed passes with nothing checked.
    """
    for attempt in range(1000):
        case = Case(seed + attempt * 1_000_000, folder, mapping)
        if prepare(case):
            return case
    raise AssertionError(f"seed {seed} gives no case that suits {prepare.__name__}")
