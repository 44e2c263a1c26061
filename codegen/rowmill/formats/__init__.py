"""The input formats: how each reads its descriptor and samples its data.

- `base.py`: `Format`, which is what the compiler asks of a format.
- `options.py`: the compile options that a format reads.
- `xml.py`, `json/`, `text/`: the three formats.
- `picking.py`, `xml_picking.py`: the descriptor that `--row` and `--column` stand for.
- `descriptor_xsd.py`: writes the XSD of their descriptors, for editors.
- `extending.py`: adds a new draft's tables and columns to a stored descriptor.
- `comparing.py`: whether a new descriptor would fill a stored column with other values.

`compiler/formats.py` lists the formats and chooses among them.
"""
