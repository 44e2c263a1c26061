"""What sample documents hold, by element path. Names are `{namespace}local`."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile
from xml.parsers import expat

from ..runtime.errors import ParseError
from ..runtime.inputs.streams import Input, in_memory
from ..runtime.names import XSI_ATTRIBUTES, XSI_NIL, XSI_TYPE
from ..runtime.options import Options
from ..runtime.xml.canonical import declarations, start_tag
from ..runtime.xml.scopes import NamespaceError, Scope, declares_namespace
from ..runtime.xml_program import xml_reader
from .spellings import Spellings
from .trailers import trailer_of

MOST_PATHS = 300_000  # memory goes with the number of paths, and nothing else


@dataclass(eq=False, slots=True)
class SampledAttribute:
    count: int = 0  # it is optional if this is less than its element's count
    values: Spellings = field(default_factory=Spellings)


@dataclass(eq=False, slots=True)
class SampledPath:
    """All the elements at one path. The tree is as deep as the documents are."""

    name: str
    count: int = 0
    parents: int = 0  # that hold it; it is optional if its parent's count is greater
    interleaves: bool = False  # within one parent, it came back after another name
    doubles: bool = False  # one stood right after another
    follows: set[str] = field(default_factory=set)  # other names seen just before it
    children: dict[str, SampledPath] = field(default_factory=dict)  # first seen first
    # Without xmlns, xsi:type, xsi:nil and the schema locations.
    attributes: dict[str, SampledAttribute] = field(default_factory=dict)
    xsi_types: set[str] = field(default_factory=set)
    nils: int = 0
    bare: bool = False  # one had no child, attribute or text but whitespace
    has_text: bool = False  # one had more than whitespace, as a leaf or among children
    # The texts of those that have no children and are not nil, whitespace included.
    text: Spellings = field(default_factory=Spellings)
    texts: int = 0  # how many of those are not empty
    holders: int = 0  # how many have children
    pieces: int = 0  # of text, beside children, that are not blank
    phrases: int = 0  # how many of those have a letter or a digit

    @property
    def repeats(self) -> bool:
        """Whether one parent held it twice."""
        return self.count > self.parents


def is_prose(paths: Collection[SampledPath]) -> bool:
    """Whether these elements are texts with markup, and not structures with stray text.

    In prose, text and children alternate in the usual element, and about as often.
    """
    if not any(path.pieces for path in paths):
        return False
    phrases = sum(path.phrases for path in paths)
    texts = phrases + sum(path.texts for path in paths)
    children = [child for path in paths for child in path.children.values()]
    records = (
        child.count
        for child in children
        if child.repeats and (child.children or child.attributes) and not child.has_text
    )
    return (
        phrases + texts >= sum(path.holders for path in paths)
        and sum(child.count for child in children) < 8 * texts
        and sum(records) < 2 * texts
    )


@dataclass(frozen=True)
class Sample:
    """What sample documents hold: a tree of paths for each root element."""

    roots: dict[str, SampledPath]
    complete: bool  # every input was read to its end
    tree: SampledTree  # which holds the roots


def read_samples(
    read: Callable[[Input], Iterable[int]],
    inputs: Iterable[Input],
    options: Options,
    limit: int | None,
) -> bool:
    """Read about `limit` bytes of any format, or all. Return whether that was all.

    Wherever `read` could stop, it yields how many bytes it has read over all inputs.
    With rejects, a bad input is read as far as it goes.
    """
    for input in inputs:
        try:
            if any(limit is not None and size >= limit for size in read(input)):
                return False
        except ParseError:
            if options.rejects is None:
                raise
    return True


class SampledTree:
    """The paths that have been seen. The children of `outside` are the roots."""

    def __init__(self) -> None:
        self.outside = SampledPath("")
        # The local names of each element and attribute that a DTD fills in.
        self.defaulted: set[tuple[str, str]] = set()

    def child(self, parent: SampledPath, name: str) -> SampledPath:
        return parent.children.setdefault(name, SampledPath(name))


def sample(
    inputs: Iterable[Input],
    options: Options,
    limit: int | None = None,
    tree: SampledTree | None = None,
) -> Sample:
    """If `limit` cuts a file short, its end counts too."""
    sampler = _Sampler(options, tree or SampledTree())
    complete = read_samples(sampler.read, inputs, options, limit)
    if not complete:
        sampler.read_trailer()
    return Sample(sampler.tree.outside.children, complete, sampler.tree)


def add_excerpts(seen: Sample, excerpts: Iterable[bytes], options: Options) -> None:
    """Adds to the sample what these documents hold. They may end anywhere."""
    inputs = (in_memory("", excerpt) for excerpt in excerpts)
    sample(inputs, options._replace(rejects=lambda _: None), None, seen.tree)


class _Cursor:
    """The state of the element that is open at a path; there is at most one."""

    def __init__(self, seen: SampledPath, parent: _Cursor | None) -> None:
        self.seen = seen
        self.parent = parent or self
        self.scope = Scope()
        self.children: dict[str, _Cursor] = {}
        # By name as written, which holds as long as the scope does.
        self.written_children: dict[str, _Cursor] = {}
        self.written_attributes: dict[str, SampledAttribute] = {}
        self.last_child: _Cursor | None = None
        self.line = 0
        self.last_parent = -1  # the parent's count when it last held one
        self.has_attributes = self.is_nil = False


class _Sampler:
    """The handler of an XmlReader that notes what stands at each path."""

    def __init__(self, options: Options, tree: SampledTree) -> None:
        self.tree = tree
        self.reader = xml_reader(options, has_records=False)
        self.reader.open_scope = lambda: self.open.scope
        self.reader.open_line = lambda: self.open.line
        self.reader.handler, self.limits = self, options.limits
        self.has_ended = False
        self.doctype: object = None  # the last one whose defaults were noted
        self.outside = _Cursor(tree.outside, None)
        self.open: _Cursor = self.outside
        self.pieces: list[str] = []
        self.names: list[str] = []  # of the open elements, as written
        self.paths = self.size = 0
        self.input: Input | None = None  # while it is being read

    def read(self, input: Input) -> Iterator[int]:
        """For `read_samples`. It never offers to stop before it has found a root."""
        roots = self.outside.seen.children
        self.input = None
        if roots:
            yield self.size
        self.input = input
        for _ in self.reader.read(input):
            if roots and not (window := self.reader.window).is_last:
                yield self.size + window.offset + window.at
        self.size += self.reader.window.offset + self.reader.window.end

    def read_trailer(self) -> None:
        """Of the input in which reading stopped. The load itself reports any fault."""
        input = self.input
        if not input or input is not self.reader.window.input:  # it is being decoded
            return
        with suppress(ParseError):
            if trailer := trailer_of(input, self.around_records()):
                for _ in self.reader.read(in_memory(input.name, trailer)):
                    pass

    def around_records(self) -> list[tuple[str, str]]:
        """The name and start tag of each open element, down to the first that repeats."""
        cursors, cursor = [], self.open
        while cursor is not self.outside:
            cursors.append(cursor)
            cursor = cursor.parent
        single = takewhile(lambda each: not each.seen.repeats, reversed(cursors))
        return [
            (name, start_tag(name, declarations(each.scope)))
            for name, each in zip(self.names, single, strict=False)
        ]

    def attach(self, parser: expat.XMLParserType) -> None:
        parser.StartElementHandler = self.start
        parser.EndElementHandler = self.end
        parser.CharacterDataHandler = self.pieces.append
        self.has_ended = False
        self.outside.seen.count += 1
        self.outside.last_child = None

    def open_names(self) -> list[str]:
        return self.names

    def pause(self) -> None:
        if (doctype := self.reader.doctype) and doctype is not self.doctype:
            self.doctype = doctype
            for element, attributes in doctype.defaults.items():
                own, *names = (
                    n.decode().split(":")[-1] for n in (element, *attributes)
                )
                self.tree.defaulted.update((own, name) for name in names)
        if sum(map(len, self.pieces)) > self.limits.value:
            raise self.reader.too_long()

    def begin(self, source: str) -> None:
        """Leave any elements that the last input left open."""
        self.open = self.outside
        self.names.clear()
        self.pieces.clear()

    def start(self, name: str, attributes: dict[str, str]) -> None:
        self.names.append(name)
        if len(self.names) > self.limits.depth:
            raise self.reader.too_deep()
        parent = self.open
        if self.pieces:
            self.text_among_children(parent.seen)
        cursor = parent.written_children.get(name)
        if (
            cursor is not None
            and cursor.scope is parent.scope
            and (
                not attributes or attributes.keys() <= cursor.written_attributes.keys()
            )
        ):
            cursor.is_nil = False
            cursor.has_attributes = bool(attributes)
            for key, value in attributes.items():
                attribute = cursor.written_attributes[key]
                attribute.count += 1
                attribute.values.add(value)
        else:
            try:
                cursor = self.resolve(parent, name, attributes)
            except NamespaceError as error:
                raise self.reader.error(str(error)) from None

        seen, last = cursor.seen, parent.last_child
        seen.count += 1
        if last is not cursor:
            if cursor.last_parent == parent.seen.count:
                seen.interleaves = True
            else:
                cursor.last_parent = parent.seen.count
                seen.parents += 1
            if last is not None:
                seen.follows.add(last.seen.name)
            parent.last_child = cursor
        else:
            seen.doubles = True
        cursor.last_child, cursor.line = None, self.reader.line
        self.open = cursor

    def resolve(
        self, parent: _Cursor, name: str, attributes: dict[str, str]
    ) -> _Cursor:
        """The slow way in, for new names, xmlns and xsi."""
        scope = parent.scope
        if any(map(declares_namespace, attributes)):
            scope = scope.declare(attributes.items())
        cursor = self.child(parent, scope.element(name))
        if scope is parent.scope:
            parent.written_children[name] = cursor
        if scope != cursor.scope:
            cursor.written_children.clear()
            cursor.written_attributes.clear()
        cursor.scope = scope
        cursor.has_attributes = cursor.is_nil = False
        for written, value in attributes.items():
            if not declares_namespace(written):
                self.attribute(cursor, written, value)
        return cursor

    def child(self, parent: _Cursor, name: str) -> _Cursor:
        if name not in parent.children:
            self.count_path()
            seen = self.tree.child(parent.seen, name)
            parent.children[name] = _Cursor(seen, parent)
        return parent.children[name]

    def attribute(self, cursor: _Cursor, written: str, value: str) -> None:
        name, seen = cursor.scope.attribute(written), cursor.seen
        if name == XSI_TYPE:
            seen.xsi_types.add(cursor.scope.element(value.strip()))
        elif name == XSI_NIL:
            cursor.is_nil = value.strip() in ("true", "1")
        elif name not in XSI_ATTRIBUTES:
            if name not in seen.attributes:
                self.count_path()
                seen.attributes[name] = SampledAttribute()
            attribute = cursor.written_attributes[written] = seen.attributes[name]
            attribute.count += 1
            attribute.values.add(value)
            cursor.has_attributes = True

    def count_path(self) -> None:
        self.paths += 1
        if self.paths > MOST_PATHS:
            raise self.reader.error(
                f"the samples have more than {MOST_PATHS:,} different paths;"
                " give a schema and a descriptor, or a smaller --sample"
            )

    def text_among_children(self, seen: SampledPath) -> None:
        if not (text := "".join(self.pieces)).isspace():
            seen.has_text = True
            seen.pieces += 1
            seen.phrases += any(map(str.isalnum, text))
        self.pieces.clear()

    def end(self, name: str) -> None:
        self.names.pop()
        self.has_ended = not self.names
        cursor, pieces = self.open, self.pieces
        seen = cursor.seen
        self.open = cursor.parent
        if cursor.last_child is not None:
            seen.holders += 1
            if pieces:
                self.text_among_children(seen)
            return
        text = "".join(pieces)
        pieces.clear()
        is_blank = not text or text.isspace()
        if not is_blank:
            seen.has_text = True
        elif not cursor.has_attributes:
            seen.bare = True
        if cursor.is_nil and is_blank:
            seen.nils += 1
        else:
            seen.texts += bool(text)
            seen.text.add(text)
