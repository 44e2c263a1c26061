"""A plan's tables, drawn for people: as a page, or as a Mermaid diagram."""
