"""Elements kept whole, as exclusive canonical XML without comments."""

from collections.abc import Iterable
from typing import NamedTuple
from xml.parsers import expat

from ..names import XSI, local_name, namespace_of, qualified
from .scopes import Scope, declares_namespace, split_name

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


def start_tag(name: str, attributes: Iterable[tuple[str, str]]) -> str:
    pairs = (
        f' {key}="{value.translate(ATTRIBUTE_ESCAPES)}"' for key, value in attributes
    )
    return f"<{name}{''.join(pairs)}>"


def instruction(target: str, data: str) -> str:
    return f"<?{target} {data}?>" if data else f"<?{target}?>"


def declarations(bindings: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    return [(f"xmlns:{key}" if key else "xmlns", uri) for key, uri in sorted(bindings)]


def open_wrapper(scope: Scope) -> str:
    """What stands before an element's markup, to give it its ancestors' namespaces."""
    return start_tag("_", declarations(scope))


class Canonical(NamedTuple):
    """From a wrapper and an element, however spelled, to the element's one spelling."""

    def __call__(self, markup: str) -> str:
        parts: list[str] = []
        levels: list[tuple[Scope, Scope]] = [(Scope(), Scope())]  # in force; written

        def start(name: str, attributes: dict[str, str]) -> None:
            scope, written = levels[-1]
            plain = {k: v for k, v in attributes.items() if not declares_namespace(k)}
            if len(plain) < len(attributes):
                scope = scope.declare(attributes.items())
            if len(levels) > 1:
                names = {key: scope.attribute(key) for key in plain}
                used = {split_name(name)[0]}
                used.update(split_name(key)[0] for key in plain if ":" in key)
                for key in plain:
                    if names[key] == qualified(XSI, "type"):  # its value has a prefix
                        used.add(plain[key].strip().rpartition(":")[0])
                used.discard("xml")
                new = declarations(
                    (prefix, scope.namespace(prefix))
                    for prefix in used
                    if scope.namespace(prefix) != written.namespace(prefix)
                )
                order = sorted(
                    plain, key=lambda k: (namespace_of(names[k]), local_name(names[k]))
                )
                pairs = new + [(key, plain[key]) for key in order]
                parts.append(start_tag(name, pairs))
                written = written.declare(new)
            levels.append((scope, written))

        def end(name: str) -> None:
            levels.pop()
            parts.append(f"</{name}>")

        parser = expat.ParserCreate()
        parser.StartElementHandler = start
        parser.EndElementHandler = end
        parser.CharacterDataHandler = lambda text: parts.append(
            text.translate(TEXT_ESCAPES)
        )
        parser.ProcessingInstructionHandler = lambda *pi: parts.append(instruction(*pi))
        parser.Parse(markup + "</_>", True)
        return "".join(parts[:-1])
