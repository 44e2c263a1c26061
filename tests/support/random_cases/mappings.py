"""Random descriptors for a schema."""

from dataclasses import replace
from itertools import count

from .descriptors import Column, Descriptor, Equals, Step, Table
from .simple_types import KEYS, LABEL, LISTS

UP = Step("..")


class Mapper:
    def __init__(self, rng, schema, unit=None):
        self.rng, self.schema, self.unit = rng, schema, unit
        self.fancy = rng.choice((0, 0.15, 0.35))  # the rate of all but plain paths
        self.numbers = count(1)
        # Where tables share rows by REF, no two may reach one element, or the order of
        # its two rows would be open.
        self.shares = bool(self.fancy) and rng.random() < 0.5
        self.shareable = {}  # a type -> the table that takes it
        self.references = set()
        rounds = schema.rounds.particles if schema.rounds else ()
        self.record_level = [particle.term for particle in rounds]

    def chance(self, rate):
        return self.rng.random() < rate

    def descriptor(self):
        root = self.schema.root
        if self.unit or self.chance(0.15):
            table = Table(f"t{next(self.numbers)}", (), (), unit=self.unit)
            tables = [self.fill(table, [root], 1, is_fixed=True)]
        else:
            tables = self.tables([root], self.rng.randint(1, 2), 0, None)
        return Descriptor(root, tables, self.rng.choice((None, "skip")))

    def of_records(self):
        """One table of the root's `record` children, which know nothing of each other."""
        self.shares = False
        root = self.schema.root
        record = next(e for e in root.type.children if e.name == "record")
        table = self.fill(Table("t", (), (Step("record", record),)), [record], 1)
        for column in (each for inner in table.walk() for each in inner.columns):
            if column.meta == "position" and set(column.paths[0]) <= {UP}:
                column.meta = "element"
        for each in root.type.attributes:
            table.columns.append(Column([(UP,)], each.name, name=self.column_name()))
        for each, repeats in root.type.children.items():
            if each.type.text:
                path = (UP, Step(each.name, each, repeats=repeats))
                table.columns.append(Column([path], name=self.column_name()))
        return Descriptor(root, [table])

    def of_everything(self):
        """UNMAPPED="error", with a column for all but the odd value."""
        root = self.schema.root
        return Descriptor(root, [self.whole_table((), root, [])], "error")

    def column_name(self):
        return f"c{next(self.numbers)}"

    def whole_table(self, path, element, above):
        table = Table(f"t{next(self.numbers)}", (), path)
        table.columns.append(Column([()], meta="element"))
        self.cover(table, (), element, above)
        for column in table.columns:
            column.name = self.column_name()
        return table

    def cover(self, table, path, element, above):
        kind = element.type
        if kind in above or kind.mixed or kind.any_element or kind.any_attribute:
            table.columns.append(Column([path], type="xml"))
            return
        columns = [Column([path], each.name) for each in kind.possible_attributes]
        columns += [Column([path])] if kind.text else []
        table.columns.append(Column([path], meta="type" if kind.derived else "present"))
        table.columns += [column for column in columns if self.chance(0.98)]
        for child, repeats in kind.possible_children.items():
            below = (*path, Step(child.name, child, repeats=repeats))
            if repeats and self.chance(0.6):
                table.tables.append(self.whole_table(below, child, [*above, kind]))
            else:
                self.cover(table, below, child, [*above, kind])

    def step(self, element, repeats):
        predicates = []
        if element.name == "box":  # it holds a unit's records, and is no candidate
            return Step(element.name, element)
        repeats = repeats and element not in self.record_level
        while len(predicates) < 2 and self.chance(self.fancy * (1 if repeats else 0.3)):
            if self.chance(0.4):
                predicates.append(self.rng.choice((1, 1, 2, 3)))
                repeats = False
            elif test := self.equals(element):
                predicates.append(test)
        return Step(element.name, element, tuple(predicates), repeats)

    def equals(self, element):
        path = ()
        while element.type.children and len(path) < 2 and self.chance(0.55):
            element = self.rng.choice(list(element.type.children))
            path += (Step(element.name, element),)
        choices = [(each, each.type) for each in element.type.attributes]
        if path and element.type.text:
            choices += [(None, element.type.text)] * 2
        choices = [(each, simple) for each, simple in choices if simple.common]
        if not choices:
            return None
        attribute, simple = self.rng.choice(choices)
        return Equals(path, attribute, self.rng.choice(simple.common))

    def descend(self, element, goes_on, likes=lambda child, repeats: 1):
        """A path down from an element, for as long as `goes_on` says."""
        path = ()
        while (children := element.type.possible_children) and len(path) < 4:
            if not goes_on(path, element):
                break
            weights = [likes(*pair) for pair in children.items()]
            [element] = self.rng.choices(list(children), weights)
            path += (self.step(element, children[element]),)
        return path

    def tables(self, chain, wanted, depth, parent, is_fixed=True):
        """Tables below the last of a chain of elements."""
        made, first_steps = [], set()
        for _ in range(wanted):
            path = self.descend(
                chain[-1],
                lambda path, element: not path
                or self.chance(0.25 if path[-1].repeats else 0.6),
                lambda child, repeats: 1 + 4 * repeats + 4 * bool(child.type.children),
            )
            if not path or self.shares and path[0].name in first_steps:
                continue
            if self.unit == 3 and path[-1].name == "box":  # it stands above the records
                continue
            first_steps.add(path[0].name)
            made.append(self.table(chain, path, depth, parent, is_fixed))
        return made

    def table(self, chain, path, depth, parent, is_fixed):
        cut = self.rng.randint(0, len(path))
        table = Table(f"t{next(self.numbers)}", path[:cut], path[cut:])
        kind = path[-1].element.type
        shared = self.shareable.get(kind)
        if shared and parent and is_fixed and (parent, shared) not in self.references:
            self.references.add((parent, shared))
            return replace(table, name=None, ref=shared)
        labelled = cut and any(
            each.type is LABEL for each in path[cut - 1].element.type.attributes
        )
        if labelled and "label" not in self.references and self.chance(0.7):
            self.references.add("label")
            table.name, is_fixed = "@label", False
        elif not is_fixed and parent.name == "@label" and not parent.tables:
            table.name = None if "unnamed" not in self.references else table.name
            self.references.add("unnamed")
        elif self.shares and is_fixed:
            self.shareable.setdefault(kind, table)
            self.references.add((parent, table))
        chain = [*chain, *(step.element for step in path)]
        if self.shares:  # a shared row has no one ancestor
            chain = chain[-1:]
        elif self.record_level:
            chain = chain[self.unit - 1 :] if chain[0] is self.schema.root else chain
        return self.fill(table, chain or [path[-1].element], depth + 1, is_fixed)

    def fill(self, table, chain, depth, is_fixed=True):
        table.columns = [self.column(chain) for _ in range(self.rng.randint(1, 6))]
        key = self.unique(chain[-1]) if table.unit in (None, 1) else None
        if key and self.chance(0.7):
            path, attribute = key
            table.key = "k"
            column = Column([path], attribute and attribute.name)
            table.columns.insert(self.rng.randint(0, 1), replace(column, name="k"))
        for column in table.columns:
            column.name = column.name or self.column_name()
        if depth < 4:
            wanted = self.rng.choice((0, 1, 1, 2, 3))
            table.tables = self.tables(chain, wanted, depth, table, is_fixed)
        return table

    def unique(self, element):
        """The way to a value that tells one such element from the others."""
        kind = element.type
        ways = [((), each) for each in kind.attributes if each.type in KEYS]
        ways += [((Step(e.name, e),), None) for e in kind.children if e.name == "key"]
        return self.rng.choice(ways) if ways else None

    def column(self, chain):
        ups = self.rng.randrange(len(chain)) if self.chance(0.3) else 0
        start = chain[-1 - ups]
        down = self.descend(
            start, lambda _, at: self.chance(0.65 if at.type.attributes else 0.92)
        )
        element = down[-1].element if down else start
        path, kind = (UP,) * ups + down, element.type
        is_run = self.record_level and not any(
            each in self.record_level for each in (*chain, *(s.element for s in down))
        )
        sources = [(each.name, each.type) for each in kind.possible_attributes]
        if kind.text or kind.mixed:
            sources += [(None, kind.text)] * 3
        if is_run and not sources:
            return Column([()], meta="file")
        if not is_run and (not sources or self.chance(self.fancy / 2)):
            return self.about(path, element)
        attribute, simple = self.rng.choice(sources)
        column = Column([path], attribute)
        if not self.chance(self.fancy * 2):
            return column
        way = self.rng.choice(("alternative", "map", "list", "default", "default"))
        if way == "alternative" and down and not is_run:
            self.add_alternative(column, start, ups, simple)
        elif way == "map" and down and not is_run and simple not in LISTS:
            column.map_key = self.unique(element)
        elif way == "list":
            column.says_list = bool(ups) or self.chance(0.6)
        elif simple and simple.common and not column.is_list and simple not in LISTS:
            text = self.rng.choice(simple.common)
            column.default = text, simple.value(text)
        return column

    def about(self, path, element):
        """A column that describes an element, or takes it whole."""
        if element.type.children and self.chance(0.3):
            path += (Step("*", predicates=self.rng.choice(((), (), (2,)))),)
            column = Column([path], says_list=True)
            ways = ("xml", "element", "position")
        else:
            column = Column([path])
            ways = ("xml", "xml", "element", "type", "present", "file")
            ways += () if element is self.schema.root else ("position",)
        way = self.rng.choice(ways)
        if way == "file":
            return Column([()], meta="file")
        return (
            replace(column, type="xml") if way == "xml" else replace(column, meta=way)
        )

    def add_alternative(self, column, start, ups, simple):
        for _ in range(20):
            path = self.descend(start, lambda path, _: not path or self.chance(0.5))
            if not path or path[-1].element is column.paths[0][-1].element:
                continue
            kind = path[-1].element.type
            types = {each.name: each.type for each in kind.attributes}
            if simple and (types | {None: kind.text}).get(column.attribute) is simple:
                column.paths.insert(self.rng.randint(0, 1), (UP,) * ups + path)
                return
