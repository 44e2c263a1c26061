"""The patterns lane: it reads many XML elements with one call of a regular expression.

The driver sends a `ScanRequest` for the children of the machine's open element. The lane
returns their raw rows, exactly as the machine would have made them, or it declines. It
never reports an error. Its patterns are learned from the document while it is read.

- lane.py: `PatternLane`, which answers requests and keeps the rows.
- blocks.py, references.py: check a block of bytes, and decode it to matchable text.
- sampling.py: parses sample elements, one tag at a time.
- shapes.py: `ObservedShape`, the summary of all the samples of one element.
- learning.py: decides when to take more samples and write the patterns again.
- pattern_choice.py: chooses the quickest form of pattern for a shape.
- stages.py, attributes.py: write the regular expressions.
- matches.py: the columns that a pattern's groups matched, and the parent of each match.
- extraction.py: `RowExtractor`, which turns those columns into raw rows.
- numbering.py: gives those rows their ordinals and links.
- documents.py: a short way for one small document that is matched whole.
"""
