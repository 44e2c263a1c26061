"""A generated module's command line, and its files."""
