from postgres import postgres_server, postgres_url  # noqa: F401
from stores import database, store  # noqa: F401
