"""The scanner lane, and tables as Arrow batches."""
