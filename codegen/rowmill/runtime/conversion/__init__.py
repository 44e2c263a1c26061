"""From text to values."""
