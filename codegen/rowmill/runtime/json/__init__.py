"""The splitter of JSON."""
