"""Near misses of each type's spelling: Python, Arrow and libxml2 draw one line."""

import random
import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import cache
from math import inf
from xml.sax.saxutils import escape

import pyarrow as pa
import pytest
from lxml import etree

import rowmill
from random_cases import simple_types as types
from random_cases.cases import seeds
from random_cases.engines import MACHINE, Refusal, Way, exact, outcome
from random_cases.schemas import XS

pytestmark = pytest.mark.filterwarnings("ignore:.*:rowmill.api.WidenedColumn")

COPIES = 1, 256  # only long columns go to the kernels
ONE_COLUMN = """<XMLLOADFORMAT NODE="r"><TABLELIST><TABLE NAME="t"><ROW NODE="v">
    <COLUMNLIST><COLUMN NAME="v"/></COLUMNLIST></ROW></TABLE></TABLELIST></XMLLOADFORMAT>"""
UNITS = {"us": 6, "ns": 9}
ODD = (*"0019+-..::eETZz_,= \n", "٣", "１", "\u00a0", "0x", "00", "d", "f", "/")
# A type -> what draws valid texts, and texts at or just past its edges.
SPELLINGS = {
    "integer": (
        types.LONG,
        *("9223372036854775807", "9223372036854775808", "-9223372036854775808"),
        *(
            "-9223372036854775809",
            "0x1F",
            "-0",
            "+-1",
            "1.0",
            "1e3",
            "+",
            "0" * 30 + "1",
        ),
    ),
    "decimal": (
        types.DECIMAL,
        *(
            "9" * 20 + "." + "9" * 18,
            "9" * 21,
            "." + "1" * 19,
            "1." + "0" * 45,
            "9" * 80,
        ),
        *("1e3", "1.5E-3", "1e-19", "1e40", "1e", "NaN", "Infinity", ".", "-.", "-0.0"),
    ),
    "double": (
        types.DOUBLE,
        *("inf", "Infinity", "nan", "-NaN", "+INF", "1e400", "1e-400", "4.9e-324"),
        *("0x1p3", "1f", ".", ".e1", "9007199254740993", "2.2250738585072011e-308"),
    ),
    "boolean": (types.BOOLEAN, "true", "false", "True", "TRUE", "yes", "t", "01", "2"),
    "date": (
        types.DATE,
        *(
            "2031-02-29",
            "2032-02-29",
            "1900-02-29",
            "2031-04-31",
            "0000-01-01",
            "20310102",
        ),
        *("0001-01-01", "9999-12-31", "12031-01-01", "-0044-03-15", "2031-W01-1"),
        *("2031-01-02+14:01", "2031-01-02+0100", "2031-01-02T00:00:00"),
    ),
    "dateTime": (
        types.ZONED,
        *(
            "2031-01-02T03:04:05",
            "2031-01-02 03:04:05",
            "2031-01-02T03:04",
            "2031-01-02",
        ),
        *("2031-01-02T24:00:00.0", "2031-01-02T24:00:01", "2031-01-02T23:59:60"),
        *("2031-01-02T03:04:05.1234560", "2031-01-02T03:04:05.1234567Z"),
        *(
            "2031-01-02T03:04:05+01",
            "2031-01-02T03:04:05+0100",
            "2031-01-02T03:04:05+15:00",
        ),
        *(
            "0001-01-01T00:00:00+14:00",
            "9999-12-31T24:00:00",
            "9999-12-31T23:00:00-09:00",
        ),
        *("0000-01-01T00:00:00", "2031-01-02T03:04:05,5", "2031-01-02T03:04:05."),
    ),
    "hexBinary": (types.HEX, "0", "0a FF", "0g", "0xFF"),
    "base64Binary": (types.BASE64, "AA", "AA==", "AB==", "A A = =", "AA==AA==", "-_-_"),
}


def xsd(name):
    return f"""<xs:schema xmlns:xs="{XS}"><xs:element name="r"><xs:complexType><xs:sequence>
        <xs:element name="v" type="xs:{name}" maxOccurs="unbounded"/>
        </xs:sequence></xs:complexType></xs:element></xs:schema>"""


def document(text, copies=1):
    return f"<r>{f'<v>{escape(text)}</v>' * copies}</r>".encode()


@pytest.fixture(scope="module", params=SPELLINGS)
def typed(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("values")
    (folder / "r.xsd").write_text(xsd(request.param))
    return request.param, rowmill.compile(folder / "r.xsd", ONE_COLUMN)


@cache
def libxml2(name):
    return etree.XMLSchema(etree.fromstring(xsd(name)))


def is_valid(name, text):
    if name == "decimal":  # an exponent is tolerated
        text = re.sub(r"(?<=[0-9.])[eE][+-]?0*[0-9]{1,4}$", "", text)
    if name == "double":  # libxml2 takes `1e`, and not XSD 1.1's `+INF`
        text = re.sub(r"(?<=[eE])[+-]?$", "?", text).replace(
            "+INF", "INF", text == "+INF"
        )
    if name == "base64Binary" and re.search("[^A-Za-z0-9+/= ]", text):
        return False  # libxml2 passes over these
    return libxml2(name).validate(etree.fromstring(document(text)))


def near(rng, text):
    at = rng.randint(0, len(text))
    new, dropped = rng.choice(((rng.choice(ODD), 1), (rng.choice(ODD), 0), ("", 1)))
    return text[:at] + new + text[at + dropped :]


def meaning(name, text):
    """Raises ValueError or OverflowError where Python's type has no such value."""
    value = SPELLINGS[name][0].value(text)
    is_extreme = name == "double" and "INF" not in text and value in (0, inf, -inf)
    if is_extreme and Decimal(text.lower().partition("e")[0]):
        raise OverflowError
    return value


def check_arrow(name, parser, text, copies):
    """However far the column had to be widened, its value is the text's."""
    column = parser.to_arrow(document(text, copies), engine="scanner")["t"]["v"][-1:]
    if pa.types.is_string(column.type):
        assert column.to_pylist() == [types.collapse(text)]
    elif pa.types.is_timestamp(column.type):
        moment, per_second = meaning(name, text), 10 ** UNITS[column.type.unit]
        assert bool(column.type.tz) == bool(moment.tzinfo)
        since = moment.replace(microsecond=0) - datetime(
            1970, 1, 1, tzinfo=moment.tzinfo and UTC
        )
        fraction = Fraction(re.search(r"(\.[0-9]+)|$", text)[1] or 0)
        ticks = (since // timedelta(seconds=1) + fraction) * per_second
        assert column.cast(pa.int64()).to_pylist() == [ticks]
    elif pa.types.is_decimal(column.type):
        assert column.to_pylist() == [meaning(name, text)]
    else:
        assert exact(column.to_pylist()) == exact([meaning(name, text)])


def check(name, parser, text):
    python = outcome(parser, document(text), MACHINE)
    if (bare := types.collapse(text)) and not is_valid(name, bare):
        assert isinstance(python, Refusal), f"{text!r} is invalid, yet gives {python}"
        for copies in COPIES:
            way = Way("to_arrow", "scanner")
            assert outcome(parser, document(text, copies), way) == python
        return
    try:
        wanted = exact({"t": [{"v": meaning(name, text), "ID": 1}]})
    except (ValueError, OverflowError):
        assert isinstance(python, Refusal), f"{text!r} gives {python}"
    else:
        assert python == wanted, repr(text)
    for copies in COPIES if bare else ():
        check_arrow(name, parser, text, copies)


def test_edges(typed):
    for text in SPELLINGS[typed[0]][1:]:
        check(*typed, text)


@pytest.mark.parametrize("seed", seeds(3))
def test_near_misses(typed, seed):
    rng = random.Random(seed)
    simple, *edges = SPELLINGS[typed[0]]
    for _ in range(40):
        check(*typed, near(rng, rng.choice((simple.draw(rng), rng.choice(edges)))))


@pytest.mark.parametrize("seed", seeds(3))
@pytest.mark.parametrize(
    "spell",
    [
        lambda rng: str(rng.randint(-(n := 10 ** rng.randint(0, 15)), n)),
        lambda rng: f"{rng.uniform(-1, 1) * 10 ** rng.randint(0, 8):.{rng.randint(0, 7)}f}",
        lambda rng: rng.choice(["true", "false", "1", "0"]),
        lambda rng: moment(rng).date().isoformat(),
        lambda rng: moment(rng).isoformat()[: rng.choice([19, *range(21, 27)])],
        lambda rng: moment(rng).isoformat() + rng.choice(["Z", "+13:59", "-00:30"]),
    ],
)
def test_long_columns_of_plain_values(typed, spell, seed):
    (name, parser), rng = typed, random.Random(seed)
    texts = [spell(rng) for _ in range(600)]
    if all(is_valid(name, text) for text in texts):
        values = "".join(f"<v>{text * (rng.random() < 0.9)}</v>" for text in texts)
        source = f"<r>{values}</r>".encode()
        stored = parser.to_arrow(source, engine="scanner")["t"]["v"]
        assert stored.to_pylist() == [row.v for row in parser.read(source)["t"]]


def moment(rng):
    year = rng.choice([100, 1899, 1969, 1999, 2099, rng.randint(100, 9890)])
    return datetime(year, 1, 1) + timedelta(microseconds=rng.randrange(10**14))


@pytest.mark.parametrize("name, bits", [("byte", 8), ("short", 16), ("int", 32)])
@pytest.mark.parametrize("excess", [0, 1])
def test_a_long_column_keeps_the_ends_of_its_integer_type(tmp_path, name, bits, excess):
    (tmp_path / "r.xsd").write_text(xsd(name))
    parser = rowmill.compile(tmp_path / "r.xsd", ONE_COLUMN)
    for end in ((1 << bits - 1) - 1 + excess, -(1 << bits - 1) - excess):
        numbers = [*range(-100, 100), end] * 2
        data = f"<r>{''.join(f'<v>{n}</v>' for n in numbers)}</r>".encode()
        column = parser.to_arrow(data, engine="scanner")["t"]["v"]
        assert column.to_pylist() == numbers
        assert column.type.bit_width == (64 if excess else bits)


@pytest.mark.parametrize("seed", seeds(3))
def test_a_long_column_of_doubles_is_rounded_as_python_rounds(tmp_path, seed):
    (tmp_path / "r.xsd").write_text(xsd("double"))
    parser, rng = rowmill.compile(tmp_path / "r.xsd", ONE_COLUMN), random.Random(seed)
    texts = ["-0", "-0.0", "0.", "-.5", "9007199254740992", "900719925474099.3"]
    for _ in range(3000):
        digits = "".join(rng.choices("0123456789", k=rng.randint(1, 18)))
        at = rng.randint(0, len(digits))
        texts.append(f"{rng.choice(['', '-'])}{digits[:at]}.{digits[at:]}")
    data = f"<r>{''.join(f'<v>{text}</v>' for text in texts)}</r>".encode()
    values = parser.to_arrow(data, engine="scanner")["t"]["v"].to_pylist()
    assert list(map(repr, values)) == [repr(float(text)) for text in texts]
