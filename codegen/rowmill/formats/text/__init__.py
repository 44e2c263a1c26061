"""Text records: their descriptors, drafts and plans."""
