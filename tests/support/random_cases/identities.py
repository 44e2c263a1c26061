"""Random identity constraints on one schema, and documents that may break them."""

from cases import element, schema
from strict_cases import constrained, constraint

TYPES = ("int", "decimal", "string", "token")
FIELDS = ("@n", "@m", "code", "@n|code", "part/@n", "./code")
SELECTORS = {
    "log": ("group/item", ".//item", "*/item", "group", ".//item|.//part", ".//link"),
    "group": ("item", "*", "item/part", ".//part", "link", "item|link", "."),
}


def constraints_on(rng, owner, keys):
    """`keys` has the number of fields of each key so far, to which a keyref may refer."""
    found = []
    for number in range(rng.randint(0, 2)):
        name, size = f"{owner}{number}", rng.choice((1, 1, 2))
        kind, refer = rng.choice(("key", "unique", "unique")), None
        if keys and rng.random() < 0.5:
            kind, (refer, size) = "keyref", rng.choice(sorted(keys.items()))
        else:
            keys[name] = size
        paths = rng.choice(SELECTORS[owner]), *rng.sample(FIELDS, size)
        found.append(constraint(kind, name, *paths, refer=refer))
    return found


def keyed_schema(rng):
    type_, keys = rng.choice(TYPES), {}
    given = [f"n:{type_}", f"m:{type_}"]
    part, link = (element(name, attributes=given) for name in ("part*", "link*"))
    item = element("item*", f"code:{type_}?", part, attributes=given)
    group = element("group*", item, link, attributes=given)
    group = constrained(group, *constraints_on(rng, "group", keys))
    keys = keys if rng.random() < 0.5 else {}
    xsd = schema(constrained(element("log", group), *constraints_on(rng, "log", keys)))
    return (
        xsd.replace('name="m"', 'name="m" default="1"') if rng.random() < 0.3 else xsd
    )


def keyed_document(rng):
    """A line for each element."""
    highest, absent = rng.choice((3, 30, 3000)), rng.choice((0, 0, 0.1, 0.7))
    most_parts = rng.randint(0, 2)

    def value():
        return rng.choice(("{}", "{}", "{}", "0{}", " {}")).format(
            rng.randint(1, highest)
        )

    def tag(name, *children):
        given = "".join(f' {n}="{value()}"' for n in "nm" if rng.random() >= absent)
        lines = [f"<{name}{given}>", *children, f"</{name}>"]
        return "\n".join(lines) if children else f"<{name}{given}/>"

    def several(most, make):
        return [make() for _ in range(rng.randint(0, most))]

    def item():
        code = [f"<code>{value()}</code>"] * (rng.random() >= absent)
        return tag("item", *code, *several(most_parts, lambda: tag("part")))

    def group():
        return tag("group", *several(4, item), *several(2, lambda: tag("link")))

    return "\n".join(["<log>", *several(6, group), "</log>"]).encode()
