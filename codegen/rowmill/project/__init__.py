"""Building the parsers that a project lists in its pyproject.toml.

- `settings.py`: reads `[tool.rowmill]` into a `Project`.
- `hatch.py`: the build hook, which generates the parsers before Hatch packs them.
"""
