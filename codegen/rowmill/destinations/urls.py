"""A database's URL may hold a password, which no message may show."""

import re

from ..runtime.errors import DestinationError

_BAD_URL = (
    "this is not a URL like postgresql://user:password@host:5432/database;"
    " any @ / ? & or % in a user name or password must be percent-encoded"
)
_POSTGRESQL_URL = re.compile(
    r"(?P<scheme>postgres(?:ql)?://)(?:(?P<user>[^:@/?]*)(?P<password>:[^@/?]*)?@)?"
    r"(?P<place>[^@?]*)(?:\?[^@]*)?"
)


def is_postgresql(target: str) -> bool:
    return target.startswith(("postgresql:", "postgres:"))


def check_url(url: str) -> None:
    """Before connecting, since the driver's message would quote it."""
    import psycopg
    from psycopg.conninfo import conninfo_to_dict

    try:
        conninfo_to_dict(url)
    except (psycopg.Error, UnicodeError):
        raise DestinationError(_BAD_URL) from None


def shown(target: str) -> str:
    """A URL is refused if a part of its password could be taken for a host or a port."""
    if not is_postgresql(target):
        return target
    if not (url := _POSTGRESQL_URL.fullmatch(target)):
        raise DestinationError(_BAD_URL)
    mask = ":***" if url["password"] else ""
    user = "" if url["user"] is None else f"{url['user']}{mask}@"
    return url["scheme"] + user + url["place"]
