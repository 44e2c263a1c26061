"""Load descriptors: reading, spelling out and drafting."""
