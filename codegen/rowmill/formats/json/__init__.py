"""JSON: its descriptors, drafts and plans."""
