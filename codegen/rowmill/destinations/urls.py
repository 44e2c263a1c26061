"""Connecting to a database, whose URL may hold a password that no message may show."""

import re

from ..runtime.errors import DestinationError
from ..runtime.inputs.names import is_store_url, shown_url

_BAD_URL = (
    "this is not a URL like postgresql://user:password@host:5432/database;"
    " any @ / ? & or % in a user name or password must be percent-encoded"
)
_POSTGRESQL_URL = re.compile(
    r"(?P<scheme>postgres(?:ql)?://)(?:(?P<user>[^:@/?]*)(?P<password>:[^@/?]*)?@)?"
    r"(?P<place>[^@?]*)(?:\?[^@]*)?"
)
_OTHER_CONNECTION_STRING = re.compile(
    r"""://
    | (password|passwd|pwd|(account|access|api)_?key)\s*=
    | [\s;?&]\w*(secret|token)\s*=
    | ^\W*(dbname|hostaddr|dsn|driver|data\ source)\s*=
    | ^\W*(host|port|user|uid|service|server|database|sslmode)\s*=[^;\s]*[;\s][\w\s]+=
    | ^[^/\\:]{2,}:.*@  # user:password@host
    | ^\w+/[^/]+@(//|[\w.-]+:\d)  # user/password@host:port
    """,
    re.IGNORECASE | re.VERBOSE,
)
# With these a session reads and writes every value exactly, whatever the defaults of the
# server, the role or the environment are.
_SESSION_SETTINGS = {
    "DateStyle": "ISO",
    "IntervalStyle": "iso_8601",
    "TimeZone": "UTC",
    "array_nulls": "on",
    "bytea_output": "hex",
    "extra_float_digits": "3",
    "quote_all_identifiers": "off",
    "standard_conforming_strings": "on",
    "transform_null_equals": "off",
    "xmlbinary": "base64",
}
SET_UP_TRANSACTION = "; ".join(
    f"SET LOCAL {name} = '{value}'" for name, value in _SESSION_SETTINGS.items()
)


def is_postgresql(target: str) -> bool:
    return target.startswith(("postgresql:", "postgres:"))


def refuse_connection_string(path: str) -> None:
    """As the name of a file or folder it would show its password, and store nothing there."""
    if _OTHER_CONNECTION_STRING.search(path):
        raise DestinationError(
            "a connection string was given in place of a file or folder (it is not shown,"
            " as it may hold a password): give a path or, for a database, a URL like"
            " postgresql://user@host:5432/database"
        )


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
        return shown_url(target) if is_store_url(target) else target
    if not (url := _POSTGRESQL_URL.fullmatch(target)):
        raise DestinationError(_BAD_URL)
    mask = ":***" if url["password"] else ""
    user = "" if url["user"] is None else f"{url['user']}{mask}@"
    return url["scheme"] + user + url["place"]
