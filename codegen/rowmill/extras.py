"""The libraries that a plain install lacks."""

from importlib.util import find_spec


class MissingExtra(ImportError):
    pass


def require(extra: str, *modules: str) -> None:
    if missing := [module for module in modules if find_spec(module) is None]:
        raise MissingExtra(
            f"this needs {' and '.join(missing)}: install rowmill with its extra"
            f' `{extra}`, as in pip install ".[{extra}]"'
        )
