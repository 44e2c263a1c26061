"""A real PostgreSQL server, on a Unix socket in a temporary folder.

The fixture `postgres_url` gives each test an empty database.
"""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from urllib.parse import quote

import pytest

USER, PASSWORD = "rowmill", "s3cret-word"
SETTINGS = "listen_addresses = ''\nunix_socket_directories = '{}'\nfsync = {}\n"
database_numbers = count()


def programs():
    """The folder of the server's programs, which Debian keeps off the PATH."""
    found = [shutil.which("initdb"), *Path("/usr/lib/postgresql").glob("*/bin/initdb")]
    return next((Path(path).resolve().parent for path in found if path), None)


@contextmanager
def running_server(is_durable=False):
    """Gives a function that makes an empty database and returns its URL."""
    import psycopg

    user = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
    with tempfile.TemporaryDirectory(prefix="rowmill-pg-") as name:
        folder, data = Path(name), Path(name, "data")
        run = partial(
            subprocess.run, check=True, stdout=subprocess.DEVNULL, cwd=folder, user=user
        )
        (folder / "password").write_text(PASSWORD)
        for path in (folder, folder / "password") if user else ():
            shutil.chown(path, user)
        access = ["-U", USER, "--pwfile=password", "--auth=scram-sha-256"]
        run([programs() / "initdb", data, *access, "-EUTF8", "--no-locale", "-N"])
        with open(data / "postgresql.conf", "a") as settings:
            settings.write(SETTINGS.format(folder, is_durable))
        address = f"postgresql://{USER}:{PASSWORD}@{quote(name, safe='')}:5432"

        def new_database():
            database = f"db{next(database_numbers)}"
            with psycopg.connect(f"{address}/postgres", autocommit=True) as connection:
                connection.execute(f"CREATE DATABASE {database}")
            return f"{address}/{database}"

        control = [programs() / "pg_ctl", "-D", data]
        run([*control, "start", "-l", "log", "-o", "-p 5432"])
        try:
            yield new_database
        finally:
            run([*control, "stop", "-m", "immediate"])


@pytest.fixture(scope="session")
def postgres_server():
    if not (programs() and find_spec("psycopg")):
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("this needs PostgreSQL's server and psycopg")
    with running_server() as new_database:
        yield new_database


@pytest.fixture
def postgres_url(postgres_server):
    return postgres_server()
