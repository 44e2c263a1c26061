"""The attributes of each element of a TEXTLOADFORMAT descriptor."""

import codecs
import re
from keyword import iskeyword

from ...descriptor.paths import BadSetting
from ...descriptor.settings import (
    FLAG,
    NAME,
    NAMES,
    REGEX,
    UNMAPPED,
    VALUE_SETTINGS,
    XML_SETTINGS,
    DescriptorSettings,
    Setting,
    one_of,
    plain,
    whole_number,
)
from ...diagnostics import suggest
from ...runtime.options import ReadOptions
from ...runtime.text.tags import TAG_NAME
from .descriptor import CHARACTERS, EMPTYLINE, EOL, choices_in

ROOT = "TEXTLOADFORMAT"


def encoding_named(text: str) -> str:
    try:
        b"\0\0\0\0".decode(text, "ignore")
    except (LookupError, ValueError):
        raise BadSetting("unknown encoding", "try utf-8, cp1252 or utf-16") from None
    return codecs.lookup(text).name.removesuffix("-sig")


def _delimiter(text: str) -> str:
    if not text:
        raise BadSetting("it cannot be empty")
    special = [EOL, EMPTYLINE, *CHARACTERS]
    for word in re.findall(r"\{[A-Za-z]{2,}\}", text):
        if word not in special and (near := suggest(word, special)).endswith("?"):
            raise BadSetting(f"{word} is no special delimiter", near)
    if text in ("\\t", "\\n", "\\r\\n"):
        raise BadSetting("a backslash escapes nothing here", "write {TAB} or {EOL}")
    if spelled_out := re.search(r"(?i)[<{](?:(end of line)|empty line)[>}]", text):
        hint = f"write {EOL if spelled_out[1] else EMPTYLINE}"
        raise BadSetting(f"{spelled_out[0]} is no special delimiter", hint)
    return text


def _characters(count: int, example: str) -> Setting:
    def read(text: str) -> str:
        if len(text) != count or len(set("".join(text.split()))) != count:
            raise BadSetting(f"it takes {example}")
        return text

    return plain(read)


def _field(text: str) -> str:
    choices = choices_in(text)
    if not choices or not all(choice.key for choice in choices):
        raise BadSetting("a name is missing")
    if re.search(r"(?<!\\)\[0+\]", text):
        raise BadSetting("occurrences are counted from 1")
    return text


def _tag(text: str) -> str:
    if not re.fullmatch(TAG_NAME, text):
        raise BadSetting("not the name of a tag", "leave out the angle brackets")
    return text


def _tags(text: str) -> str:
    for choice in choices_in(_field(text)):
        _tag(str(choice.key))
    return text


def _tag_names(text: str) -> tuple[str, ...]:
    return tuple(_tag(name.strip()) for name in text.split("|"))


def _span(text: str) -> str:
    found = re.fullmatch(r"([1-9][0-9]{0,8})(?:-([1-9][0-9]{0,8})?)?", text.strip())
    if not found or int(found[1]) > int(found[2] or found[1]):
        raise BadSetting("not a span", "write 1-6, 7- or 3; characters count from 1")
    return found[0]


def _predicate(text: str) -> str:
    if not (text.isidentifier() and text.isascii()) or iskeyword(text):
        hint = "a descriptor runs no code: pass the function when reading"
        raise BadSetting("not the name of a keyword argument", hint)
    if text in (*ReadOptions.__annotations__, "source", "threads", "self"):
        raise BadSetting("reading has an argument of that name already")
    return text


_DELIMITER = plain(_delimiter)


TEXT_SETTINGS: DescriptorSettings = {
    ROOT: {
        "ENCODING": plain(encoding_named),
        "NAMES": NAMES,
        "UNMAPPED": UNMAPPED,
    },
    "TABLELIST": {},
    "TABLE": {"NAME": NAME, "DELETES": NAME},
    "ROW": {
        "DELIMITER": _DELIMITER,
        "TAG": plain(_tag),
        "STARTS": REGEX,
        "PREDICATE": plain(_predicate),
        "ENDS": REGEX,
        "SKIP": whole_number(0),
        "WHERE": REGEX,
        "KEY": NAME,
    },
    "COLUMNLIST": {
        **XML_SETTINGS["COLUMNLIST"],
        "SEPARATOR": _DELIMITER,
        "ASSIGN": _DELIMITER,
        "NAMEWIDTH": whole_number(1),
        "QUOTE": _characters(1, "one character"),
        "BRACES": _characters(2, "an opening and a closing character, such as {}"),
        "CONTINUES": REGEX,
        "HEADER": FLAG,
        "TITLES": FLAG,
        "SUBHEADER": plain(str),
        "FOOTER": FLAG,
        "TRAILING": FLAG,
        "EXCEPT": plain(_tag_names, "|".join).into("excepted"),
    },
    "COLUMN": {
        "NAME": NAME,
        "FIELD": plain(_field),
        "INDEX": whole_number(1),
        "TAG": plain(_tags),
        "SPAN": plain(_span),
        "META": one_of("file"),
        "OUTER": FLAG,
        "OPTIONAL": FLAG,
        "LINES": FLAG,
        **VALUE_SETTINGS,
    },
}
