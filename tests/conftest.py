import pytest

from postgres import postgres_server, postgres_url  # noqa: F401
from s3 import bucket, s3_server  # noqa: F401
from stores import database, store  # noqa: F401


def pytest_configure(config):
    # Otherwise a broken scanner would pass its tests, as the patterns read in its place.
    config.addinivalue_line("filterwarnings", "error:the scanner cannot run here")


@pytest.fixture(scope="session", autouse=True)
def own_parser_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROWMILL_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield
