"""A small model of a schema, a random one, and its XSD."""

from dataclasses import dataclass, field
from xml.sax.saxutils import quoteattr

from .simple_types import KEYS, LABEL, TYPES, Simple

XS = "http://www.w3.org/2001/XMLSchema"
XSI = "http://www.w3.org/2001/XMLSchema-instance"
MANY = 99

# Some begin alike, and some end on either side of eight and sixteen bytes.
NAMES = (
    *("a", "b", "c", "ab", "abc", "id", "ID", "item", "items", "from", "x-y", "x.y"),
    *("sevench", "eightchr", "eightchr9", "sixteen_letters_", "sixteen_letters_x"),
    *("größe", "名前", "a_name_that_runs_well_past_thirty_two_bytes"),
)


@dataclass(eq=False)
class Attribute:
    name: str
    namespace: str
    type: Simple
    required: bool = False
    default: str | None = None


@dataclass(eq=False)
class Element:
    name: str
    namespace: str
    type: "Type"
    nillable: bool = False
    default: str | None = None
    is_global: bool = False
    members: list["Element"] = field(default_factory=list)  # that may substitute


@dataclass(eq=False)
class Group:
    kind: str
    particles: list["Particle"]


@dataclass(eq=False)
class Particle:
    term: Element | Group | None  # None is a wildcard
    least: int = 1
    most: int = 1

    def elements(self, repeats=False):
        """Each element in here, with whether it can repeat."""
        repeats = repeats or self.most > 1
        if isinstance(self.term, Group):
            for particle in self.term.particles:
                yield from particle.elements(repeats)
        elif self.term:
            yield self.term, repeats


@dataclass(eq=False)
class Type:
    name: str | None = None
    text: Simple | None = None
    own_attributes: list[Attribute] = field(default_factory=list)
    own_content: Particle | None = None
    mixed: bool = False
    any_element: bool = False
    any_attribute: bool = False
    base: "Type | None" = None
    derived: list["Type"] = field(default_factory=list)

    @property
    def attributes(self):
        return (self.base.attributes if self.base else []) + self.own_attributes

    @property
    def content(self):
        own = [self.own_content] if self.own_content else []
        return (self.base.content if self.base else []) + own

    @property
    def children(self):
        return {e: repeats for part in self.content for e, repeats in part.elements()}

    @property
    def possible_children(self):
        """Those of any type that `xsi:type` may name, too."""
        return {e: r for t in (self, *self.derived) for e, r in t.children.items()}

    @property
    def possible_attributes(self):
        return self.attributes + [a for t in self.derived for a in t.own_attributes]


class Schema:
    """A random schema. With a `unit` of 2 or 3, the root is shaped to suit it."""

    def __init__(self, rng, unit=None):
        self.rng = rng
        self.namespace = rng.choice(("", "urn:main", "http://example.org/a?b=c"))
        self.qualified = rng.random() < 0.75
        self.qualified_attributes = rng.random() < 0.15
        self.exotic = rng.choice((0, 0.1, 0.25))  # the rate of the rarer constructs
        self.room = rng.choice((6, 12, 25))  # elements, roughly
        self.types, self.globals, self.open_types = [], [], []
        self.rounds = None  # the group whose elements make up a unit's records
        if unit in (2, 3):
            root = self.rounds_type()
            if unit == 3:
                box = Element("box", self.local_namespace, root)
                root = Type(own_content=Particle(Group("sequence", [Particle(box)])))
            root.own_attributes = self.new_attributes(self.names())
        else:
            root = self.complex_type(0)
        name = rng.choice(("root", "item", "wurzel_ä"))
        self.root = Element(name, self.namespace, root, is_global=True)
        self.globals.append(self.root)

    @property
    def local_namespace(self):
        return self.namespace if self.qualified else ""

    def chance(self, rate):
        return self.rng.random() < rate

    def names(self):
        return self.rng.sample(NAMES, len(NAMES))

    def rounds_type(self):
        kind, names = self.rng.choice(("choice", "sequence")), self.names()
        particles = [
            Particle(self.local_element(names, 1), least=int(self.chance(0.7)))
            for _ in range(self.rng.randint(1, 4))
        ]
        self.rounds = Group(kind, particles)
        return Type(own_content=Particle(self.rounds, 0, MANY))

    def new_attributes(self, names, special=True):
        namespace = self.namespace if self.qualified_attributes else ""
        made = []
        for _ in range(self.rng.choice((0, 0, 1, 2, 4))):
            simple = self.rng.choice(TYPES)
            default = self.rng.choice(simple.common) if self.chance(0.25) else None
            required = default is None and self.chance(0.3)
            made.append(Attribute(names.pop(), namespace, simple, required, default))
        if special and self.chance(0.35):
            made.append(Attribute("key", namespace, self.rng.choice(KEYS), True))
        if special and self.chance(0.2):
            made.append(Attribute("label", namespace, LABEL, True))
        return made

    def complex_type(self, depth):
        made, names, attribute_names = Type(), self.names(), self.names()
        made.own_attributes = self.new_attributes(attribute_names)
        made.any_attribute = self.chance(self.exotic / 2)
        if depth and self.chance(0.2):
            made.text = self.rng.choice(TYPES) if self.chance(0.6) else None
            return made
        if self.chance(0.4):
            self.name_type(made)
        self.open_types.append(made)
        if depth and self.chance(0.12):
            made.own_content = self.all_group(names, depth)
        else:
            made.mixed = depth > 0 and self.chance(self.exotic / 2)
            made.own_content = self.sequence(names, depth, made)
            if made.name and not made.mixed and self.chance(0.2 + self.exotic):
                for _ in range(self.rng.randint(1, 2)):
                    self.extend(made, names, attribute_names, depth)
        self.open_types.pop()
        return made.derived[0] if made.derived and self.chance(0.3) else made

    def name_type(self, made):
        made.name = f"Type{len(self.types)}"
        self.types.append(made)

    def extend(self, base, names, attribute_names, depth):
        made = Type(base=base, any_attribute=base.any_attribute)
        made.any_element = base.any_element
        self.name_type(made)
        made.own_attributes = self.new_attributes(attribute_names, special=False)
        if names:
            made.own_content = Particle(Group("sequence", [self.leaf(names, depth)]))
        base.derived.append(made)

    def all_group(self, names, depth):
        elements = [self.local_element(names, depth + 1) for _ in range(3)]
        return Particle(
            Group("all", [Particle(e, self.rng.randint(0, 1)) for e in elements])
        )

    def sequence(self, names, depth, owner):
        count = self.rng.randint(1, 4)
        particles = [self.particle(names, depth) for _ in range(count) if names]
        if depth == 0:
            records = Element("record", self.local_namespace, self.complex_type(1))
            particles.insert(self.rng.randint(0, count), Particle(records, 0, MANY))
        if self.chance(self.exotic):
            owner.any_element = True
            particles.append(Particle(None, 0, self.rng.choice((1, MANY))))
        if self.chance(0.35):
            key = Element("key", self.local_namespace, Type(text=self.rng.choice(KEYS)))
            particles.insert(self.rng.choice((0, len(particles))), Particle(key))
        return Particle(Group("sequence", particles))

    def occurs(self):
        return self.rng.choice(((1, 1), (1, 1), (0, 1), (0, 1), (0, MANY), (1, MANY)))

    def particle(self, names, depth):
        if len(names) < 12 or not self.chance(0.2):
            return self.leaf(names, depth)
        count = self.rng.randint(1, 3)
        particles = [self.particle(names, depth) for _ in range(count) if names]
        kind = self.rng.choice(("sequence", "choice"))
        return Particle(Group(kind, particles), *self.occurs())

    def leaf(self, names, depth):
        named = [each for each in self.open_types if each.name]
        if named and self.chance(self.exotic):
            again = Element(names.pop(), self.local_namespace, self.rng.choice(named))
            return Particle(again, 0, self.rng.choice((1, MANY)))
        element = self.local_element(names, depth + 1)
        if self.chance(0.05 + self.exotic):
            self.make_global(element)
        return Particle(element, *self.occurs())

    def local_element(self, names, depth):
        self.room -= 1
        element = Element(names.pop(), self.local_namespace, Type(), self.chance(0.15))
        finished = [
            each
            for each in self.types
            if each not in self.open_types and each.base not in self.open_types
        ]
        if finished and self.chance(0.1):
            element.type = self.rng.choice(finished)
        elif depth < 4 and self.room > 0 and self.chance(0.45):
            element.type = self.complex_type(depth)
        else:
            element.type.text = self.rng.choice(TYPES)
        if element.type.text and self.chance(0.15):
            element.default = self.rng.choice(element.type.text.common)
        return element

    def make_global(self, head):
        head.name = f"{head.name}{len(self.globals)}g"
        head.namespace, head.is_global = self.namespace, True
        self.globals.append(head)
        if self.exotic and self.chance(0.7):
            for letter in "mn"[: self.rng.randint(1, 2)]:
                member = Element(head.name + letter, self.namespace, head.type)
                if head.type.derived and self.chance(0.5):
                    member.type = self.rng.choice(head.type.derived)
                head.members.append(member)

    def xsd(self):
        form = {True: "qualified", False: "unqualified"}
        settings = {
            "xmlns:xs": XS,
            "xmlns": self.namespace or None,
            "targetNamespace": self.namespace or None,
            "elementFormDefault": form[self.qualified],
            "attributeFormDefault": form[self.qualified_attributes],
        }
        parts = [element_xsd(each) for each in self.globals]
        parts += [
            tag(
                "xs:element",
                name=member.name,
                type=None if member.type is head.type else member.type.name,
                substitutionGroup=head.name,
            )
            for head in self.globals
            for member in head.members
        ]
        parts += map(type_xsd, self.types)
        used = "".join(parts)
        parts += [
            tag("xs:simpleType", each.definition, name=each.name)
            for each in TYPES
            if each.definition and f'"{each.name}"' in used
        ]
        return tag("xs:schema", *parts, **settings)


def tag(name, /, *children, **attributes):
    """An element as indented text, without the attributes that are None."""
    head = name + "".join(
        f" {key}={quoteattr(str(value))}"
        for key, value in attributes.items()
        if value is not None
    )
    body = "".join(f"\n{child}" for child in children if child).replace("\n", "\n ")
    return f"<{head}>{body}\n</{name}>" if body else f"<{head}/>"


def element_xsd(element, **occurs):
    kind = element.type
    is_simple = kind.text and not kind.attributes and not kind.any_attribute
    named = kind.text.name if is_simple else kind.name
    return tag(
        "xs:element",
        None if named else type_xsd(kind),
        name=element.name,
        type=named,
        nillable="true" if element.nillable else None,
        default=element.default,
        **occurs,
    )


def particle_xsd(particle):
    term = particle.term
    most = "unbounded" if particle.most == MANY else None
    occurs = {"minOccurs": None if particle.least else 0, "maxOccurs": most}
    if term is None:
        return tag("xs:any", namespace="##other", processContents="lax", **occurs)
    if isinstance(term, Group):
        return tag(f"xs:{term.kind}", *map(particle_xsd, term.particles), **occurs)
    if term.is_global:
        return tag("xs:element", ref=term.name, **occurs)
    return element_xsd(term, **occurs)


def type_xsd(kind):
    parts = [particle_xsd(kind.own_content)] if kind.own_content else []
    parts += [
        tag(
            "xs:attribute",
            name=each.name,
            type=each.type.name,
            use="required" if each.required else None,
            default=each.default,
        )
        for each in kind.own_attributes
    ]
    if kind.any_attribute and not kind.base:
        parts.append(tag("xs:anyAttribute", namespace="##other", processContents="lax"))
    if base := kind.text or kind.base:
        content = "xs:simpleContent" if kind.text else "xs:complexContent"
        parts = [tag(content, tag("xs:extension", *parts, base=base.name))]
    mixed = "true" if kind.mixed else None
    return tag("xs:complexType", *parts, name=kind.name, mixed=mixed)
