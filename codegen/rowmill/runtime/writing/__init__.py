"""From rows to nested XML."""
