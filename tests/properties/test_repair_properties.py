"""`repair` gives a damaged document the rows of the sound one, and changes no legal one."""

import random
from html.entities import codepoint2name

import pytest
from lxml import etree

from cases import compiled as compiled_from
from cases import descriptor, table
from random_cases.cases import Case, seeds
from random_cases.engines import (
    MACHINE,
    Way,
    agreed_outcome,
    assert_same,
    compiled,
    outcome,
    ways,
)

# lxml cannot read control characters, so its documents have these pictures of them.
PICTURES = {0x2400 + code: code for code in range(32)}
SOUND_PIECES = (
    *("a", " b ", "é", "\ufdd4", "\ue000", "&amp;nbsp;", "&#65;", "&gt;", "~", "]"),
)
SECTIONS = "<![CDATA[& < &#4; &nbsp; <!-- ]]]>", "<!-- & <![CDATA[ -->", "<?p < & ?>"

PROLOGS = (
    *("", '<?xml version="1.0"?>', '<?xml version="1.1"?>', "<!-- <r> \x01 -->"),
    '<?xml version="1.0"?><!DOCTYPE r [<!ENTITY nbsp "its own">]>',
)
ODD_TEXTS = *SECTIONS, *["&nbsp;"] * 3, "\x85", "a > b" * 1000, "<![CDATA[\x02]]>"
BEYOND_REPAIR = "</w>", "&none;", "<w a=1>", "<w>"


def piece(rng):
    """Some text as it is sound, and as it is damaged."""
    code, far = rng.choice([0, 1, 4, 11, 26, 31]), rng.randrange(0x100000)
    letter = rng.choice(sorted(codepoint2name.keys() - {9001, 9002}))
    return rng.choice(
        [
            [rng.choice(SOUND_PIECES)] * 2,
            (
                chr(0x2400 + code),
                rng.choice([chr(code), f"&#{code};", f"&#x{code:X};"]),
            ),
            (
                chr(0x10000 + far),
                f"&#{0xD800 + far // 1024};&#x{0xDC00 + far % 1024:x};",
            ),
            (f"&#{letter};", f"&{codepoint2name[letter]};"),
            ("R&amp;D ", "R&D "),
            ("&lt; 5", "< 5"),
            ("&lt;a@b.c&gt;", "<a@b.c>"),
        ]
    )


def documents(rng):
    """A sound document, and the same with every kind of mendable fault."""
    parts = [("", "<!DOCTYPE r [\n<!ELEMENT e EMPTY\n]>"), ('<r xmlns:p="p">', "<r>")]
    for _ in range(rng.randint(1, 40)):
        parts += [
            ['<x p:b="1" a="'] * 2,
            *(piece(rng) for _ in range(rng.randrange(3))),
        ]
        parts.append(['"><v>'] * 2)
        for _ in range(rng.randrange(6)):
            parts.append(
                piece(rng) if rng.random() < 0.8 else [rng.choice(SECTIONS)] * 2
            )
        parts.append(["</v></x>\n"] * 2)
    parts.append(("</r>", "</r>\0\0\n\x1a"))
    return ["".join(texts).encode() for texts in zip(*parts, strict=True)]


@pytest.fixture(scope="module")
def parser(tmp_path_factory):
    load = descriptor(table("x", 'NODE="x"', 'NODE="v"', 'ATTR="a"'), root='NODE="r"')
    return compiled_from(tmp_path_factory.mktemp("values"), None, load)


@pytest.mark.parametrize("seed", seeds(25))
def test_a_damaged_document_gives_the_rows_of_the_sound_one(seed, parser):
    rng = random.Random(seed)
    sound, damaged = documents(rng)
    wanted = [
        tuple(x.xpath(f"string({path})").translate(PICTURES) for path in ("v", "@a"))
        for x in etree.fromstring(sound)
    ]
    sizes = None, rng.randint(1, 16), rng.randint(16, 2000)
    rows = agreed_outcome(parser, damaged, sizes, repair=True)["x"]
    assert [(row["v"], row["a"]) for row in rows] == wanted


def mostly_sound(rng, rare_texts):
    """Documents in a row, whose records are only now and then odd or damaged."""
    parts, share = [], rng.choice([0.003, 0.02, 0.1])
    for _ in range(rng.choice([1, 1, 4])):
        parts += rng.choice(PROLOGS), "<r>"
        for number in range(rng.randrange(400)):
            rare = rng.choice([piece(rng)[1], rng.choice(rare_texts)])
            text = rare if rng.random() < share else number
            parts.append(f'<x a="{number}"><v>{text}</v></x>\n')
        parts.append(rng.choice(["</r>", "</r>\n", "</r>\0"]))
    return "".join(parts).encode()


@pytest.mark.parametrize("seed", seeds(25))
def test_rare_faults_among_sound_records_are_mended_on_every_lane(seed, parser):
    """Lanes read sound stretches unmended, while the machine has every byte mended."""
    rng = random.Random(seed)
    data = mostly_sound(rng, ODD_TEXTS + rng.choice([(), BEYOND_REPAIR]))
    takes_rejects = rng.random() < 0.5

    def result(way):
        notices, rejects = [], []
        options = {"rejects": rejects.append} if takes_rejects else {}
        rows = outcome(
            parser, data, way, repair=True, notices=notices.append, **options
        )
        return (
            rows,
            notices,
            [(each.line, each.reason, each.record) for each in rejects],
        )

    wanted = result(MACHINE)
    for way in ways([rng.randint(60, 300), rng.randint(300, 3000)]):
        assert_same(result(way), wanted, way)


@pytest.mark.parametrize("seed", seeds(10))
def test_text_that_looks_like_a_tag_ends_no_record_unit(seed, tmp_path):
    rng = random.Random(seed)
    load = descriptor(table("x", 'UNIT="2"', 'NODE="x"', 'NODE="v"'), root='NODE="r"')
    parser = compiled_from(tmp_path, None, load)
    lookalikes = "<x!>", "<x 'a<b'>", "<x?, see >", "<v!>"
    parts = [f"<{name}>{n}</{name}>" for n in range(1000) for name in "xv"]
    for _ in range(8):
        parts[rng.randrange(len(parts))] += rng.choice(lookalikes)
    data = f"<r>{''.join(parts)}</r>".encode()
    for way in ways([rng.randint(60, 300), rng.randint(300, 3000)]):
        rows = outcome(parser, data, way, repair=True, notices=[].append)["x"]
        pairs = [(row["x"], row["v"]) for row in rows]
        assert pairs == [(str(n), str(n)) for n in range(1000)], way


@pytest.mark.parametrize("engine", ["patterns", "scanner"])
def test_a_later_document_keeps_its_own_meaning_of_an_html_entity(engine, parser):
    records = "<x><v>sound</v></x>" * 20
    last = f"{records}<x><v>R&D</v></x><x><v>&nbsp;</v></x>"
    data = f"<r>{records}</r>{PROLOGS[-1]}<r>{last}</r>".encode()
    for size in range(40, 400, 3):
        rows = outcome(parser, data, Way("to_arrow", engine, size), repair=True)["x"]
        assert [row["v"] for row in rows[-2:]] == ["R&D", "its own"], size


@pytest.mark.parametrize("seed", seeds(15))
def test_a_legal_document_is_read_as_without_repair(seed, tmp_path):
    with Case(seed, tmp_path).shown_on_failure() as case:
        parser, notices = compiled(case), []
        options = {"repair": True, "notices": notices.append}
        got = agreed_outcome(parser, case.inputs, case.block_sizes(), **options)
        assert_same(got, outcome(parser, case.inputs, MACHINE), "repair")
        assert not [each for each in notices if each.startswith("repaired")]
