# Each works on [tool.rowmill] in pyproject.toml. A schema can include any file, and a
# sample can have any name, so they run on every commit.
- id: rowmill-generate
  name: rowmill generate
  description: Write the project's parsers again where they are stale.
  entry: rowmill generate
  language: python
  pass_filenames: false
  always_run: true
- id: rowmill-generate-check
  name: rowmill generate --check
  description: Fail if one of the project's parsers is stale or missing.
  entry: rowmill generate --check
  language: python
  pass_filenames: false
  always_run: true
- id: rowmill-check
  name: rowmill check
  description: Check the project's descriptors against their schemas.
  entry: rowmill check
  language: python
  pass_filenames: false
  always_run: true
