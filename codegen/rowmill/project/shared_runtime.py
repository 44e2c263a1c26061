"""The copy of the runtime that `--runtime DIR` writes, and that modules share.

Each file is rowmill's own under a header that holds the runtime's exact version. A file
of this version stays, since another module may need it. One of any other version goes:
no module can use it any more.
"""

import keyword
import os
import re
from pathlib import Path

from ..module_form import MARK, TOOLS_OFF, RuntimePackage
from ..runtime import VERSION
from ..runtime_files import exact_version, runtime_sources, with_their_imports


class CannotGenerate(Exception):
    """Options that do not go together. The message says what to change."""


def header() -> str:
    return (
        f"{MARK}{exact_version()}: its runtime, under the MIT licence. Do not edit it.\n"
        + TOOLS_OFF
    )


def is_package(folder: Path) -> bool:
    return (folder / "__init__.py").is_file()


def package_for(folder: str, output: str) -> RuntimePackage:
    """How the module `output` imports the runtime in `folder`."""
    runtime, module = Path(os.path.abspath(folder)), Path(os.path.abspath(output))
    if module.is_relative_to(runtime):
        raise CannotGenerate(
            f"--runtime {folder} holds the module too: give it a folder of its own"
        )
    shared = next((f for f in module.parents if runtime.is_relative_to(f)), None)
    if shared is None or not (shared == module.parent or is_package(shared)):
        raise CannotGenerate(
            f"{output} could not import --runtime {folder}: put the runtime beside"
            " the module, or both in one package with an __init__.py"
        )
    top = shared
    while shared != module.parent and is_package(top) and top != top.parent:
        top = top.parent
    names = runtime.relative_to(top).parts
    for name in names:
        if not name.isidentifier() or keyword.iskeyword(name):
            raise CannotGenerate(
                f"--runtime {folder} cannot be imported: {name} is not a Python name"
            )
    if runtime == module.with_suffix(""):
        raise CannotGenerate(f"--runtime {folder} would hide {output}: rename one")
    dots = "." * len(module.relative_to(shared).parts)
    relative = dots + ".".join(runtime.relative_to(shared).parts)
    is_in_package = shared != module.parent or is_package(shared)
    return RuntimePackage(".".join(names), relative, is_in_package)


def files_for(source: str, folder: str, package: RuntimePackage) -> dict[str, str]:
    """By path, the text of each file that a module with this source needs."""
    imports = rf"^ +from {re.escape(package.relative)}\.([\w.]+) import "
    modules = with_their_imports(re.findall(imports, source, re.MULTILINE))
    packages = {re.sub(r"\w+$", "__init__", module) for module in modules}
    texts = {name: runtime_sources()[name] for name in {*modules, *packages}}
    texts["__init__"] = runtime_sources()["__init__"].replace(VERSION, exact_version())
    return {
        os.path.join(folder, *name.split(".")) + ".py": header() + text
        for name, text in sorted(texts.items())
    }


def outdated_files(folder: str) -> list[str]:
    """The files that another version of rowmill wrote there."""
    current = f"{MARK}{exact_version()}:"
    of_any_version = re.compile(rf"{MARK}\S+: its runtime")
    found = []
    for parent, _, names in os.walk(folder):
        for path in (os.path.join(parent, n) for n in names if n.endswith(".py")):
            with open(path, encoding="utf-8", errors="replace") as file:
                first = file.readline()
            if of_any_version.match(first) and not first.startswith(current):
                found.append(path)
    return sorted(found)
