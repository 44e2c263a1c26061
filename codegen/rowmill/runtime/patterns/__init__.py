"""The lane of regular expressions."""
