"""The input formats: how each reads its descriptor and samples its data.

- `base.py`: `Format`, which is what the compiler asks of a format.
- `options.py`: the compile options that a format reads.
- `xml.py`, `json/`, `text/`: the three formats.
- `picking.py`, `xml_picking.py`: the descriptor that `--row` and `--column` stand for.
- `descriptor_xsd.py`: writes the XSD of their descriptors, for editors.
- `widening.py`: adds a new draft's tables and columns to a stored descriptor.

`compiler/formats.py` lists the formats and chooses among them.
"""
