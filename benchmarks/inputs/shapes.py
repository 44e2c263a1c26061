"""The generated shapes. The core ones use only the types that xml2arrow has."""

from dataclasses import replace

from ..peers import lxml_shapes as loops
from .files import Generated
from .trees import Node
from .values import (
    BOOLEANS,
    DATES,
    TIMESTAMPS,
    fractions,
    integers,
    one_of,
    serial,
    words,
)

MANY = (1, 1)  # the bulk of an input repeats until the size is reached
COUNTRIES = one_of("BE BR CA DE ES FR GB IN IT JP NL US")
CURRENCIES = one_of("CHF EUR GBP JPY USD")
MONEY = fractions("decimal", 0, 20_000, 2)

PRODUCT = Node(
    "product",
    Node("@number", serial()),
    Node("sku", serial("SKU-")),
    Node("name", words(2, 5)),
    Node("category", one_of("garden kitchen lighting office outdoor tools toys")),
    Node("price", fractions("double", 0, 2000, 2)),
    Node("weight", fractions("double", 0, 50, 3)),
    Node("stock", integers(0, 5000)),
    Node("active", BOOLEANS),
    Node("origin", COUNTRIES),
    Node("note", words(3, 12), chance=0.3),
    repeats=MANY,
    table="products",
)

LINE = Node(
    "line",
    Node("sku", serial("SKU-")),
    Node("quantity", integers(1, 200)),
    Node("price", fractions("double", 0, 2000, 2)),
    repeats=(1, 6),
    table="lines",
)
ORDER = Node(
    "order",
    Node("@number", serial()),
    Node("status", one_of("open paid shipped returned")),
    Node("total", fractions("double", 0, 50_000, 2)),
    Node("comment", words(3, 10), chance=0.2),
    Node("lines", LINE),
    repeats=(1, 5),
    table="orders",
)
CUSTOMER = Node(
    "customer",
    Node("@number", serial()),
    Node("name", words(2, 3)),
    Node("city", words(1, 2)),
    Node("country", COUNTRIES),
    Node("orders", ORDER),
    repeats=MANY,
    table="customers",
)

READING = Node(
    "reading",
    Node("@number", serial()),
    Node("@station", words(1, 2)),
    Node("@lat", fractions("double", -89, 90, 6)),
    Node("@lon", fractions("double", -179, 180, 6)),
    Node("@value", fractions("double", -40, 1100, 2)),
    Node("@unit", one_of("C hPa mm lux ppm")),
    Node("@samples", integers(1, 600)),
    Node("@checked", BOOLEANS),
    Node("@remark", words(1, 4), chance=0.2),
    repeats=MANY,
    table="readings",
)

ARTICLE = Node(
    "article",
    Node("@number", serial()),
    Node("title", words(3, 9)),
    Node("author", words(2, 3)),
    Node("body", words(50, 1200, is_escaped=True)),
    repeats=MANY,
    table="articles",
)


def _details(group: str, count: int) -> list[Node]:
    """Optional elements that no column takes: a few are common and most are rare."""
    kinds = (words(1, 3), integers(0, 10**6), CURRENCIES, DATES, MONEY, BOOLEANS)
    aspects = "Name Count Currency Date Amount Flag".split()  # noqa: SIM905
    return [
        Node(f"{group}{aspects[n % 6]}{n // 6 + 1}", kinds[n % 6], chance=0.8**n * 0.9)
        for n in range(count)
    ]


def _party(role: str, name: str = "", country: str = "") -> Node:
    address = Node(
        "Address",
        Node("Street", words(2, 4)),
        Node("Country", COUNTRIES, column=country),
        *_details("Postal", 10),
    )
    identity = Node("Identity", Node("Name", words(2, 4), column=name), address)
    return Node(role, identity, *_details("Contact", 20))


TRADE = Node(
    "Trade",
    Node(
        "Header",
        Node("Reference", serial("TRD-"), column="reference"),
        *_details("Audit", 30),
    ),
    Node("Parties", _party("Buyer", "buyer"), _party("Seller", "", "seller_country")),
    Node(
        "Product",
        *_details("Asset", 40),
        Node(
            "Terms",
            Node(
                "Notional",
                Node(
                    "Amount",
                    fractions("double", 1000, 10**7, 2),
                    Node("@currency", CURRENCIES, column="currency"),
                    column="amount",
                ),
                Node("Units", integers(1, 10**5), column="units"),
            ),
            Node("Payment", Node("Due", DATES), *_details("Leg", 12), repeats=(1, 3)),
        ),
    ),
    Node("Clearing", Node("House", words(1, 2)), *_details("Margin", 30), chance=0.4),
    repeats=MANY,
    table="trades",
)

INVOICE = Node(
    "invoice",
    Node("number", serial("INV-")),
    Node("issued", DATES),
    Node("currency", CURRENCIES),
    Node("seller", Node("name", words(2, 4)), Node("country", COUNTRIES)),
    Node("buyer", Node("name", words(2, 4)), Node("country", COUNTRIES)),
    Node(
        "items",
        Node(
            "item",
            Node("description", words(3, 12)),
            Node("quantity", integers(1, 200)),
            Node("amount", MONEY),
            repeats=(1, 30),
            table="items",
        ),
    ),
    Node("total", MONEY),
    table="invoices",
)

PAYMENT = Node(
    "payment",
    Node("@number", serial()),
    Node("created", TIMESTAMPS),
    Node("settled", TIMESTAMPS, chance=0.8),
    Node("due", DATES),
    Node("amount", MONEY),
    Node("fee", fractions("decimal", 0, 50, 2)),
    Node("rate", fractions("decimal", 0, 3, 6)),
    Node("currency", CURRENCIES),
    repeats=MANY,
    table="payments",
)

FLAT = Generated(
    name="flat",
    root=Node("catalog", PRODUCT),
    bulk="products",
    loop=loops.products,
    is_core=True,
)
NESTED = Generated(
    name="nested",
    root=Node("shop", CUSTOMER),
    bulk="customers",
    loop=loops.customers,
    is_core=True,
)
ONE_PARENT = replace(NESTED, name="one_parent", bulk="orders", is_core=False)

SHAPES = (
    FLAT,
    NESTED,
    Generated(
        name="attributes",
        root=Node("readings", READING),
        bulk="readings",
        loop=loops.readings,
        is_core=True,
    ),
    Generated(
        name="text",
        root=Node("archive", ARTICLE),
        bulk="articles",
        loop=loops.articles,
        is_core=True,
    ),
    Generated(
        name="wide",
        root=Node("Report", Node("Trades", TRADE)),
        bulk="trades",
        loop=loops.trades,
        is_core=True,
        is_prefixed=True,
    ),
    Generated(
        name="invoices", root=INVOICE, bulk="invoices", loop=loops.invoices, suffix=""
    ),
    Generated(
        name="decimals",
        root=Node("ledger", PAYMENT),
        bulk="payments",
        loop=loops.payments,
    ),
    replace(FLAT, name="gzip", suffix=".xml.gz", is_core=False),
    replace(FLAT, name="latin1", encoding="ISO-8859-1", is_core=False),
)
