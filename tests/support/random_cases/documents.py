"""A random document for a schema, as a tree that has no spelling yet."""

from dataclasses import dataclass, field

from .schemas import MANY, NAMES, XSI, Group
from .simple_types import KEYS, LABEL, collapse, prose

OTHER = "urn:other"


@dataclass(eq=False)
class Item:
    """An element. Names are (namespace, local name), and so is the value of xsi:type."""

    name: tuple[str, str]
    attributes: dict = field(default_factory=dict)
    content: list = field(default_factory=list)  # of texts and items
    takes_indentation: bool = False

    def walk(self):
        yield self
        for part in self.content:
            if isinstance(part, Item):
                yield from part.walk()


class Author:
    """Makes valid documents or, at the rate `sloppy`, ones that libxml2 would refuse.

    Those have blank or padded values, and elements out of order.
    """

    def __init__(self, rng, schema, sloppy=0.0, strays=0.0, ordered=False):
        self.rng, self.schema = rng, schema
        self.sloppy = sloppy
        self.strays = strays  # the rate of what the schema does not declare
        self.ordered = ordered  # even within an xs:all

    def chance(self, rate):
        return self.rng.random() < rate

    def document(self):
        self.room = self.rng.choice((20, 60, 150))  # elements, roughly
        root = self.item(self.schema.root, 0)
        if self.chance(0.2):
            root.attributes[XSI, "schemaLocation"] = "urn:main absent.xsd"
        return root

    def text(self, simple):
        is_free = simple not in KEYS and simple is not LABEL
        if is_free and self.chance(self.sloppy):
            return ""
        common = simple.common and self.chance(0.35)
        text = self.rng.choice(simple.common) if common else simple.draw(self.rng)
        if simple.whitespace is collapse and self.chance(self.sloppy):
            return self.rng.choice((" ", "\n  ", "")) + text + self.rng.choice(" \t\n")
        return text

    def item(self, element, depth):
        self.room -= 1
        element = self.rng.choice([element, *element.members])
        item, kind = Item((element.namespace, element.name)), element.type
        if kind.derived and self.chance(0.5):
            kind = self.rng.choice([kind, *kind.derived])
            item.attributes[XSI, "type"] = (self.schema.namespace, kind.name)
        for each in kind.attributes:
            if each.required or self.chance(0.6):
                item.attributes[each.namespace, each.name] = self.text(each.type)
        if kind.any_attribute and self.chance(0.5):
            item.attributes[OTHER, self.rng.choice(("p", "q"))] = prose(self.rng)
        if self.chance(self.strays):
            item.attributes["", "stray"] = prose(self.rng)
        if element.nillable and self.chance(0.3):
            is_nil = not any(e.name == "key" for e in kind.children) and self.chance(
                0.8
            )
            spellings = ("true", "1") if is_nil else ("false", "0")
            item.attributes[XSI, "nil"] = self.rng.choice(spellings)
            if is_nil:
                return item
        if not kind.text:
            self.fill(item, kind, depth)
        elif element.default is None or self.chance(0.6):
            item.content = [self.text(kind.text)]
        return item

    def fill(self, item, kind, depth):
        children = [c for part in kind.content for c in self.items(part, depth + 1)]
        is_unit_level = self.schema.rounds and depth < 2
        if not is_unit_level and self.chance(self.sloppy):
            self.rng.shuffle(children)
        if not is_unit_level and self.chance(self.strays):
            stray = self.foreign(self.schema.local_namespace, "stray")
            children.insert(self.rng.randint(0, len(children)), stray)
        item.content = self.among_text(children) if kind.mixed else children
        item.takes_indentation = bool(kind.content) and not kind.mixed

    def among_text(self, children):
        parts = [part for child in children for part in (prose(self.rng), child)]
        return [*parts, prose(self.rng)]

    def items(self, particle, depth):
        term, most = particle.term, particle.most
        if most == MANY:
            most = 8 if depth == 1 else 3
        count = max(self.rng.randint(particle.least, most) for _ in range(2))
        for done in range(count):
            if done >= particle.least and (self.room < 0 or depth > 7):
                return
            if term is None:
                yield self.foreign(OTHER, self.rng.choice(("alien", "visitor")))
            elif not isinstance(term, Group):
                yield self.item(term, depth)
            else:
                parts = term.particles
                if term.kind == "choice" or (term.kind == "all" and not self.ordered):
                    taken = 1 if term.kind == "choice" else len(parts)
                    parts = self.rng.sample(parts, taken)
                for part in parts:
                    yield from self.items(part, depth)

    def foreign(self, namespace, name, depth=0):
        """A subtree that no schema describes, with names that one might."""
        item = Item((namespace, name))
        if self.chance(0.4):
            item.attributes["", self.rng.choice(NAMES)] = prose(self.rng)
        children = [
            self.foreign(namespace, self.rng.choice(("record", *NAMES)), depth + 1)
            for _ in range(self.rng.choice((0, 0, 1, 2)) if depth < 2 else 0)
        ]
        is_text = not children or self.chance(0.2)
        item.content = self.among_text(children) if is_text else children
        item.takes_indentation = not is_text
        return item
