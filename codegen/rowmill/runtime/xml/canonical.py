"""Elements kept whole, as exclusive canonical XML without comments."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from xml.parsers import expat

from ..names import XSI_TYPE, local_name, namespace_of
from .scopes import Scope, declares_namespace, is_special, split_name
from .stand_ins import with_stand_ins, without_stand_ins

TEXT_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#xD;"})
ATTRIBUTE_ESCAPES = str.maketrans(
    {
        "&": "&amp;",
        "<": "&lt;",
        '"': "&quot;",
        "\t": "&#x9;",
        "\n": "&#xA;",
        "\r": "&#xD;",
    }
)

# A wrapper and a start tag; text and bare tags with no prefix; an end tag.
PLAIN_CONTENT = (
    r"""((?:<[^\s<>/:]++(?>(?: [^\s<>=]++="[^"]*+")*)>){2})"""
    r"((?>(?:[^<>&\0-\x08\x0b-\x1f]++|</?[^\s<>/:?!]++>(?!\Z)|&(?:amp|lt|gt);)*))(</[^<>]++>)"
)


def escaped_text(text: str) -> str:
    """The same as `text.translate(TEXT_ESCAPES)`, but quicker."""
    if "&" in text or "<" in text or ">" in text or "\r" in text:
        for code, escape in TEXT_ESCAPES.items():
            text = text.replace(chr(code), escape)
    return text


def attribute_markup(attributes: Iterable[tuple[str, str]]) -> str:
    return "".join(
        [f' {key}="{value.translate(ATTRIBUTE_ESCAPES)}"' for key, value in attributes]
    )


def start_tag(name: str, attributes: Iterable[tuple[str, str]]) -> str:
    return f"<{name}{attribute_markup(attributes)}>"


def instruction(target: str, data: str) -> str:
    return f"<?{target} {data}?>" if data else f"<?{target}?>"


def declarations(bindings: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    return [(f"xmlns:{key}" if key else "xmlns", uri) for key, uri in sorted(bindings)]


def open_wrapper(scope: Scope) -> str:
    """What stands before an element's markup, to give it its ancestors' namespaces."""
    return start_tag("_", declarations(scope))


class CanonicalTag(NamedTuple):
    """How a start tag is spelled in one place, whatever its attributes' plain values."""

    head: str  # its name and declarations
    order: list[str]  # of its other attributes
    scope: Scope  # in force
    written: Scope
    children: dict[object, "CanonicalTag"]

    def child(
        self, name: str, attributes: dict[str, str], is_wrapper: bool
    ) -> "CanonicalTag":
        plain = {k: v for k, v in attributes.items() if not declares_namespace(k)}
        scope = self.scope.declare(attributes.items())
        names = {key: scope.attribute(key) for key in plain}
        used = {split_name(name)[0]}
        used.update(split_name(key)[0] for key in plain if ":" in key)
        for key in plain:
            if names[key] == XSI_TYPE:  # its value has a prefix
                used.add(plain[key].strip().rpartition(":")[0])
        used.discard("xml")
        new = declarations(
            (prefix, scope.namespace(prefix))
            for prefix in (() if is_wrapper else used)
            if scope.namespace(prefix) != self.written.namespace(prefix)
        )
        order = sorted(
            plain, key=lambda k: (namespace_of(names[k]), local_name(names[k]))
        )
        head = f"<{name}{attribute_markup(new)}"
        return CanonicalTag(head, order, scope, self.written.declare(new), {})


def canonical_markups(markups: Sequence[str]) -> list[str]:
    found: list[str] = []
    parts: list[str] = []
    tags = [CanonicalTag("", [], Scope(), Scope(), {})]

    def start(name: str, attributes: dict[str, str]) -> None:
        key: object = name
        if attributes:
            key = name, *[p if is_special(p[0]) else p[0] for p in attributes.items()]
        if not (tag := tags[-1].children.get(key)):
            tag = tags[-1].children[key] = tags[-1].child(
                name, attributes, len(tags) < 3
            )
        tags.append(tag)
        if tag.order:
            pairs = [(each, attributes[each]) for each in tag.order]
            parts.append(f"{tag.head}{attribute_markup(pairs)}>")
        elif len(tags) > 3:
            parts.append(tag.head + ">")
        else:  # a wrapper, or the root around them all
            parts.clear()

    def end(name: str) -> None:
        tags.pop()
        if len(tags) > 2:
            parts.append(f"</{name}>")
        elif len(tags) == 2:
            found.append("".join(parts))

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.CharacterDataHandler = lambda text: parts.append(escaped_text(text))
    parser.ProcessingInstructionHandler = lambda *pi: parts.append(instruction(*pi))
    parser.buffer_text = True
    parser.Parse(with_stand_ins(f"<_>{'</_>'.join([*markups, ''])}</_>"), True)
    return [without_stand_ins(markup, "&#x{:X};".format) for markup in found]


class Canonical(NamedTuple):
    """Converts an element, after the tag from `open_wrapper`, to its canonical form."""

    def __call__(self, markup: str) -> str:
        return canonical_markups([markup])[0]

    def each(self, markups: Sequence[str]) -> Sequence[str]:
        """Convert a column. Of plain content, only the tags around it are parsed."""
        plain, outer_tags, contents = re.compile(PLAIN_CONTENT).fullmatch, [], []
        for markup in markups:
            found = plain(markup)
            outer_tags.append(found[1] + found[3] if found else markup)
            contents.append(found[2] if found else "")
        distinct = list(dict.fromkeys(outer_tags))
        spelled = dict(zip(distinct, canonical_markups(distinct), strict=True))
        return [
            tags.replace("</", content + "</") if content else tags
            for tags, content in zip(
                map(spelled.__getitem__, outer_tags), contents, strict=True
            )
        ]
