"""Reads an XSD into the model that the rest of the compiler uses.

The path of an XSD comes in, and a `Schema` goes out. Types are built only when
something reaches them, so a defect in an unused part of a large schema does no harm.

- model.py: the model. occurrence.py counts how often each child can occur in it.
- versions.py: unites several versions of a schema.
- documents.py, locations.py, grammar.py, wsdl.py: find, parse and check the XSD files.
- definitions.py: the global definitions, and which of them are broken.
- xsd.py, components.py, simple_types.py: turn xmlschema's components into the model.
- constraints.py: identity constraints and assertions, as they are written.
- built_ins.py: decodes values for assertions.
- documentation.py, characters.py, names.py: annotations, Unicode sets and names.
"""
