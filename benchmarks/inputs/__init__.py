"""What the contests read: generated shapes, real documents, and rows to write."""
