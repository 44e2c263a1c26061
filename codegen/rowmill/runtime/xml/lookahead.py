"""Patterns that look at a document's bytes before expat does. They validate nothing."""

import re
from functools import lru_cache

TAG_NAME_BYTES = rb"[^\s!?/<>]++"
TAG_INSIDE = rb"""(?>(?:[^<>"']++|"[^"]*+"|'[^']*+')*)"""
START_TAG_AHEAD = rb"[ \t\r\n]*+(?=<(?P<name>%b))" % TAG_NAME_BYTES
PLAIN_DECLARATION = (  # to be given the encodings that it may name
    rb"""(?:<\?xml version=(["'])1\.0\1(?: ++encoding=(["'])%b\2)?"""
    rb"""(?: ++standalone=(["'])(?:yes|no)\3)? *+\?>)?"""
)

TAG = re.compile(b"<%b>" % TAG_INSIDE)
NEXT_START_TAG = re.compile(START_TAG_AHEAD)
UP_TO_ROOT = (
    rb"[ \t\r\n]*+(?P<body>(?:[ \t\r\n]*+<!--(?>(?s:.)*?-->))*)" + START_TAG_AHEAD
)
# Up to the root, with nothing on the way that only expat can read.
PLAIN_START = PLAIN_DECLARATION % rb"[A-Za-z][\w.-]*+" + UP_TO_ROOT
# The same, in a document that needs no decoding.
UTF8_DECLARATION = b"(?:\xef\xbb\xbf)?" + PLAIN_DECLARATION % b"(?i:utf-8)"
UTF8_START = UTF8_DECLARATION + UP_TO_ROOT
# Through the start tag of a root that has an end tag, in a document that needs no decoding.
MEMBER_START = UTF8_DECLARATION + rb"(?P<body>[ \t\r\n]*+<(?P<root>%b)%b(?<!/)>)" % (
    TAG_NAME_BYTES,
    TAG_INSIDE,
)
SPECIAL_ATTRIBUTE = (
    rb"""\s(xmlns(?::[^\s=]++)?|[^\s=]+?:(?:type|nil))\s*=\s*(?:"([^"]*)"|'([^']*)')"""
)


@lru_cache(maxsize=256)
def special_attributes(tag: bytes) -> dict[str, str] | None:
    """The declarations and xsi attributes of a start tag, unless they need decoding."""
    found = {
        name: one or other for name, one, other in re.findall(SPECIAL_ATTRIBUTE, tag)
    }
    if any(re.search(rb"[&\t\r\n]", value) for value in found.values()):
        return None
    return {
        k.decode(errors="replace"): v.decode(errors="replace") for k, v in found.items()
    }
