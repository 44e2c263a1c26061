"""The kernel that passes over sound XML never changes what is mended."""

import random

from rowmill.runtime.xml.mending import Mender
from rowmill.scanner.mending import quickly_past_sound_xml

SOUND = (
    *(b"<a>", b"</a>", b'<b c="1>2" d="&amp;"/>', b"text ", b"\n", "<é>é".encode()),
    *(b"&lt;", b"&#65;", b"&#x1F600;", b"&copy;", b"<" + b"n" * 70 + b">", b"x" * 40),
    *(b"<![CDATA[& < ]] &#4;]]]>", b"<!-- < & - -->"),
)
FAULTY = (
    *(
        b"&",
        b"&nbsp;",
        b"&#4;",
        b"&#x1b;",
        b"&#55357;&#56832;",
        b"&#6a;",
        b"&#;",
        b"\4",
    ),
    *(b"< ", b"<a@b>", b"<a ", b'<a b="<i>">', b"<![CDATA[\4]]>", b"<!--\0-->", b"<!x"),
    *(b"<?p & ?>", b"<" + b"n" * 70 + b",>", b"<", b"<![CDATA[", b"<a<a>"),
)


def mended(data, shortcut):
    mender = Mender(repairs=True, entities=[b"copy"])
    mender.shortcut = shortcut
    return bytes(mender.mended(data, is_last=True)[0]), mender.mends


def test_it_stops_before_every_fault():
    rng = random.Random(0)
    for fault in FAULTY * 60:
        before, after = (rng.choices(SOUND, k=rng.randrange(20)) for _ in range(2))
        data = bytearray().join([*before, fault, *after])
        assert mended(data, quickly_past_sound_xml) == mended(data, None), data


def test_it_passes_over_sound_xml():
    data = bytearray().join(random.Random(0).choices(SOUND, k=2000))
    assert quickly_past_sound_xml(data, 0, frozenset([b"copy"])) > len(data) - 500
