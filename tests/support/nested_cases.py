"""A small shop, whose orders have two lists side by side."""

from cases import descriptor, element, schema, table

ORDER = element(
    "order*",
    "note?",
    element("line*", "sku", "quantity:int?", "made:dateTime?"),
    element("tax*", attributes=["rate:int"]),
    attributes=["number:int"],
)
XSD = schema(element("log", ORDER))
LINES = table("lines", 'NODE="line"', 'NODE="sku"', 'NODE="quantity"', 'NODE="made"')
TAXES = table("taxes", 'NODE="tax"', 'ATTR="rate"')


def orders(children=LINES + TAXES, row='NODE="order"'):
    return descriptor(
        table("orders", row, 'ATTR="number"', 'NODE="note"', children=children)
    )


def order(number, *quantities):
    lines = (
        f"<line><sku>s{q}</sku><quantity>{q}</quantity></line>" for q in quantities
    )
    return f'<order number="{number}">{"".join(lines)}</order>'


def log(*parts):
    return f"<log>{chr(10).join(parts)}</log>".encode()


def ref(name, node):
    return f'<TABLE REF="{name}"><ROW NODE="{node}"/></TABLE>'


# A part holds kits, and a kit holds parts.
KITS = table("kits", 'NODE="kit"', 'ATTR="k"', children=ref("parts", "part"))
PARTS = descriptor(table("parts", 'NODE="part"', 'ATTR="p"', children=KITS))
