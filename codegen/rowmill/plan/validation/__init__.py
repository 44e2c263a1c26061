"""An XSD as the rules that strict parsers and writers check."""
