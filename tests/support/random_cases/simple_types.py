"""Simple types: how each is declared, what texts it has, and what they mean."""

import base64
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

WORDS = (
    *("a", "ox", "007", "true", "null", "1e5", "seven77", "eight888", "2031-01-02"),
    *(
        "é",
        "Größe",
        "表示",
        "😀",
        "\u00a0",
        "\u2028",
        "\x85",
        "\x7f",
        "\ufffd",
        "\ufeff",
    ),
    *("&", "<", ">", '"', "'", "]]>", "]", "&amp;", "</a>", "<!--", "/>", "\\", "="),
    *(" ", "  ", "\n", "\t", "\r", "\r\n"),
)
LENGTHS = (7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 130, 300)


def collapse(text):
    return re.sub("[ \t\r\n]+", " ", text).strip(" ")


def replace(text):
    return re.sub("[\t\r\n]", " ", text)


@dataclass(frozen=True)
class Simple:
    name: str
    draw: Callable  # a random valid text
    common: tuple[str, ...]  # texts that recur, for predicates and defaults
    convert: Callable = str
    whitespace: Callable = collapse
    definition: str = ""  # of a type that is not built in

    @property
    def may_be_empty(self):
        return self.convert is str or self in LISTS

    def value(self, text):
        text = self.whitespace(text)
        return self.convert(text) if text or self.may_be_empty else None


def prose(rng):
    def word():
        if rng.random() < 0.2:
            return "".join(rng.choices("abcdefgh ", k=rng.choice(LENGTHS)))
        return rng.choice(WORDS if rng.random() < 0.6 else WORDS[:9])

    return "".join(word() for _ in range(rng.choice((0, 1, 1, 1, 2, 3, 6))))


def digits(rng, most):
    return "".join(rng.choices("0123456789", k=rng.randint(1, most)))


def sign(rng):
    return rng.choice(("", "", "", "-", "+"))


def whole(most):
    return lambda rng: sign(rng) + digits(rng, most)


def fraction(before, after):
    def draw(rng):
        left, right = digits(rng, before), digits(rng, after)
        forms = (f"{left}.{right}",) * 4 + (left, f"{left}.", f".{right}")
        return sign(rng) + rng.choice(forms)

    return draw


def floating(rng):
    if rng.random() < 0.1:
        return rng.choice(("INF", "-INF", "NaN", "-0"))
    exponent = rng.choice("eE") + whole(2)(rng) if rng.random() < 0.4 else ""
    return fraction(9, 17)(rng) + exponent


def zone(rng):
    return rng.choice(("Z", "+00:00", "+02:00", "-09:30", "+14:00"))


def day(rng):
    return (date(1890, 1, 1) + timedelta(rng.randrange(80_000))).isoformat()


def clock(rng):
    if rng.random() < 0.05:
        return "24:00:00"
    text = ":".join(f"{rng.randrange(limit):02}" for limit in (24, 60, 60))
    return text + (f".{digits(rng, 6)}" if rng.random() < 0.3 else "")


def to_date(text):
    return date(*map(int, re.match(r"(-?\d+)-(..)-(..)", text).groups()))


def to_datetime(text):
    pattern = r"(.*)T(..):(..):(..)(?:\.(\d+))?(Z|[+-].*)?"
    on, hour, minute, second, part, offset = re.fullmatch(pattern, text).groups()
    tzinfo = None
    if offset == "Z":
        tzinfo = UTC
    elif offset:
        ahead = timedelta(hours=int(offset[1:3]), minutes=int(offset[4:]))
        tzinfo = timezone(ahead if offset[0] == "+" else -ahead)
    return datetime.combine(to_date(on), datetime.min.time(), tzinfo) + timedelta(
        hours=int(hour),
        minutes=int(minute),
        seconds=int(second),
        microseconds=int((part or "").ljust(6, "0")[:6]),
    )


def to_boolean(text):
    return {"true": True, "1": True, "false": False, "0": False}[text]


def octets(rng):
    return rng.randbytes(rng.choice((1, 2, 3, 20, 70)))


def list_of(name, item):
    return Simple(
        name,
        lambda rng: rng.choice((" ", "\n  ")).join(
            item.draw(rng) for _ in range(rng.randint(1, 4))
        ),
        (" ".join(item.common),),
        lambda text: [item.convert(word) for word in text.split()],
        definition=f'<xs:list itemType="{item.name}"/>',
    )


def restriction(base, facets=""):
    return f'<xs:restriction base="{base}">{facets}</xs:restriction>'


CODES = ("A", "b c", "é&")
STRING = Simple("xs:string", prose, CODES, whitespace=str)
INT = Simple("xs:int", whole(9), ("1", "-20"), int)
LONG = Simple("xs:long", whole(18), ("1", "5"), int)
DECIMAL = Simple("xs:decimal", fraction(12, 12), ("1.50", "2"), Decimal)
DOUBLE = Simple("xs:double", floating, ("0.5", "1E3"), float)
BOOLEAN = Simple(
    "xs:boolean", lambda rng: rng.choice("01"), ("true", "false"), to_boolean
)
DATE = Simple(
    "xs:date",
    lambda rng: day(rng) + (zone(rng) if rng.random() < 0.1 else ""),
    ("2032-02-29",),
    to_date,
)
LOCAL = Simple(
    "xs:dateTime",
    lambda rng: f"{day(rng)}T{clock(rng)}",
    ("2031-07-04T09:00:00",),
    to_datetime,
)
ZONED = Simple(
    "Instant",
    lambda rng: LOCAL.draw(rng) + zone(rng),
    ("2031-07-04T09:00:00Z",),
    to_datetime,
    definition=restriction("xs:dateTime"),
)
HEX = Simple("xs:hexBinary", lambda rng: octets(rng).hex(), ("0AFF",), bytes.fromhex)
BASE64 = Simple(
    "xs:base64Binary",
    lambda rng: base64.encodebytes(octets(rng)).decode().strip(),
    ("AAEC",),
    base64.b64decode,
)
WORD = Simple("xs:NMTOKEN", lambda rng: rng.choice(WORDS[:11]), ("A", "b"))
LISTS = (list_of("Numbers", INT), list_of("Words", WORD))
TYPES = (
    *(STRING,) * 6,
    *(INT, INT, LONG, DECIMAL, DOUBLE, BOOLEAN, DATE, LOCAL, ZONED, HEX, BASE64),
    Simple("xs:token", prose, CODES),
    Simple("xs:normalizedString", prose, CODES, whitespace=replace),
    Simple("xs:time", clock, ("24:00:00", "09:00:00+02:00")),
    Simple("xs:gYear", lambda rng: day(rng)[:4], ("2031",)),
    Simple("xs:unsignedByte", lambda rng: str(rng.randrange(256)), ("0", "255"), int),
    Simple(
        "Money",
        fraction(5, 2),
        ("9876543", "0.01"),
        Decimal,
        definition=restriction(
            "xs:decimal", '<xs:totalDigits value="7"/><xs:fractionDigits value="2"/>'
        ),
    ),
    Simple(
        "Tidy",
        prose,
        CODES,
        definition=restriction("xs:string", '<xs:whiteSpace value="collapse"/>'),
    ),
    Simple(
        "Either",
        lambda rng: rng.choice((INT, DATE)).draw(rng),
        ("1", "2032-02-29"),
        definition='<xs:union memberTypes="xs:int xs:date"/>',
    ),
    *LISTS,
)

# These never repeat, so they serve as keys.
KEYS = (
    Simple("xs:long", lambda rng: str(rng.getrandbits(62)), (), int),
    Simple("xs:token", lambda rng: f"k{rng.getrandbits(62):x}", ()),
)
# These serve as the names of tables.
LABEL = Simple("xs:string", lambda rng: rng.choice(("N", "E", "W")), (), whitespace=str)
