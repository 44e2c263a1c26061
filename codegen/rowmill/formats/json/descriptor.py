"""JSONLOADFORMAT as text. It differs from XMLLOADFORMAT in its steps, which are keys."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ...descriptor.model import UP, Name, Node, Step, Target
from ...descriptor.paths import BadSetting, PathReader, PathWriter, position
from ...descriptor.settings import (
    NAME,
    NAMES,
    TYPES,
    UNMAPPED,
    VALUE_SETTINGS,
    XML_SETTINGS,
    DescriptorSettings,
    node_setting,
)

JSON_ROOT = "JSONLOADFORMAT"
_BARE_KEY = r"""[^\s/|\[\]='"*](?:[^/|\[\]='"*]*[^\s/|\[\]='"*])?"""
_QUOTED_KEY = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""

_QUOTING = "a key with one of / | [ ] = * or a quote in it goes in quotes: 'a/b'"


@dataclass(frozen=True)
class Key(Name):
    """A step into an object or an array."""

    key: str | int | None = None  # a number is a place in an array; None is any
    is_whole: bool = False  # an array here is one value, not a repeat


def key_step(key: str | int | None) -> Step:
    local = {str: f"{key}", int: f"item_{key}"}.get(type(key), "*")
    return Step(Key("asterisk" if key == "*" else local, "", key))


def key_of(step: Step) -> Key:
    assert isinstance(step.name, Key)
    return step.name


OWN_KEY = Name("key")  # stands in a MAP for the key that a value has in its object


class KeyReader(PathReader):
    dots = r"(\.\.?)(?=\s*(?:[/|=\]]|$))"  # a key may begin with them
    position = r"[0-9]{1,18}(?=\s*\])"  # and with digits
    predicate_hint = (
        "a predicate is [2], [code='a'] or [a/b='c']; numbers too: [size='2']"
    )

    def column(self) -> tuple[Node, None]:
        """JSON has no attributes, and a key may begin with `@`."""
        return self.node(may_climb=True), None

    def map_key(self) -> Target:
        path = self._path(may_climb=True)
        self._finish()
        return Target(path, OWN_KEY if set(path) <= {UP} else None)

    def _finish(self) -> None:
        if self._rest:
            raise BadSetting(f"unexpected {self._rest!r}", _QUOTING)

    def _target(self) -> Target:
        path = self._path(may_climb=False)
        if any(step.predicates for step in path):
            raise BadSetting("a predicate cannot hold another")
        return Target(path)

    def _name(self) -> Name:
        return key_step(self._key()).name

    def _key(self) -> str | int | None:
        if self._take(r"\*"):
            return None
        if place := self._take(r"\[\s*([0-9]{1,18})\s*\]"):
            return position(place[1])
        if quoted := self._take(_QUOTED_KEY):
            return _unquoted(quoted[0][1:-1])
        if bare := self._take(_BARE_KEY):
            return bare[0]
        raise self._expected("a key", _QUOTING)


def _unquoted(text: str) -> str:
    """With the escapes of a JSON string, and \\'."""
    respelled = {"\\'": "'", '"': '\\"'}
    text = re.sub(r'\\.|"', lambda found: respelled.get(found[0], found[0]), text)
    try:
        key: str = json.loads(f'"{text}"', strict=False)
        key.encode()
    except ValueError:
        hint = "a backslash is \\\\"
        raise BadSetting("a bad escape in a quoted key", hint) from None
    return key


class KeyWriter(PathWriter):
    def name(self, name: Name) -> str:
        if not isinstance(name, Key):
            return name.local
        if not isinstance(key := name.key, str):
            return "*" if key is None else f"[{key}]"
        if re.fullmatch(_BARE_KEY, key) and key.isprintable() and key.strip("."):
            return key
        spelled = json.dumps(key, ensure_ascii=not key.isprintable())[1:-1]
        return "'" + spelled.replace("'", "\\'") + "'"

    def target(self, target: Target) -> str:
        return super().target(Target(target.path))


def _json_type(text: str, prefixes: Mapping[str, str]) -> Any:
    if text.strip().lower() == "xml":
        hint = 'TYPE="json" takes a value whole'
        raise BadSetting("JSON holds no XML elements", hint)
    return VALUE_SETTINGS["TYPE"].read(text, prefixes)


_NODE = node_setting(KeyReader)
_XML_COLUMN = XML_SETTINGS["COLUMN"]

JSON_SETTINGS: DescriptorSettings = {
    JSON_ROOT: {
        "NODE": node_setting(KeyReader, outermost=True),
        "NAMES": NAMES,
        "UNMAPPED": UNMAPPED,
    },
    "TABLELIST": {"NODE": _NODE.into("within")},
    "TABLE": {"NAME": NAME, "REF": NAME, "DELETES": NAME, "NODE": _NODE},
    "ROW": {"NODE": _NODE, "KEY": NAME},
    "COLUMNLIST": XML_SETTINGS["COLUMNLIST"],
    "COLUMN": {
        "NAME": NAME,
        "NODE": node_setting(KeyReader, may_climb=True),
        "META": _XML_COLUMN["META"],
        "MAP": replace(
            _XML_COLUMN["MAP"], read=lambda text, _: KeyReader(text, {}).map_key()
        ),
        **VALUE_SETTINGS,
        "TYPE": replace(
            VALUE_SETTINGS["TYPE"],
            read=_json_type,
            choices=tuple(word for word in TYPES if word != "xml"),
        ),
    },
}
