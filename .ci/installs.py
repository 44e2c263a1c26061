"""Checks that rowmill works as users get it: from a wheel, and from a git URL.

Each goes into a new environment that borrows this one's dependencies. The git URL
installs the last commit, not the files as they stand.
"""

import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.parquet

CHECKOUT = Path(__file__).resolve().parents[1]
ORDERS = CHECKOUT / "generated_examples" / "orders"
JOB = ["-s", ORDERS / "orders.xsd", "-d", ORDERS / "orders.load.xml"]
FOLDERS = {"codegen/rowmill": "rowmill", "templates": "rowmill/templates"}
WHERE = (
    "import rowmill.templates as t, rowmill; print(rowmill.__file__); print(t.__file__)"
)
COUNT = "import orders, sys; print(*map(len, orders.read(sys.argv[1]).values()))"


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"failed: {' '.join(map(str, command))}\n{done.stdout}{done.stderr}")
    return done.stdout


def built_wheel(folder):
    """By way of the sdist, so that nothing left in build/ can stand in for a file."""
    run(sys.executable, "-m", "build", "--outdir", folder, CHECKOUT, cwd=folder)
    return next(folder.glob("*.whl"))


def check_contents(wheel):
    wanted = {
        f"{packed}/{name}"
        for source, packed in FOLDERS.items()
        for name in run("git", "ls-files", cwd=CHECKOUT / source).splitlines()
    }
    with zipfile.ZipFile(wheel) as archive:
        if missing := sorted(wanted - set(archive.namelist())):
            sys.exit(f"not in the wheel; see [tool.setuptools]: {', '.join(missing)}")
    print(f"ok: the wheel has all {len(wanted)} files")


def check_install(requirement, folder):
    home = folder / "environment"
    venv.create(home, symlinks=True)
    python, rowmill = home / "bin" / "python", home / "bin" / "rowmill"
    pip = [sys.executable, "-m", "pip", "--python", python]
    run(*pip, "install", "--no-deps", requirement, cwd=folder)
    # A folder named in a .pth file comes last, and its own .pth files are not read:
    # the dependencies are found, and the editable rowmill is not.
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(home)}))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib") + "\n")
    for file in run(python, "-c", WHERE, cwd=folder).splitlines():
        if not Path(file).is_relative_to(packages):
            sys.exit(f"{file} was imported in place of {requirement}")

    run(rowmill, "load", *JOB, ORDERS / "orders.xml", "-o", "out", cwd=folder)
    run(rowmill, "generate", *JOB, "-o", "orders.py", cwd=folder)
    run(rowmill, "report", *JOB, "-o", "tables.html", cwd=folder)
    document = (ORDERS / "orders.xml").read_text()
    expected = [document.count("</order>"), document.count("</line>")]
    stored = [
        pyarrow.parquet.read_table(folder / "out" / f"{name}.parquet").num_rows
        for name in ("orders", "lines")
    ]
    read = run(python, "-S", "-c", COUNT, ORDERS / "orders.xml", cwd=folder)
    if not expected == stored == list(map(int, read.split())):
        sys.exit(f"{requirement}: {expected} rows, but {stored} stored, {read} read")
    print(f"ok: {requirement} loads and generates")


def main():
    with TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve()
        wheel = built_wheel(folder)
        check_contents(wheel)
        check_install(wheel, folder / "wheel")
        check_install(f"git+{CHECKOUT.as_uri()}", folder / "git")


if __name__ == "__main__":
    main()
