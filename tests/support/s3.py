"""A real S3 server, MinIO, on a port of 127.0.0.1.

The fixture `bucket` gives each test an empty bucket, and points the environment at it.
"""

import os
import shutil
import socket
import subprocess
import time
from itertools import count
from pathlib import Path

import pytest

KEY, SECRET, REGION = "rowmill", "s3cret-word", "us-east-1"
OWN_INSTALL = Path(__file__).parents[2] / ".venv" / "minio" / "bin"  # by `make minio`
bucket_numbers = count()


class Bucket:
    """Its objects, as the library itself shows them."""

    def __init__(self, filesystem, name):
        self.filesystem, self.name, self.url = filesystem, name, f"s3://{name}"

    def put(self, key, content):
        path = f"{self.name}/{key}"
        with self.filesystem.open_output_stream(path, compression=None) as stream:
            stream.write(content.encode() if isinstance(content, str) else content)
        return f"{self.url}/{key}"

    def keys(self, prefix):
        from pyarrow.fs import FileSelector

        path = f"{self.name}/{prefix}"
        selector = FileSelector(path, allow_not_found=True, recursive=True)
        found = self.filesystem.get_file_info(selector)
        return sorted(info.path[len(path) + 1 :] for info in found if info.is_file)

    def rows(self, key):
        import pyarrow.parquet as pq

        path = f"{self.name}/{key}"
        return pq.read_table(path, filesystem=self.filesystem).to_pylist()


def is_ready(port):
    from http.client import HTTPConnection

    connection = HTTPConnection("127.0.0.1", port, timeout=10)
    try:
        connection.request("GET", "/minio/health/cluster")
        return connection.getresponse().status == 200
    except OSError:
        return False
    finally:
        connection.close()


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    """Its address."""
    program = shutil.which("minio") or shutil.which("minio", path=OWN_INSTALL)
    if not program:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("this needs MinIO's server: run `make minio`")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    folder = tmp_path_factory.mktemp("minio")
    settings = {
        "HOME": str(folder),
        "MINIO_ROOT_USER": KEY,
        "MINIO_ROOT_PASSWORD": SECRET,
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
    }
    command = [program, "server", "--quiet", f"--address=127.0.0.1:{port}", "data"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=folder, env=settings, **quiet) as server:
        try:
            while not is_ready(port):
                assert server.poll() is None, "MinIO did not start"
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def s3_environment(address):
    """With these the library asks no other address, and reads none of the user's files."""
    return {
        "AWS_ENDPOINT_URL": address,
        "AWS_ENDPOINT_URL_S3": address,
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_SESSION_TOKEN": "",
        "AWS_REGION": REGION,
        "AWS_DEFAULT_REGION": REGION,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }


@pytest.fixture
def bucket(s3_server, monkeypatch):
    for name, value in s3_environment(s3_server).items():
        monkeypatch.setenv(name, value)
    from pyarrow.fs import S3FileSystem

    filesystem = S3FileSystem(
        access_key=KEY,
        secret_key=SECRET,
        region=REGION,
        endpoint_override=s3_server,
        allow_bucket_creation=True,
    )
    name = f"bucket{next(bucket_numbers)}"
    filesystem.create_dir(name)
    return Bucket(filesystem, name)
