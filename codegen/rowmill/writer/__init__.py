"""Plans for writing XML, and the rows to write."""
