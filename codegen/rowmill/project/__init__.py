"""Building the parsers that a project lists in its pyproject.toml.

- `settings.py`: reads `[tool.rowmill]` into a `Project`.
- `generation.py`: the files of one parser, in any of the four forms.
- `shared_runtime.py`: the package that `--runtime DIR` writes.
- `stamps.py`: the digest that spares `generate --check` from compiling.
- `hatch.py`: the build hook, which generates the parsers before Hatch packs them.
"""
