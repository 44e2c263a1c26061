"""The tables as a Mermaid entity relationship diagram."""

import re
from collections.abc import Iterator

from ...plan import Plan
from ...plan.mapping import Join
from ...plan.model import TablePlan

# Mermaid reads these as keywords wherever a word begins with one.
KEYWORD = re.compile(r"(PK|FK|UK)\b", re.IGNORECASE | re.ASCII)


def diagram(plan: Plan) -> str:
    entities = {table.name: f"t{n}" for n, table in enumerate(plan.tables, 1)}
    lines = ["erDiagram"]
    for table in plan.tables:
        lines.append(f"    {entities[table.name]}[{quoted(table.name)}] {{")
        lines += (f"        {line}" for line in attributes(table))
        lines.append("    }")
    lines += (
        f"    {entities[column.mapping.table]} {'|o' if column.is_nullable else '||'}--o{{"
        f" {entities[table.name]} : {quoted(column.name)}"
        for table in plan.tables
        for column in table.columns
        if isinstance(column.mapping, Join)
    )
    return "\n".join(lines) + "\n"


def attributes(table: TablePlan) -> Iterator[str]:
    """A name or type that Mermaid cannot spell is given exactly in the comment."""
    joins = table.joins
    for column in table.columns:
        type_ = re.sub(r"list<(.*)>", r"\1[]", column.type)
        words = [word(type_), word(column.name)]
        if column.name == table.key:
            words.append("PK")
        if column.name in joins:
            words.append("FK")
        if exact := [each for each in (type_, column.name) if word(each) != each]:
            words.append(quoted(" ".join(exact)))
        yield " ".join(words)


def word(text: str) -> str:
    plain = re.sub(r"[^A-Za-z0-9_()\[\]-]", "_", text)
    is_fit = re.match(r"[A-Za-z_]", plain) and not KEYWORD.match(plain)
    return plain if is_fit else f"_{plain}"


def quoted(text: str) -> str:
    """Punctuation goes in as character codes, so it is neither syntax nor markup."""
    coded = re.sub(
        r"[^\w ,.()-]|(?<!\w)_|_(?!\w)|(?<=direction) ",
        lambda found: f"#{ord(found[0])};",
        text,
        flags=re.IGNORECASE,
    )
    return f'"{coded}"'
