"""One of the many ways to write a document down."""

import re

from .documents import OTHER, Item
from .schemas import XSI

PREFIXES = ("p", "q", "ns1", "xsi", "é", "a_rather_long_prefix")
ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;"}
COMMENTS = ("<!---->", "<!-- <record>1</record> & - -->", "<!--é\n]]>-->")
INSTRUCTIONS = ("<?note?>", "<?note <a b='?'> ?>")
DECLARATIONS = (
    *("", "", '<?xml version="1.0"?>', '<?xml version="1.0" encoding="UTF-8"?>\n'),
    "\ufeff<?xml version='1.0' encoding='utf-8' standalone='yes' ?>\n",
)


class Speller:
    """Has habits, as the writer of a real file does, and strays from them at some rate."""

    def __init__(self, rng, namespace, ordinary=False):
        """An `ordinary` one has no instructions, and is plain about namespaces and xsi."""
        self.ordinary = ordinary
        self.rng, self.namespace = rng, namespace
        self.rates = {
            habit: rng.choice((0, 0, 0.03, 0.3))
            for habit in ("xmlns", "quote", "order", "space", "refer", "cdata", "aside")
        }
        self.rates["close"] = rng.choice((0, 0.5, 1))
        self.quotes = rng.choice(("\"'", "\"'", "'\""))
        self.indent = rng.choice((None, "", "  ", "\t"))
        self.line_end = rng.choice(("\n", "\n", "\n", "\r\n", "\r\n", "\r"))

    def strays(self, habit):
        return self.rng.random() < self.rates[habit]

    def document(self, root):
        text = self.rng.choice(DECLARATIONS) + self.aside()
        text += self.element(root, {"": ""}, 0) + self.aside()
        text += self.rng.choice(("", "\n"))
        return text.replace("\n", self.line_end).encode()

    def aside(self):
        asides = COMMENTS if self.ordinary else COMMENTS + INSTRUCTIONS
        return self.rng.choice(asides) if self.strays("aside") else ""

    def space(self, least=""):
        return (
            self.rng.choice((" ", "  ", "\n", "\t")) if self.strays("space") else least
        )

    def escaped(self, text, unsafe):
        def spell(char):
            if char not in unsafe and not (refers and self.rng.random() < 0.2):
                return char
            if char in ENTITIES and not self.strays("refer"):
                return ENTITIES[char]
            form = self.rng.choice(("&#{};", "&#x{:X};", "&#x{:06x};"))
            return form.format(ord(char))

        refers = self.strays("refer")
        return "".join(map(spell, text))

    def text(self, text):
        unsafe = "&<\r>" if "]" in text else "&<\r"
        cut = self.rng.randint(0, len(text))
        return self.aside().join(
            (
                f"<![CDATA[{part}]]>"
                if "]]>" not in part and self.strays("cdata")
                else self.escaped(part, unsafe)
            )
            for part in (text[:cut], text[cut:])
        )

    def attribute(self, name, value):
        quote = self.quotes[self.strays("quote")]
        if not (self.ordinary and re.search("^xmlns|:type$|:nil$", name)):
            value = self.escaped(value, f"&<{quote}" + self.rng.choice(("", "\t\r\n")))
        return (
            f"{self.space(' ')}{name}{self.space()}={self.space()}{quote}{value}{quote}"
        )

    def start_tag(self, item, outer, depth):
        """The element's name, its attributes, and the prefixes in scope."""
        declared, used = {}, set()

        def qualified(name, may_default=True):
            namespace, local = name
            if not namespace and not may_default:
                return local
            bound = [
                prefix
                for prefix, uri in (outer | declared).items()
                if uri == namespace and (prefix or may_default)
            ]
            if bound:
                prefix = self.rng.choice(bound) if self.strays("xmlns") else bound[0]
            else:
                free = [each for each in PREFIXES if each not in used]
                is_default = may_default and "" not in used and self.rng.random() < 0.6
                prefix = "" if is_default or not namespace else self.rng.choice(free)
                declared[prefix] = namespace
            used.add(prefix)
            return f"{prefix}:{local}" if prefix else local

        for namespace in (self.namespace, XSI, OTHER):
            wanted = self.strays("xmlns") or depth == 0 and self.rng.random() < 0.6
            if (
                namespace
                and wanted
                and not (self.ordinary and namespace in outer.values())
            ):
                declared[self.rng.choice(PREFIXES)] = namespace
        if depth == 0 and self.namespace and self.rng.random() < 0.5:
            declared[""] = item.name[0]
        if not item.name[0]:
            used.add("")
        name = qualified(item.name)
        pairs = [
            (
                qualified(key, False),
                value if isinstance(value, str) else qualified(value),
            )
            for key, value in item.attributes.items()
        ]
        pairs[:0] = [(f"xmlns:{p}".rstrip(":"), uri) for p, uri in declared.items()]
        if self.strays("order"):
            self.rng.shuffle(pairs)
        attributes = "".join(self.attribute(*pair) for pair in pairs) + self.space()
        return name, attributes, outer | declared

    def element(self, item, outer, depth):
        name, attributes, scope = self.start_tag(item, outer, depth)

        def gap(level):
            if not item.takes_indentation:
                return ""
            line = "" if self.indent is None else "\n" + self.indent * level
            return self.aside() + line

        body = "".join(
            (
                gap(depth + 1) + self.element(part, scope, depth + 1)
                if isinstance(part, Item)
                else self.text(part)
            )
            for part in item.content
        )
        if not body and self.strays("close"):
            return f"<{name}{attributes}/>"
        return f"<{name}{attributes}>{body}{gap(depth)}</{name}{self.space()}>"
