"""The `rowmill` command."""
