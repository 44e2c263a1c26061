"""The splitter of text records."""
