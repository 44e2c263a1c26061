"""Content models written as in a DTD, random ones, and libxml2 as the judge of documents."""

import re
from itertools import product

from lxml import etree

from cases import schema

BOUNDS = {"": (1, 1), "?": (0, 1), "*": (0, "unbounded"), "+": (1, "unbounded")}
KINDS = {",": "sequence", "|": "choice", "&": "all"}
TOKEN = re.compile(r"([\w:]+|[(),|&])([?*+]|\{\d+,\d+\})?")


def occurs(mark):
    least, most = BOUNDS.get(mark) or mark[1:-1].split(",")
    return f'minOccurs="{least}" maxOccurs="{most}"'


def particles(model, **inner):
    """`(a?, (b | c:int){2,3})*`; `any` is a wildcard; `inner` has the models of children."""
    tokens = iter(TOKEN.findall(model))

    def group():
        kind, parts = "sequence", ""
        for token, mark in tokens:
            name, _, type_ = token.partition(":")
            if token == ")":
                return f"<xs:{kind} {occurs(mark)}>{parts}</xs:{kind}>"
            if token in KINDS:
                kind = KINDS[token]
            elif token == "(":
                parts += group()
            elif token == "any":
                parts += (
                    f'<xs:any namespace="urn:w" processContents="lax" {occurs(mark)}/>'
                )
            elif name in inner:
                content = particles(inner[name], **inner)
                parts += f'<xs:element name="{name}" {occurs(mark)}><xs:complexType>{content}</xs:complexType></xs:element>'
            else:
                parts += f'<xs:element name="{name}" type="xs:{type_ or "string"}" {occurs(mark)}/>'
        return parts

    return group()


def xsd_of(model, **inner):
    content = particles(model, **inner)
    return schema(
        f'<xs:element name="log"><xs:complexType>{content}</xs:complexType></xs:element>'
    )


def validator(xsd):
    return etree.XMLSchema(etree.fromstring(xsd))


def is_valid(xsd, document):
    return validator(xsd).validate(etree.fromstring(document))


def random_model(chance, names, marks):
    """A tree of (separator or name, mark, parts) that has these names in order."""
    if len(names) == 1 and chance.random() < 0.9:
        return names[0], chance.choice(marks), ()
    cuts = [n for n in range(1, len(names)) if chance.random() < 0.6]
    parts = [names[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)]
    inner = tuple(random_model(chance, part, marks) for part in parts)
    # libxml2 takes exponential time over counted groups within groups.
    mark = chance.choice([mark for mark in marks if "{" not in mark])
    return chance.choice(",,|"), mark, inner


def spelled(model):
    head, mark, parts = model
    return (f"({head.join(map(spelled, parts))})" if parts else head) + mark


def document_of(word):
    return "<log>" + "".join(f"<{name}>1</{name}>" for name in word) + "</log>"


def valid_words(judge, names, longest):
    """Shortest first."""
    for length in range(longest + 1):
        for word in product(sorted(set(names)), repeat=length):
            if judge.validate(etree.fromstring(document_of(word))):
                yield word
