"""The attributes of an observed shape as a regular expression."""

import re
from collections.abc import Callable

from .pattern_choice import has_shuffled_attributes
from .shapes import ObservedShape, Syntax

IN_TAG_SPACE = r"[ \t\n]"
ANY_ATTRIBUTES = r"""(?=\s|/|>)(?>(?:[^"'>/]++|"[^"]*+"|'[^']*+')*)"""


def attributes_pattern(
    shape: ObservedShape, new_group: Callable[[object], int]
) -> tuple[str, dict[str, int]]:
    """The pattern, and the number of each attribute's group (0 if it has none)."""
    resolved, syntax = shape.resolved, shape.syntax
    is_shuffled, fixed = has_shuffled_attributes(shape), dict(resolved.specials)
    space, equals = " ", "="
    if Syntax.LOOSE_ATTRIBUTES in syntax:
        space, equals = f"{IN_TAG_SPACE}++", f"{IN_TAG_SPACE}*+={IN_TAG_SPACE}*+"
    patterns, groups, required = [], {}, ""
    for part in shape.attribute_order.parts:
        for name in part.names:
            is_wanted = resolved.slots_for(name) or is_shuffled or resolved.is_checked
            group = groups[name] = new_group(is_wanted)
            start = re.escape(name) + equals
            value = quoted_value(syntax, fixed.get(name), bool(group))
            if is_shuffled:
                patterns.append(f"{start}(?({group})(?!)){value}")  # not a second time
                required += f"(?({group})|(?!))" * (name in fixed)
            elif part.is_optional:
                patterns.append(f"(?:{space}{start}{value}|)")
            else:
                patterns.append(space + start + value)
    if is_shuffled:
        return f"(?:{space}(?:{'|'.join(patterns)}))*{required}", groups
    return "".join(patterns), groups


def quoted_value(syntax: set[Syntax], fixed: str | None, is_captured: bool) -> str:
    quotes = [
        quote for quote in "\"'" if quote in syntax and quote not in (fixed or "")
    ]
    others = r"<\f" if Syntax.BREAKS_IN_VALUES in syntax else r"<\f\t\n"
    value = {
        q: f"[^{q}{others}]*+" if fixed is None else re.escape(fixed) for q in quotes
    }
    opening = "(" if is_captured else "(?:"
    if len(quotes) == 1:
        return f"{quotes[0]}{opening}{value[quotes[0]]}){quotes[0]}"
    either = "|".join(f"(?<={quote}){value[quote]}(?={quote})" for quote in quotes)
    return f"[\"']{opening}{either})[\"']"
