"""Where Arrow batches are stored."""
